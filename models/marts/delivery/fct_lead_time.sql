with

finished_issues as (
    select * from {{ ref('int_issues_finished') }}
),

monthly_issues as (
    select
        team,
        lead_days,
        cast({{ dbt.date_trunc('month', dbt_anchor.local_date('finished_at')) }} as date) as finished_month
    from finished_issues
),

-- The engines share no aggregate for a median, so the middle rows are found by rank.
ranked_issues as (
    select
        *,
        row_number() over (partition by team, finished_month order by lead_days) as place,
        count(*) over (partition by team, finished_month) as places
    from monthly_issues
),

lead_times as (
    select
        team,
        finished_month,
        count(*) as issues,
        round(min(lead_days), 2) as least_days,
        round(avg(case when 2 * place between places and places + 2 then lead_days end), 2) as median_days,
        round(max(lead_days), 2) as greatest_days
    from ranked_issues
    group by team, finished_month
)

select * from lead_times
