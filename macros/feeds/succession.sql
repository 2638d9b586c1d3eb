{# Succession: marks of what follows each statement in a journal. With them the views read it row by row.

   A slice is a run of touching statements with the same historized values. Only its last statement has `_slice_from`,
   and stands for the whole run. A static value is that of the key's last statement. So one with other static values
   `_is_outdated`, and takes them from the one that `_is_overwriting`. #}

{% macro succession_marks() %}
    {{ return(['_is_latest', '_superseded_at', '_slice_from', '_is_outdated', '_is_overwriting']) }}
{% endmacro %}


{# A statement that doesn't stand is superseded as it begins. #}
{% macro is_marked_standing() %}
    {{ return('_superseded_at is distinct from _valid_from') }}
{% endmacro %}


{# The query `statements`, which says whether each `_stands`, with the marks added. An end has no values to compare, so
   a return always overwrites. #}
{% macro with_succession(statements, state) -%}
{%- set holds = '(not _is_end and coalesce(_valid_to > _valid_from, true))' -%}
{%- set differs = {'historized': [], 'static': []} -%}
{%- for name in state.mapped -%}
    {%- set column = dbt_anchor.quoted(name) -%}
    {%- do differs['historized' if name in (state.historized or []) else 'static'].append(
        dbt_anchor.differs('lag(' ~ column ~ ') over timeline', column, state.types[name])) -%}
{%- endfor -%}
{%- set overwrites = ['lag(_is_end) over timeline'] + differs.static if differs.static else ['false'] -%}
{%- set is_slice = '_stands and ' ~ holds ~ ' and not coalesce(lead(_continues) over timeline, false)' -%}
select *,
    _stands{{ ' and _superseded_at is null' if not state.is_timed_by_source }} as _is_latest,
    case when {{ is_slice }}
        then max(case when not _continues then _valid_from end) over timeline end as _slice_from,
    case when {{ is_slice }}
        and _valid_from < max(_overwrites_at) over lifetime then true end as _is_outdated,
    case when _stands and _valid_from = max(_overwrites_at) over lifetime then true end as _is_overwriting
from (
    select *,
        case when _stands then lead(_valid_from) over timeline else _valid_from end as _superseded_at,
        {{ holds }} and coalesce(lag({{ holds }}) over timeline, false)
            and coalesce(lag(_valid_to) over timeline >= _valid_from, true)
            and not ({{ differs.historized | join('\n            or ') or 'false' }}) as _continues,
        case when not _is_end and lag(_is_end) over timeline is not null
            and ({{ overwrites | join('\n            or ') }})
            then _valid_from end as _overwrites_at
    from ({{ statements }}) as _statements
    window timeline as (partition by _id, _stands order by _valid_from)
) as _neighbours
window lifetime as (partition by _id, _stands), timeline as (lifetime order by _valid_from)
{%- endmacro %}


{# Changes for `journal_merge`: the stored statements whose marks are wrong, of all keys or the `ids` of a query.
   With `added`, the columns of the step `stated`, its rows take their places among them and come too. #}
{% macro marked_anew(relation, state, ids=none, added=[]) -%}
{%- set marks = dbt_anchor.succession_marks() -%}
{%- set read = ['_id', '_valid_from', '_batch', '_valid_to', '_is_end', '_is_withdrawn', '_void_reason']
    + state.mapped -%}
{%- set types = dbt_anchor.journal_layout(state).columns -%}
{%- set columns = (read + added) | unique | list -%}
{%- set statements %}
    select {{ dbt_anchor.columns_or_nulls(columns, read, types) }},
        {%- for name in marks %}
        {{ name }} as _was{{ name }},
        {%- endfor %}
        {{ dbt_anchor.row_address() }} as _address
    from {{ relation }} as _journal
    {%- if ids %}
    where _id in ({{ ids }})
    {%- endif %}
    {%- if added %}
    union all
    select {{ dbt_anchor.columns_or_nulls(columns, added, types) }}{{ ', null' * (marks | length + 1) }} from stated
    {%- endif %}
{% endset -%}
select *
from (
{{ dbt_anchor.with_succession(dbt_anchor.with_standing(statements), state) }}
) as _marked
where {% for name in marks %}{{ name }} is distinct from _was{{ name }}{{ '\n    or ' if not loop.last }}{% endfor %}
{%- endmacro %}


{% macro succession_statement(relation, state, ids=none) %}
    {{ return(dbt_anchor.journal_merge(relation, dbt_anchor.marked_anew(relation, state, ids))) }}
{% endmacro %}


{# The same changes with no sorting, for `rows` that each follow their key's last statement in a feed timed by the load.
   Where a static value changes in every key, that is eighty times as quick. #}
{% macro marked_in_turn(journal, rows, added, has_overwrites) -%}
{%- set tests, marks = dbt_anchor.succession_tests(journal.feed), dbt_anchor.succession_marks() -%}
{%- set key, types = ['_id', '_valid_from', '_batch'], dbt_anchor.journal_layout(journal.state).columns -%}
{%- set others = added | reject('in', key + marks) | list -%}
{%- set nulls = dbt_anchor.columns_or_nulls(others, [], types) -%}
select _known_id as _id, _known_from as _valid_from, _known_batch as _batch, _known_address as _address,
    false as _is_latest, {{ dbt_anchor.effective_time(journal) }} as _superseded_at,
    case when not {{ tests.continues }} then _known_slice_from end as _slice_from,
    case when not {{ tests.continues }} and _known_slice_from is not null and {{ tests.overwrites }}
        then true end as _is_outdated,
    case when not {{ tests.overwrites }} then _known_overwriting end as _is_overwriting,
    {{ nulls }}
from {{ rows }} as arrived
where _known_batch is not null
{%- if has_overwrites %}
union all
select {{ key | join(', ') }}, {{ dbt_anchor.row_address() }}, false, _superseded_at, _slice_from,
    case when _slice_from is not null then true end, null, {{ nulls }}
from {{ journal.relation }} as _journal
where _id in (select _known_id from {{ rows }} as arrived where {{ tests.overwrites }})
    and not _is_latest and _is_outdated is null and (_slice_from is not null or _is_overwriting)
{%- endif %}
union all
select {{ key | join(', ') }}, null, {{ dbt_anchor.columns_or_nulls(marks + others, added, types) }}
from stated
{%- endmacro %}


{# SQL for whether the compared row `arrived` `continues` the slice of its key's last statement, and `overwrites`. #}
{% macro succession_tests(feed) %}
    {% set changes = {'historized': ['_changes_0', '_changes_all'], 'static': []} %}
    {% for name in feed.value_columns %}
        {% do changes['historized' if name in feed.historized else 'static'].append('_changes_' ~ loop.index) %}
    {% endfor %}
    {% set overwrites = '(not _changes_0 and not arrived._is_end and (_changes_all or {}))' %}
    {{ return({
        'continues': 'not (' ~ changes.historized | join(' or ') ~ ')',
        'overwrites': overwrites.format(changes.static | join(' or ')) if changes.static else 'false'}) }}
{% endmacro %}


{# The marks of the row `arrived` as its key's first statement, or else as the one that follows its last. #}
{% macro marks_in_turn(journal) %}
    {% set time = dbt_anchor.effective_time(journal) %}
    {% if not journal.state.batch %}
        {{ return({'_is_latest': 'true', '_slice_from': 'case when not arrived._is_end then ' ~ time ~ ' end'}) }}
    {% endif %}
    {% set tests = dbt_anchor.succession_tests(journal.feed) %}
    {{ return({
        '_is_latest': 'true',
        '_slice_from': 'case when {} then _known_slice_from when not arrived._is_end then {} end'.format(
            tests.continues, time),
        '_is_overwriting': 'nullif(' ~ tests.overwrites ~ ', false)'}) }}
{% endmacro %}


{# Succession depends on the stored values, which `alterations` may change, and on which columns are historized.
   A state's `historized` is null where the journal's succession is unknown. #}
{% macro succession_alterations(before, state, alterations) %}
    {% set has_other_columns = before.mapped | sort != state.mapped | sort or before.historized != state.historized %}
    {% if state.batch and (alterations or has_other_columns) %}
        {{ return([dbt_anchor.alteration('succession', "bring its rows' bookkeeping up to date", state=state)]) }}
    {% endif %}
    {{ return([]) }}
{% endmacro %}


{% macro alter_succession(relation, alteration, layout) %}
    {% do dbt_anchor.run_sql(dbt_anchor.succession_statement(relation, alteration.state)) %}
{% endmacro %}
