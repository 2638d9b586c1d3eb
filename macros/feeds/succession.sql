{# Succession: what follows each statement in a journal. With it the views read history from the journal row by row.

   A slice is a run of touching statements with the same historized values. Only its last statement has `_slice_from`,
   and stands for the whole run. A static value is that of the key's last statement. So one with other static values
   `_is_outdated`, and takes them from the one that `_is_overwriting`. #}

{% macro succession_columns() %}
    {{ return(['_superseded_at', '_slice_from', '_is_outdated', '_is_overwriting']) }}
{% endmacro %}


{# The query `statements` with those columns added. It has the journal's values and times, and whether each `_stands`.
   One that doesn't is superseded as it begins. An end has no values to compare, so a return always overwrites. #}
{% macro with_succession(statements, state) -%}
{%- set holds = '(not _is_end and coalesce(_valid_to > _valid_from, true))' -%}
{%- set differs = {'historized': [], 'static': []} -%}
{%- for name in state.mapped if dbt_anchor.engine().has_wide_rows -%}
    {%- set column = dbt_anchor.quoted(name) -%}
    {%- do differs['historized' if name in (state.historized or []) else 'static'].append(
        dbt_anchor.differs('lag(' ~ column ~ ') over timeline', column, state.types[name])) -%}
{%- endfor -%}
{%- set is_slice = '_stands and ' ~ holds ~ ' and not coalesce(lead(_continues) over timeline, false)' -%}
select *,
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
            and ({{ (['lag(_is_end) over timeline'] + differs.static) | join('\n            or ')
                if differs.static else 'false' }})
            then _valid_from end as _overwrites_at
    from ({{ statements }}) as _statements
    window timeline as (partition by _id, _stands order by _valid_from)
) as _neighbours
window lifetime as (partition by _id, _stands), timeline as (lifetime order by _valid_from)
{%- endmacro %}


{# Works out anew, for all keys or the `ids` of a query, which statements stand and what follows each. #}
{% macro succession_statement(relation, state, ids=none) -%}
{%- set address = dbt_anchor.engine().row_address -%}
{%- set row = [address] if address else ['_id', '_valid_from', '_batch'] -%}
{%- set values = state.mapped if dbt_anchor.engine().has_wide_rows else [] -%}
{%- set columns = (row + ['_id', '_valid_from', '_valid_to', '_is_end'] + values) | unique -%}
{%- set statements %}
    select {{ dbt_anchor.column_list(columns) }},
        _void_reason is null and not _is_withdrawn and lead(_batch) over slot is null as _stands
    from {{ relation }} as _journal
    {%- if ids %}
    where _id in ({{ ids }})
    {%- endif %}
    window slot as (partition by _id, _valid_from, _void_reason is null order by _batch)
{% endset -%}
{%- set is_latest = '(_stands' ~ ('' if state.is_timed_by_source else ' and _new._superseded_at is null') ~ ')' -%}
update {{ relation }} as _journal
set _is_latest = {{ is_latest }}
    {%- for name in dbt_anchor.succession_columns() %}, {{ name }} = _new.{{ name }}{% endfor %}
from (
{{ dbt_anchor.with_succession(statements, state) }}
) as _new
where {{ dbt_anchor.same_columns(row, '_journal', '_new') }}
    and (_journal._is_latest <> {{ is_latest }}
    {%- for name in dbt_anchor.succession_columns() %}
        or _journal.{{ name }} is distinct from _new.{{ name }}
    {%- endfor %})
{%- endmacro %}


{# A load's own statements keep succession for a row that follows its key's last, if the feed is timed by the load.
   This is SQL for whether the compared row `arrived` `continues` that one's slice, and whether it `overwrites`. #}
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


{# The values for the row `arrived`. In a feed timed by the source they are a guess, which
   `succession_statement` then corrects. #}
{% macro new_succession(journal) %}
    {% set tests, time = dbt_anchor.succession_tests(journal.feed), dbt_anchor.effective_time(journal) %}
    {% if not journal.state.batch or journal.feed.is_timed_by_source %}
        {{ return({'_slice_from': 'case when not arrived._is_end then ' ~ time ~ ' end'}) }}
    {% endif %}
    {{ return({
        '_slice_from': 'case when {} then _known_slice_from when not arrived._is_end then {} end'.format(
            tests.continues, time),
        '_is_overwriting': 'nullif(' ~ tests.overwrites ~ ', false)'}) }}
{% endmacro %}


{# The `rows` of a first batch, in which a key may have several. #}
{% macro first_succession(journal, rows) %}
    {% set open_end = ', ' ~ dbt_anchor.cast_to('null', 'timestamptz') ~ ' as _valid_to' %}
    {% set statements = 'select *, true as _stands{} from {} as arrived'.format(
        '' if '_valid_to' in journal.feed.types else open_end, rows) %}
    {{ return('(' ~ dbt_anchor.with_succession(statements, journal.state) ~ ')') }}
{% endmacro %}


{# The SQL to run after a batch is written. The usual batch of a feed that is timed by the load needs none. #}
{% macro succession_statements(journal, rows, found) %}
    {% if not found.stated or not dbt_anchor.engine().has_wide_rows %}
        {{ return([]) }}
    {% elif journal.feed.is_timed_by_source or found.late %}
        {% set ids = 'select _id from ' ~ journal.relation ~ ' where _batch = ' ~ (journal.state.batch + 1) %}
        {{ return([dbt_anchor.succession_statement(journal.relation, journal.state, ids)]) }}
    {% endif %}
    {{ return([dbt_anchor.outdating_statement(journal, rows)] if found.overwriting else []) }}
{% endmacro %}


{% macro outdating_statement(journal, rows) -%}
{%- set overwrites = dbt_anchor.succession_tests(journal.feed).overwrites -%}
update {{ journal.relation }}
set _is_outdated = case when _slice_from is not null then true end, _is_overwriting = null
where _id in (select _known_id from {{ rows }} as arrived where {{ overwrites }})
    and not _is_latest and _is_outdated is null and (_slice_from is not null or _is_overwriting)
{%- endmacro %}


{# Succession depends on the stored values, which `alterations` may change, and on which columns are historized.
   A state's `historized` is null where the journal's succession is unknown. #}
{% macro succession_alterations(before, state, alterations) %}
    {% set has_other_columns = before.mapped | sort != state.mapped | sort or before.historized != state.historized %}
    {% set is_due = state.batch and dbt_anchor.engine().has_wide_rows and (alterations or has_other_columns) %}
    {% set text = "bring its rows' bookkeeping up to date" %}
    {{ return([dbt_anchor.alteration('succession', text, state=state)] if is_due else []) }}
{% endmacro %}


{% macro alter_succession(relation, alteration, layout) %}
    {% do dbt_anchor.run_sql(dbt_anchor.succession_statement(relation, alteration.state)) %}
{% endmacro %}
