{# Production gets the schemas staging, intermediate and marts. Any other target gets its own. #}

{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ dbt_anchor.generate_schema_name(custom_schema_name, node) }}
{%- endmacro %}


{% macro generate_database_name(custom_database_name=none, node=none) -%}
    {{ dbt_anchor.generate_database_name(custom_database_name, node) }}
{%- endmacro %}
