with

issues as (
    select * from {{ ref('issue_history') }}
),

statuses as (
    select * from {{ ref('is_sta_issue_status_his') }}
),

teams as (
    select * from {{ ref('team_now') }}
),

-- An issue that was reopened counts once, when it became Done for good.
finishes as (
    select
        issue_id,
        valid_from as finished_at
    from statuses
    where status = 'Done' and valid_to is null
),

finished_issues as (
    select
        finishes.issue_id,
        teams.name as team,
        finishes.finished_at,
        {{ dbt.datediff('issues.created', 'finishes.finished_at', 'minute') }}
            as lead_minutes
    from finishes
    inner join issues on finishes.issue_id = issues.issue_id and finishes.finished_at = issues.valid_from
    inner join teams on issues.team_id = teams.team_id
)

select
    issue_id,
    team,
    finished_at,
    cast(cast(lead_minutes as {{ dbt.type_numeric() }}) / 1440 as {{ dbt.type_numeric() }}) as lead_days
from finished_issues
