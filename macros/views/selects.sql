{# The SQL of `_history` and `_now`: plain selects from one `source`, which is a journal or a wide table. A source has
   its `relation`, whether it `is_journal` and `is_timed`, and the name and the type of each of the view's `columns`
   that it holds. One that it lacks is null. #}

{% macro history_select(outline, source) %}
    {% if source.is_journal %}
        {{ return(dbt_anchor.journal_slices(outline, source)) }}
    {% endif %}
    {{ return('select ' ~ dbt_anchor.source_columns(outline, source) ~ ',\n    valid_from, valid_to\nfrom '
        ~ source.relation ~ ' as _rows') }}
{% endmacro %}


{% macro now_select(outline, source) %}
    {% if source.is_timed %}
        {{ return(dbt_anchor.timed_now_select(outline, source)) }}
    {% endif %}
    {{ return('select ' ~ dbt_anchor.source_columns(outline, source) ~ '\nfrom ' ~ source.relation ~ ' as _rows\nwhere '
        ~ ('_is_latest and not _is_end' if source.is_journal else 'valid_to is null')) }}
{% endmacro %}


{# A key whose first statement is still to come is there already, with its static values alone. Any of its slices has
   them. To pick one with a window would keep PostgreSQL from scanning the view in parallel. #}
{% macro timed_now_select(outline, source) -%}
{%- set id, bk = dbt_anchor.quoted_all([outline.id, outline.bk]) -%}
{%- set history, types = dbt_anchor.history_select(outline, source), dbt_anchor.source_types(outline, source) -%}
{%- set coming, earlier_id, earlier_from = history, id, 'valid_from' -%}
{%- if source.is_journal -%}
    {#- The first test matches an index. The second is one that a planner can estimate. -#}
    {%- set is_coming = dbt_anchor.was_future('_rows') ~ ' and _rows._valid_from > current_timestamp' -%}
    {%- set coming = dbt_anchor.journal_slices(outline, source, is_coming) -%}
    {%- set earlier_id, earlier_from = '_id', '_slice_from' -%}
{%- endif -%}
select {{ dbt_anchor.column_list(dbt_anchor.outline_columns(outline), '_history') }}
from (
    {{ history | indent }}
) as _history
where {{ dbt_anchor.covers('_history', 'current_timestamp') }}
union all
select _coming.{{ id }}, _coming.{{ bk }}
    {%- for member in outline.members %},
    {%- set value = dbt_anchor.fragment('any_value', '_coming.' ~ dbt_anchor.quoted(member.name),
        dbt_anchor.dispatch('stored_type')(types[member.name])) %}
    {{ 'case when false then ' ~ value ~ ' end' if member.historized else value }}
    {%- endfor %}
from (
    {{ coming | indent }}
) as _coming
where valid_from > current_timestamp and not exists (
    select 1 from {{ source.relation }} as _earlier
    where _earlier.{{ earlier_id }} = _coming.{{ id }} and _earlier.{{ earlier_from }} <= current_timestamp
)
group by 1, 2
{%- endmacro %}


{# Each slice is one statement, and one that is outdated takes its static values from another: see succession.sql. #}
{% macro journal_slices(outline, source, condition='true') -%}
{%- set valid_to = dbt_anchor.earlier_end('_rows._valid_to', '_rows._superseded_at')
    if source.is_timed else '_rows._superseded_at' -%}
select {{ dbt_anchor.source_columns(outline, source) }},
    _slice_from as valid_from, {{ valid_to }} as valid_to
from {{ source.relation }} as _rows
where _slice_from is not null and _is_outdated is null and {{ condition }}
union all
select {{ dbt_anchor.source_columns(outline, source, '_overwriting') }},
    _rows._slice_from, {{ valid_to }}
from {{ source.relation }} as _rows
join {{ source.relation }} as _overwriting on _overwriting._id = _rows._id and _overwriting._is_overwriting
where _rows._is_outdated and {{ condition }}
{%- endmacro %}


{# The view's columns from the row `_rows`, but for the static values, which are those of `static_row`. #}
{% macro source_columns(outline, source, static_row='_rows') %}
    {% set selected = [] %}
    {% for name in (outline.id, outline.bk) %}
        {% do selected.append(dbt_anchor.quoted_all([source.columns[name].name], '_rows')[0]
            ~ ' as ' ~ dbt_anchor.quoted(name)) %}
    {% endfor %}
    {% for member in outline.members %}
        {% set stored, row = source.columns.get(member.name), '_rows' if member.historized else static_row %}
        {% if not stored %}
            {% set value = dbt_anchor.cast_to('null', 'uuid' if member.target else member.type) %}
        {% elif member.target and source.is_journal %}
            {% set value = dbt_anchor.id_of([row ~ '.' ~ dbt_anchor.quoted(stored.name)], [stored.type]) %}
        {% else %}
            {% set value = row ~ '.' ~ dbt_anchor.quoted(stored.name) %}
        {% endif %}
        {% do selected.append(value ~ ' as ' ~ dbt_anchor.quoted(member.name)) %}
    {% endfor %}
    {{ return(selected | join(',\n    ')) }}
{% endmacro %}


{# A table as a source, by its `state`. #}
{% macro table_source(outline, relation, state, is_timed) %}
    {% set is_journal, names, columns = state.kind == 'journal', {}, {} %}
    {% if is_journal %}
        {% set bk = '_bk' if '_key_2' in state.types else '_key_1' %}
        {% do columns.update({outline.id: {'name': '_id', 'type': 'uuid'}}) %}
        {% do columns.update({outline.bk: {'name': bk, 'type': state.types.get(bk, 'text')}}) %}
        {% do names.update(zip(outline.members | map(attribute='name'), outline.members | map(attribute='column'))) %}
    {% else %}
        {% set own = dbt_anchor.outline_columns(outline) %}
        {% do names.update(zip(own, own)) %}
    {% endif %}
    {% for name, column in names.items() %}
        {% set stored = dbt_anchor.stored_column(state, column) %}
        {% if stored %}
            {% do columns.update({name: {'name': stored, 'type': state.types[stored]}}) %}
        {% endif %}
    {% endfor %}
    {{ return({
        'relation': relation | string, 'is_journal': is_journal, 'columns': columns,
        'is_timed': state.is_timed_by_source if is_journal else is_timed}) }}
{% endmacro %}


{# The columns of `_as_of`, with the types that the source now has. #}
{% macro source_types(outline, source) %}
    {% set types = dbt_anchor.outline_columns(outline) %}
    {% set ties = outline.members | selectattr('target') | map(attribute='name') | list %}
    {% for name, stored in source.columns.items() if name not in ties %}
        {% do types.update({name: stored.type}) %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}
