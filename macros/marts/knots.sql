{# Knots. An attribute stores its knot's value itself, so a knot has no table, and nothing to load, undo or erase. #}

{# The view `<knot>_values`. A closed list has `values`, pairs of a value and its description, in order. An open one
   has the refs of its `attributes`, and shows what those hold. #}
{% macro knot(name, type='text', values=[], attributes=[]) %}
    {% do config(materialized='anchor_view', schema='marts') %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% set column = dbt_anchor.short_name(name) %}
    {% set columns = {column: type, 'description': 'text', 'position': 'integer'} %}
    {% if values %}
        {% set query = dbt_anchor.listed_values(column, type, values) %}
    {% elif attributes %}
        {% set query = dbt_anchor.held_values(column, attributes) %}
    {% else %}
        {% set query = dbt_anchor.empty_query(columns) %}
    {% endif %}
    {% set spec = {'kind': 'view', 'can_idle': true, 'columns': columns, 'rendered': {'query': query},
        'definition': dbt_anchor.fingerprint([query, columns]),
        'shows': attributes | map(attribute='identifier') | list} %}
    {{ return(dbt_anchor.declare(spec, query)) }}
{% endmacro %}


{# Not a union, as engines limit how deep one may go. #}
{% macro listed_values(column, type, values) %}
    {% set listed, descriptions = [], [] %}
    {% for value, description in values %}
        {% do listed.append((loop.index, value)) %}
        {% do descriptions.append((loop.index, description)) %}
    {% endfor %}
    {% set query -%}
select
    {{ dbt_anchor.knot_lookup('_position', 'integer', listed, type) }} as {{ dbt_anchor.quoted(column) }},
    {{ dbt_anchor.knot_lookup('_position', 'integer', descriptions, 'text') }} as description,
    {{ dbt_anchor.cast_to('_position', 'integer') }} as {{ dbt_anchor.quoted('position') }}
from {{ dbt_anchor.fragment('numbers', listed | map('first') | join(', '), '_position') }}
    {%- endset %}
    {{ return(query) }}
{% endmacro %}


{% macro held_values(column, attributes) %}
    {% set query -%}
select
    _value as {{ dbt_anchor.quoted(column) }},
    {{ dbt_anchor.cast_to('null', 'text') }} as description,
    {{ dbt_anchor.cast_to('null', 'integer') }} as {{ dbt_anchor.quoted('position') }}
from (
    {%- for attribute in attributes %}
    {%- set table = dbt_anchor.core_table(attribute.identifier) %}
    {{ 'union all ' if not loop.first -}}
    select _stored.{{ dbt_anchor.quoted(table.value_column) }} as _value from {{ table.relation }} as _stored
    {%- endfor %}
) as held
where _value is not null
group by _value
    {%- endset %}
    {{ return(query) }}
{% endmacro %}


{# SQL that turns `value` into its result, by `pairs` of the two. Any other value, or a blank result, gives null.
   A mart has this in its own SQL, so an edit of the knot is a change of its mapping. #}
{% macro knot_lookup(value, type, pairs, result_type) %}
    {% if not execute %}
        {{ return('null') }}
    {% endif %}
    {% set branches = [] %}
    {% for listed, result in pairs if result not in ('', none) %}
        {% do branches.append('\n        when ' ~ dbt_anchor.knot_literal(listed, type)
            ~ ' then ' ~ dbt_anchor.knot_literal(result, result_type)) %}
    {% endfor %}
    {% if not branches %}
        {{ return(dbt_anchor.cast_to('null', result_type)) }}
    {% endif %}
    {{ return('case ' ~ value ~ branches | join ~ '\n    end') }}
{% endmacro %}


{# Text is cast too, so that a description such as 'Today' is never taken for a time. #}
{% macro knot_literal(value, type) %}
    {% if value is number and type == 'integer' %}
        {{ return(value | string) }}
    {% endif %}
    {{ return(dbt_anchor.cast_to(dbt_anchor.text_literal(value), type)) }}
{% endmacro %}
