{# Turns arrivals into a batch. Returns its `count` of statements, the aspects that they have `changed` (columns, and
   `_keys` for the keys themselves), whether any `is_late`, and the SQL `statements` that store them. #}
{% macro new_statements(journal, arrivals) %}
    {% set aspects = ['_keys'] + journal.feed.value_columns %}
    {% if not arrivals['count'] %}
        {{ return({'count': 0, 'statements': []}) }}
    {% elif not journal.state.batch %}
        {% set insert = dbt_anchor.first_batch_statement(journal, arrivals.rows, arrivals.is_flat) %}
        {{ return({'count': arrivals['count'], 'changed': aspects, 'is_late': false, 'statements': [insert]}) }}
    {% endif %}

    {% set rows = '(select * from ' ~ arrivals.rows ~ ' as compared where _differs)' %}
    {% set found = dbt_anchor.fetch_row(dbt_anchor.batch_survey(journal, arrivals, rows)) %}
    {% for name in journal.feed.value_columns if not journal.may_shrink %}
        {% set is_retired = name in journal.feed.retired_columns %}
        {% if found['turned_null_' ~ loop.index] > dbt_anchor.small_loss() and not is_retired %}
            {% do dbt_anchor.refuse_if_blanked(journal, rows, name, loop.index, found['lost_' ~ loop.index] | int) %}
        {% endif %}
    {% endfor %}
    {% set changes = found %}
    {% if dbt_anchor.only_extends(journal, found) %}
        {% set rows = dbt_anchor.dispatch('scratch_table')('_extensions',
            dbt_anchor.compared_with_last(journal, rows)) %}
        {% set changes = dbt_anchor.fetch_row('select ' ~ dbt_anchor.change_counts(journal.feed) ~ '\nfrom ' ~ rows) %}
    {% endif %}
    {% set changed, statements = [], [] %}
    {% for aspect in aspects %}
        {% if changes['changes_' ~ loop.index0] %}
            {% do changed.append(aspect) %}
        {% endif %}
    {% endfor %}
    {% if found.reranked %}
        {% do statements.append(dbt_anchor.rerank_statement(journal, arrivals.rows, arrivals.since)) %}
    {% endif %}
    {% if found.stated %}
        {% do statements.extend(dbt_anchor.later_batch_statements(journal, rows, found)) %}
    {% endif %}
    {{ return({'count': found.stated | int, 'changed': changed, 'is_late': found.late > 0, 'statements': statements}) }}
{% endmacro %}


{# When the row `arrived` takes effect. In a feed that is timed by the load, the source's own time counts only if it
   is after the key's last statement and not in the future. #}
{% macro effective_time(journal) %}
    {% if journal.feed.is_timed_by_source %}
        {{ return('arrived._valid_from') }}
    {% endif %}
    {% set now = dbt_anchor.time_literal(journal.time) %}
    {% set is_next = ' and coalesce(arrived._valid_from > arrived._known_from, true)' if journal.state.batch else '' %}
    {{ return('case when arrived._valid_from <= ' ~ now ~ is_next
        ~ '\n        then arrived._valid_from else ' ~ now ~ ' end') }}
{% endmacro %}


{# For each column it counts the values `lost_<n>`, and those that `turned_null_<n>` in a key that lives on. #}
{% macro batch_survey(journal, arrivals, rows) -%}
select
    count(case when _differs then 1 end) as stated,
    count(case when not _differs then 1 end) as reranked,
    min(_known_batch) as first_replaced,
    {%- if not journal.feed.is_timed_by_source %}
    count(case when _differs and {{ dbt_anchor.succession_tests(journal.feed).overwrites }} then 1 end) as overwriting,
    {%- endif %}
    {{ dbt_anchor.late_count(journal, rows, arrivals.since) }} as late,
    {{ dbt_anchor.change_counts(journal.feed) }}
    {%- for column in dbt_anchor.quoted_all(journal.feed.value_columns) %},
    count(case when _changes_{{ loop.index }} and {{ column }} is null then 1 end) as lost_{{ loop.index }},
    count(case when _changes_{{ loop.index }} and {{ column }} is null and not (_is_end or _is_missing) then 1 end)
        as turned_null_{{ loop.index }}
    {%- endfor %}
from {{ arrivals.rows }} as arrived
{%- endmacro %}


{% macro change_counts(feed) -%}
    {%- for number in range(feed.value_columns | length + 1) -%}
    count(case when _differs and (_changes_all or _changes_{{ number }}) then 1 end) as changes_{{ number }}
    {{- ',\n    ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}


{# A statement is late if its key has one for the same time or a later. Only each key's earliest is tried, or all of
   its new statements would meet all of its stored ones. #}
{% macro late_count(journal, rows, since) -%}
    {%- if journal.feed.is_timed_by_source -%}
    (select count(*) from (
        select _id, min(_valid_from) as _earliest
        from (
            select coalesce(_known_id, {{ dbt_anchor.key_id(journal.feed, 'arrived') }}) as _id, _valid_from
            from {{ rows }} as arrived
        ) as identified
        group by _id
    ) as stated
    where exists (
        select 1 from {{ journal.relation }} as known
        where known._id = stated._id and known._valid_from >= stated._earliest{{ since }}
    ))
    {%- else -%}
    count(case when _differs and _known_from >= {{ dbt_anchor.effective_time(journal) }} then 1 end)
    {%- endif -%}
{%- endmacro %}


{# In a feed that is timed by the source, a new time is new in every column. But where no row is late, a column that
   only repeats each key's last statement changes no table. Finding that would cost BigQuery the whole journal. #}
{% macro only_extends(journal, found) %}
    {% set feed = journal.feed %}
    {{ return(feed.is_timed_by_source and found.stated and not found.late and '_valid_to' not in feed.types
        and not dbt_anchor.engine().bills_by_bytes) }}
{% endmacro %}


{# The `rows` again, with what has changed since each key's last statement. All of a key's rows get the same answer, so
   that a table reads all of them or none. #}
{% macro compared_with_last(journal, rows) -%}
{%- set feed = journal.feed -%}
{%- set reshapes = 'known._valid_to is not null or known._is_end <> stated._is_end' -%}
{%- set kept = dbt_anchor.slot_columns(feed) + dbt_anchor.passed_columns(feed) + feed.value_columns
    + dbt_anchor.unmapped_columns(journal) + ['_is_end', '_is_missing', '_differs'] -%}
with stated as (
    select *, {{ dbt_anchor.key_id(feed, 'arrived') }} as _id from {{ rows }} as arrived
),

known as (
    select * from {{ journal.relation }} where _superseded_at is null and _id in (select _id from stated)
)

select {{ dbt_anchor.column_list(kept, 'stated') }},
    stated._id as _known_id,
    count(case when {{ reshapes }} then 1 end) over same_key > 0 as _changes_all,
    known._id is null as _changes_0
    {%- for name in feed.value_columns %},
    {%- set differs = dbt_anchor.any_differs({name: feed.types[name]}, 'stated', 'known') %}
    count(case when {{ differs }} then 1 end) over same_key > 0 as _changes_{{ loop.index }}
    {%- endfor %}
from stated
left join known on known._id = stated._id
window same_key as (partition by stated._id)
{%- endmacro %}
