{# Queries of a journal's statements, for a cursor. An input with no batches given stands for the whole journal,
   and one with `rows` reads those in the journal's place. #}

{% macro is_read(cursor) %}
    {{ return('_void_reason is null' ~ (' and _batch <= ' ~ cursor.upto if 'upto' in cursor else '')) }}
{% endmacro %}


{# The unread statements that can change the cursor's aspect. #}
{% macro is_unread(cursor) %}
    {% set batches = '_batch > ' ~ cursor.after ~ ' and _batch <= ' ~ cursor.upto ~ ' and _void_reason is null' %}
    {% if cursor.is_late or cursor.aspect == '_any' %}
        {{ return(batches) }}
    {% elif cursor.aspect == '_keys' %}
        {{ return(batches ~ ' and _changed is null') }}
    {% endif %}
    {{ return(batches ~ " and coalesce(strpos(_changed, '" ~ dbt_anchor.column_code(cursor.aspect) ~ "') > 0, true)") }}
{% endmacro %}


{# The query `statements` with whether each `_stands`: it is neither void, withdrawn, nor corrected by a later batch's
   for the same key and time. A filter on one of the `key_parts` passes through, as one on `_id` does. #}
{% macro with_standing(statements, key_parts=[]) -%}
    select *, _void_reason is null and not _is_withdrawn and lead(_batch) over slot is null as _stands
    from ({{ statements }}) as _statements
    window slot as (
        partition by {{ (['_id', '_valid_from'] + key_parts) | join(', ') }}, _void_reason is null order by _batch)
{%- endmacro %}


{# The statements that stand, as a query of the journal's `columns`. `mode` is one of those in core/load.sql, and
   `touched` a query of the ids that the mode 'touched' wants. The journal's marks tell only of all its batches. #}
{% macro standing(cursor, columns, mode, touched=none) -%}
    {%- set rows = cursor.rows or cursor.journal -%}
    {%- set condition = dbt_anchor.is_unread(cursor) if mode == 'appended' else dbt_anchor.is_read(cursor) -%}
    {%- if mode == 'touched' -%}
        {%- set condition = condition ~ ' and _id in (' ~ touched ~ ')' -%}
    {%- endif -%}
    {%- if mode != 'appended' and 'upto' in cursor and cursor.upto < cursor.journal_state.batch -%}
        {%- set read = 'select * from ' ~ rows ~ ' where ' ~ condition -%}
        {%- set rows = '(' ~ dbt_anchor.with_standing(read) ~ ') as versions' -%}
        {%- set condition = '_stands' -%}
    {%- elif mode != 'appended' -%}
        {%- set condition = condition ~ ' and ' ~ dbt_anchor.is_marked_standing() -%}
    {%- endif -%}
    select {{ columns }}
    from {{ rows }}
    where {{ condition }}
{%- endmacro %}


{% macro unread_ids(cursors) %}
    {% set queries = [] %}
    {% for cursor in cursors if cursor.is_due %}
        {% do queries.append('select _id from ' ~ cursor.journal ~ ' where ' ~ dbt_anchor.is_unread(cursor)) %}
    {% endfor %}
    {{ return(queries | join('\n    union all\n    ')) }}
{% endmacro %}


{# SQL for when a statement stops by itself: at its own `_valid_to`, or when another feed takes over. #}
{% macro statement_end(cursor, valid_to='_valid_to') %}
    {{ return(dbt_anchor.earlier_end(valid_to, dbt_anchor.time_literal(cursor.takeover_at))
        if cursor.takeover_at else valid_to) }}
{% endmacro %}


{# The id that the columns `ids` of a journal row name, for an anchor whose key has `types`. #}
{% macro named_id(ids, types) %}
    {{ return('_id' if ids == ['_id'] else dbt_anchor.id_of(dbt_anchor.quoted_all(ids), types)) }}
{% endmacro %}


{% macro union_all(queries) %}
    {{ return(queries | join('\n    union all\n    ')) }}
{% endmacro %}
