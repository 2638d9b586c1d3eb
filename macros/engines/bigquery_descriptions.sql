{# Descriptions, labels and policy tags. Each is set only if it differs, as a table takes few updates. #}

{% macro bigquery__set_descriptions(relation, description, columns, labels) %}
    {% set table, literal = dbt_anchor.bigquery_table(relation), dbt_anchor.text_literal %}
    {% set wanted = dict(table.labels, **dbt_anchor.bigquery_labels(labels)) %}
    {% if (table.description or '') != description[:16384] or table.labels != wanted %}
        {% set pairs = [] %}
        {% for key, value in wanted.items() %}
            {% do pairs.append('(' ~ literal(key) ~ ', ' ~ literal(value) ~ ')') %}
        {% endfor %}
        {% set label_option = ', labels = [' ~ pairs | join(', ') ~ ']' if pairs else '' %}
        {% do dbt_anchor.bigquery__run_ddl('alter ' ~ relation.type | replace('_', ' ') ~ ' ' ~ relation
            ~ ' set options (description = ' ~ literal(description[:16384]) ~ label_option ~ ')') %}
    {% endif %}
    {% set changed = {} %}
    {% for field in table.schema if field.name in columns and (field.description or '') != columns[field.name][:1024] %}
        {% do changed.update({field.name: dbt_anchor.bigquery_column_notes(field, columns[field.name][:1024])}) %}
    {% endfor %}
    {% do adapter.update_columns(relation, changed) %}
{% endmacro %}


{# dbt sets a column's description and policy tags together, and removes the tags that it isn't given. #}
{% macro bigquery_column_notes(field, description) %}
    {% set tags = field.policy_tags.names | list if field.policy_tags else [] %}
    {{ return({'description': description, 'policy_tags': tags}) }}
{% endmacro %}


{# A table that is replaced loses its tags. `before` is what it was. #}
{% macro bigquery_restore_policy_tags(relation, before) %}
    {% set tagged = {} %}
    {% for field in before.schema if field.policy_tags and field.policy_tags.names %}
        {% do tagged.update({field.name: dbt_anchor.bigquery_column_notes(field, field.description)}) %}
    {% endfor %}
    {% do adapter.update_columns(relation, tagged) %}
{% endmacro %}


{# At most 64 labels, each side 63 lower-case letters, digits, `_` or `-`. A key starts with a letter. #}
{% macro bigquery_labels(labels) %}
    {% set cleaned = {} %}
    {% for key, value in (labels.items() | list)[:64] %}
        {% set name = modules.re.sub('[^\\w-]', '_', key | lower) %}
        {% set text = modules.re.sub('[^\\w-]', '_', value | lower) %}
        {% do cleaned.update({(name if name[:1].isalpha() else 'x' ~ name)[:63]: text[:63]}) %}
    {% endfor %}
    {{ return(cleaned) }}
{% endmacro %}
