{# An anchor's `_now` and `_history` from the one journal that all its tables read: see wide_rows.sql. #}

{# A key with a statement in the future is left to the core tables, so each other key's last statement holds now. #}
{% macro journal_now(view, source) %}
    {% set is_open = ' and (_valid_to is null or _valid_to > current_timestamp)' %}
    {% set condition = '_is_latest and not _is_end'
        ~ (' and _superseded_at is null' ~ is_open if (source.journals | first).is_timed_by_source else '') %}
    {{ return(dbt_anchor.as_view_rows(view, source, dbt_anchor.journal_statements(view, source, condition))) }}
{% endmacro %}


{# Each slice is one statement: see feeds/succession.sql. #}
{% macro journal_history(view, source) %}
    {% set slices = dbt_anchor.journal_statements(view, source, '_slice_from is not null and _is_outdated is null') %}
    {% set keys = [view.anchor.id_column, view.anchor.value_column] %}
    {% set outdated -%}
    select {{ dbt_anchor.column_list(keys, '_outdated') }},
        {%- for table in view.members %}
        {{ '_outdated' if table.historized else '_overwriting' }}.{{ dbt_anchor.quoted(table.value_column) }},
        {%- endfor %}
        _outdated.valid_from, _outdated.valid_to
    from ({{ dbt_anchor.journal_statements(view, source, '_is_outdated') }}) as _outdated
    join ({{ dbt_anchor.journal_statements(view, source, '_is_overwriting') }}) as _overwriting
        on {{ dbt_anchor.same_columns(keys[:1], '_outdated', '_overwriting') }}
    {%- endset %}
    {{ return(dbt_anchor.union_all([
        dbt_anchor.as_view_rows(view, source, slices, true), dbt_anchor.as_view_rows(view, source, outdated, true)])) }}
{% endmacro %}


{# Whether the journal's slices are the anchor's: it must follow each of the view's columns, and historize no other. #}
{% macro has_same_slices(view, journal) %}
    {% set historized, unfollowed = [], [] %}
    {% for table in view.members %}
        {% set aspect = (dbt_anchor.inputs_read(table) | first).aspect %}
        {% do historized.extend([aspect] if table.historized else []) %}
        {% do unfollowed.extend([] if aspect in journal.mapped else [aspect]) %}
    {% endfor %}
    {{ return(historized | sort == journal.historized and not unfollowed) }}
{% endmacro %}


{# The statements that meet a `condition`, under the view's names. A tie's column still has the business key. #}
{% macro journal_statements(view, source, condition) -%}
    {%- set journal = source.journals | first -%}
    {%- set types = {} -%}
    select _id as {{ dbt_anchor.quoted(view.anchor.id_column) }},
        _key_1 as {{ dbt_anchor.quoted(view.anchor.value_column) }},
        {%- for table in view.members %}
        {%- set aspect = (dbt_anchor.inputs_read(table) | first).aspect %}
        {%- do types.update({aspect: journal.types[aspect]}) %}
        {{ dbt_anchor.quoted(aspect) }} as {{ dbt_anchor.quoted(table.value_column) }},
        {%- endfor %}
        _slice_from as valid_from,
        {{ dbt_anchor.earlier_end('_valid_to', '_superseded_at')
            if journal.is_timed_by_source else '_superseded_at' }} as valid_to
    from {{ dbt_anchor.dispatch('with_columns')(source.relation, types) }} as _journal
    where {{ condition }}
{%- endmacro %}


{# A composite business key comes from the anchor's table, whose index then finds it. #}
{% macro as_view_rows(view, source, statements, has_interval=false) -%}
    {%- set id, bk = dbt_anchor.quoted_all([view.anchor.id_column, view.anchor.value_column]) -%}
    {%- set is_composite = view.anchor.key_type | length > 1 -%}
    select _rows.{{ id }}, {{ 'anchor_keys' if is_composite else '_rows' }}.{{ bk }}
        {%- for table in view.members %},
        {%- set column = dbt_anchor.quoted(table.value_column) %}
        {{ dbt_anchor.id_of(['_rows.' ~ column], dbt_anchor.key_types(table.anchor2)) ~ ' as '
            if table.anchor2 else '_rows.' }}
        {{- column }}
        {%- endfor %}
        {{- ', valid_from, valid_to' if has_interval }}
    from (
    {{ statements }}
    ) as _rows
    {%- if is_composite %}
    left join {{ view.anchor.relation }} as anchor_keys on anchor_keys.{{ id }} = _rows.{{ id }}
    {%- endif %}
{%- endmacro %}
