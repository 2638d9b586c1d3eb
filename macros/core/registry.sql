{# The model `_anchor_model`: a row for each anchor, attribute and tie of the project. #}
{% macro registry() %}
    {% do config(materialized='anchor_table', schema='intermediate') %}
    {% if execute %}
        {% set columns = {'table_name': 'text', 'type': 'text', 'name': 'text', 'data_type': 'text',
            'anchor_name': 'text', 'is_historized': 'boolean', 'description': 'text'} %}
        {% do dbt_anchor.planned('load_registry', {'layout': {'columns': columns, 'key': ['table_name'], 'indexes': []}}) %}
        {{ return(dbt_anchor.empty_query(columns)) }}
    {% endif %}
{% endmacro %}


{% macro load_registry(relation, plan) %}
    {% set rows = [] %}
    {% for name, node in dbt_anchor.models_by_alias() | dictsort if node['config']['meta'].get('table_type') in ('anchor', 'attr', 'tie') %}
        {% set meta = node['config']['meta'] %}
        {% do rows.append({'table_name': name, 'type': meta['table_type'], 'name': meta['name'], 'data_type': meta.get('data_type'),
            'anchor_name': meta['anchor'], 'is_historized': meta['historized'], 'description': dbt_anchor.plain_text(node['description'])}) %}
    {% endfor %}
    {% set state = {'rows': dbt_anchor.fingerprint(rows)} %}
    {% if not dbt_anchor.is_current(relation, state) %}
        {% do dbt_anchor.claim(relation) %}
        {% set is_new = dbt_anchor.create_if_missing(relation, plan.layout) %}
        {% set statements = ['delete from ' ~ relation ~ ' where true'] %}
        {% do statements.extend([dbt_anchor.values_statement(relation, plan.layout.columns, rows)] if rows else []) %}
        {% do dbt_anchor.write_table(relation, plan.layout, state, statements, is_new) %}
    {% endif %}
{% endmacro %}
