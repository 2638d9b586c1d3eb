{# BigQuery's DDL: partitions, keys and changes of columns. #}

{% macro bigquery__table_options(layout) %}
    {% set partitions = {
        '_batch': 'range_bucket(_batch, generate_array(0, 40000, 10))', 'date': 'date_trunc(`date`, month)'} %}
    {% set clusters = layout.clusters or layout.key %}
    {{ return((' partition by ' ~ partitions[layout.partition] if layout.partition else '')
        ~ (' cluster by ' ~ dbt_anchor.column_list(clusters[:4]) if clusters else '')) }}
{% endmacro %}


{# A table with a primary key can't be renamed. #}
{% macro bigquery__rename_table(relation, name) %}
    {% set declared = dbt_anchor.bigquery_table(relation).table_constraints %}
    {% if declared and declared.primary_key %}
        {% do dbt_anchor.bigquery__run_ddl('alter table ' ~ relation ~ ' drop primary key if exists') %}
    {% endif %}
    {% do dbt_anchor.default__rename_table(relation, name) %}
{% endmacro %}


{% macro bigquery__change_type(relation, name, type, conversion, layout) %}
    {% set table, stored = dbt_anchor.bigquery_table(relation), dbt_anchor.bigquery__stored_type(type) %}
    {% set field = table.schema | selectattr('name', 'eq', name) | first %}
    {% if dbt_anchor.bigquery_column_type(field) == stored %}
        {{ return(none) }}
    {% elif dbt_anchor.bigquery_alters_in_place(field, type) and name not in (table.clustering_fields or []) %}
        {% do dbt_anchor.bigquery__run_ddl('alter table ' ~ relation ~ ' alter column ' ~ dbt_anchor.quoted(name)
            ~ ' set data type ' ~ stored) %}
    {% else %}
        {% do dbt_anchor.bigquery_rewrite(relation, table, name, stored, conversion, layout) %}
    {% endif %}
{% endmacro %}


{# What Google allows for certain: INT64 or NUMERIC to FLOAT64, and more digits in the same type. #}
{% macro bigquery_alters_in_place(field, type) %}
    {% if type == 'float' %}
        {{ return(field.field_type in ('INTEGER', 'NUMERIC')) }}
    {% endif %}
    {% set is_same_type = dbt_anchor.bigquery__stored_type(type).startswith(field.field_type | lower ~ '(') %}
    {{ return(is_same_type and field.precision and dbt_anchor.is_wider(type, dbt_anchor.bigquery_field_type(field))) }}
{% endmacro %}


{# One atomic statement. It lists the columns, as a query's own have neither digits nor `not null`. It is not
   repeated after a fault of the service, because a conversion may differ the second time. #}
{% macro bigquery_rewrite(relation, table, name, stored, conversion, layout) %}
    {% set definitions = [] %}
    {% for field in table.schema %}
        {% set type = stored if field.name == name else dbt_anchor.bigquery_column_type(field) %}
        {% set constraint = ' not null' if field.mode == 'REQUIRED' else '' %}
        {% do definitions.append(dbt_anchor.quoted(field.name) ~ ' ' ~ type ~ constraint) %}
    {% endfor %}
    {% set options = dbt_anchor.bigquery__table_options(dict(layout, clusters=table.clustering_fields)) %}
    {% do dbt_anchor.run_sql('create or replace table ' ~ relation ~ ' (' ~ definitions | join(', ') ~ ')' ~ options
        ~ ' as select * replace (' ~ conversion ~ ' as ' ~ dbt_anchor.quoted(name) ~ ') from ' ~ relation) %}
    {% do dbt_anchor.bigquery_restore_policy_tags(relation, table) %}
{% endmacro %}


{% macro bigquery_column_type(field) %}
    {% set names = {'INTEGER': 'int64', 'FLOAT': 'float64', 'BOOLEAN': 'bool'} %}
    {% set digits = '({},{})'.format(field.precision, field.scale or 0) if field.precision else '' %}
    {{ return(names.get(field.field_type, field.field_type | lower) ~ digits) }}
{% endmacro %}


{# The tags are back before the table has a row. #}
{% macro bigquery__reshape_table(relation, layout) %}
    {% set before = dbt_anchor.bigquery_table(relation) %}
    {% do dbt_anchor.default__reshape_table(relation, layout) %}
    {% do dbt_anchor.bigquery_restore_policy_tags(relation, before) %}
{% endmacro %}


{# Keys go into `create table`, as a table takes only five metadata updates in ten seconds. #}
{% macro bigquery__inline_keys(layout) %}
    {% set keys = ['primary key (' ~ dbt_anchor.column_list(layout.key) ~ ') not enforced'] if layout.key else [] %}
    {% for name, parent in dbt_anchor.bigquery_parents(layout) if dbt_anchor.state_of(parent.relation).key %}
        {% do keys.append(dbt_anchor.bigquery_foreign_key(name, parent)) %}
    {% endfor %}
    {{ return(keys) }}
{% endmacro %}


{# A foreign key can't point to a view or leave its dataset, and under --defer an anchor may be production's. #}
{% macro bigquery_parents(layout) %}
    {% set parents = [] %}
    {% for name, parent in layout.get('parents', {}).items() if not dbt_anchor.state_of(parent.relation).view %}
        {% do parents.append((name, parent)) %}
    {% endfor %}
    {{ return(parents | selectattr('1.relation.schema', 'eq', dbt_anchor.log_relation().schema) | list) }}
{% endmacro %}


{% macro bigquery_foreign_key(name, parent) %}
    {{ return('constraint {} foreign key ({}) references {} ({}) not enforced'.format(
        'anchor_' ~ local_md5(name)[:8], dbt_anchor.quoted(name), parent.relation, dbt_anchor.quoted(parent.id))) }}
{% endmacro %}


{# Those that a table lacks because it was made before its anchors, or rewritten. #}
{% macro bigquery__ensure_keys(relation, layout) %}
    {% set declared = dbt_anchor.bigquery_table(relation).table_constraints %}
    {% set alter = 'alter table ' ~ relation ~ ' add ' %}
    {% if layout.key and not (declared and declared.primary_key) %}
        {% do dbt_anchor.bigquery__run_ddl(alter ~ dbt_anchor.bigquery__inline_keys({'key': layout.key})[0]) %}
    {% endif %}
    {% set foreign_keys = (declared and declared.foreign_keys) or [] %}
    {% set known = foreign_keys | map(attribute='column_references.0.referencing_column') | list %}
    {% for name, parent in dbt_anchor.bigquery_parents(layout) if name not in known %}
        {% do dbt_anchor.bigquery__run_ddl(alter ~ dbt_anchor.bigquery_foreign_key(name, parent)) %}
    {% endfor %}
{% endmacro %}
