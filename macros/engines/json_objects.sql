{# JSON objects whose fields are texts, with plain names. #}

{# `fields` maps names to SQL. With none it is null. #}
{% macro json_object(fields) %}
    {% if not fields %}
        {{ return(dbt_anchor.cast_to('null', 'json')) }}
    {% endif %}
    {% set pairs = [] %}
    {% for name, value in fields | dictsort %}
        {% do pairs.append(dbt_anchor.text_literal(name) ~ ', ' ~ value) %}
    {% endfor %}
    {{ return(dbt_anchor.dispatch('object_of_pairs')(pairs)) }}
{% endmacro %}


{% macro default__object_of_pairs(pairs) -%}
json_object({{ pairs | join(', ') }})
{%- endmacro %}


{% macro postgres__object_of_pairs(pairs) -%}
jsonb_build_object({{ pairs | join(', ') }})
{%- endmacro %}


{% macro trino__object_of_pairs(pairs) -%}
json_format(cast(map_from_entries(array[({{ pairs | join('), (') }})]) as json))
{%- endmacro %}


{% macro default__json_field(object, name) -%}
({{ object }} ->> {{ dbt_anchor.text_literal(name) }})
{%- endmacro %}


{% macro bigquery__json_field(object, name) -%}
json_value({{ object }}, {{ dbt_anchor.text_literal('$.' ~ name) }})
{%- endmacro %}


{% macro trino__json_field(object, name) -%}
json_extract_scalar({{ object }}, {{ dbt_anchor.text_literal('$["' ~ name ~ '"]') }})
{%- endmacro %}
