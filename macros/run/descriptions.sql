{% macro docs_fingerprint(node=none) %}
    {% set node = node or model %}
    {{ return(dbt_anchor.fingerprint([
        node.description, node.columns | list, node.columns.values() | map(attribute='description') | list, node.config.meta.get('labels', {}) | dictsort])) }}
{% endmacro %}


{# The generator escapes HTML in a table's description, for the docs site. #}
{% macro plain_text(description) %}
    {{ return(description.replace('&lt;', '<').replace('&amp;', '&')) }}
{% endmacro %}


{# Stores a model's descriptions and its `meta.labels` in the database, for those of `columns` that are described. #}
{% macro store_descriptions(relation, columns, node=none) %}
    {% set node = node or model %}
    {% set described = {} %}
    {% for name in columns %}
        {% set column = node.columns.get(name) or node.columns.get(name | lower) %}
        {% if column and column.description %}
            {% do described.update({name: column.description}) %}
        {% endif %}
    {% endfor %}
    {% do dbt_anchor.seam('set_descriptions')(relation, dbt_anchor.plain_text(node.description), described, node.config.meta.get('labels', {})) %}
{% endmacro %}


{# A post-hook that does the same for a hand-written model, each time that dbt builds it. #}
{% macro describe() %}
    {% if execute and flags.WHICH in ('run', 'build') %}
        {% set materialized = config.get('materialized') %}
        {% set relation = this.incorporate(type=materialized if materialized in ('view', 'materialized_view') else 'table') %}
        {% do dbt_anchor.store_descriptions(relation, adapter.get_columns_in_relation(relation) | map(attribute='name') | list) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}
