{# With a model's access, so that one that is made public has something to commit. #}
{% macro docs_fingerprint(node) %}
    {% set columns = node.columns.values() | map(attribute='description') | list %}
    {% set text = dbt_anchor.plain_text(node.description) %}
    {% set parts = [text, node.columns | list, columns, dbt_anchor.labels_of(node)] %}
    {{ return(dbt_anchor.fingerprint(parts + (['public'] if dbt_anchor.is_public(node) else []))) }}
{% endmacro %}


{# For the docs site, the generator escapes HTML in a description, and may add a guide below a rule. #}
{% macro plain_text(description) %}
    {% set text = description.partition('\n\n* * * * *\n\n')[0] %}
    {{ return(text.replace('&lt;', '<').replace('&amp;', '&')) }}
{% endmacro %}


{# Those in `meta.labels`, and each `label <name>` in `meta`, which the docs site shows as text and not as JSON. #}
{% macro labels_of(node) %}
    {% set meta = node['config']['meta'] %}
    {% set labels = {} %}
    {% for key in meta if key[:6] == 'label ' %}
        {% do labels.update({key[6:]: meta[key]}) %}
    {% endfor %}
    {% do labels.update(meta.get('labels', {})) %}
    {{ return(labels) }}
{% endmacro %}


{# Stores a model's descriptions and its `meta.labels` in the database, for those of `columns` that are described. #}
{% macro store_descriptions(relation, columns, node=none) %}
    {% set node = node or model %}
    {% set described = {} %}
    {% for name in columns %}
        {% set column = node.columns.get(name) or node.columns.get(name | lower) %}
        {% if column and column.description %}
            {% do described.update({name: dbt_anchor.plain_text(column.description)}) %}
        {% endif %}
    {% endfor %}
    {% do dbt_anchor.dispatch('set_descriptions')(relation, dbt_anchor.plain_text(node.description),
        described, dbt_anchor.labels_of(node)) %}
{% endmacro %}


{# A post-hook that does the same for a hand-written model, each time that dbt builds it. #}
{% macro describe() %}
    {% if execute and flags.WHICH in ('run', 'build') %}
        {% set materialized = config.get('materialized') %}
        {% set relation = this.incorporate(type=materialized
            if materialized in ('view', 'materialized_view') else 'table') %}
        {% do dbt_anchor.store_descriptions(relation,
            adapter.get_columns_in_relation(relation) | map(attribute='name') | list) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}
