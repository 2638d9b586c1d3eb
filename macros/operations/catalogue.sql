{# For the command `add`: a schema's columns, and its primary and foreign keys. #}
{% macro give_catalogue(schema, database=none) %}
    {% do dbt_anchor.give_answer(dbt_anchor.seam('catalogue')(schema, database or target.database)) %}
{% endmacro %}


{% macro give_answer(answer) %}
    {% do log('dbt_anchor answer: ' ~ tojson(answer)) %}
{% endmacro %}


{# `columns` gives (table, its comment, is a view, column, type, comment), and `keys` gives
   (table, columns, parent's schema, parent, its columns), with lists as JSON and no parent for a primary key. #}
{% macro catalogue_from(columns, keys) %}
    {% set found = [] %}
    {% for row in dbt_anchor.fetch_rows(keys) %}
        {% do found.append([row[0], fromjson(row[1]), row[2], row[3], fromjson(row[4] or '[]')]) %}
    {% endfor %}
    {{ return({'columns': dbt_anchor.fetch_rows(columns) | map('list') | list, 'keys': found}) }}
{% endmacro %}


{% macro postgres__catalogue(schema, database) %}
    {% set in_schema = 'relnamespace = (select oid from pg_namespace where nspname = ' ~ dbt_anchor.text_literal(schema) ~ ')' %}
    {% set names = '(select json_agg(attname order by place)::text from unnest({}) with ordinality as part (number, place)'
        ~ ' join pg_attribute on attrelid = {} and attnum = number)' %}
    {% set columns %}
        select relname::text, obj_description(pg_class.oid, 'pg_class'), relkind in ('v', 'm') as is_view, attname::text,
            format_type(coalesce(nullif(typbasetype, 0), atttypid), greatest(atttypmod, typtypmod)), col_description(pg_class.oid, attnum)
        from pg_class join pg_attribute on attrelid = pg_class.oid join pg_type on pg_type.oid = atttypid
        where {{ in_schema }} and relkind in ('r', 'p', 'f', 'v', 'm') and not relispartition and attnum > 0
        order by relname, attnum
    {% endset %}
    {% set keys %}
        select relname::text, {{ names.format('conkey', 'conrelid') }} as own,
            (select nspname::text from pg_class join pg_namespace on pg_namespace.oid = relnamespace where pg_class.oid = confrelid),
            (select relname::text from pg_class where oid = confrelid) as parent, {{ names.format('confkey', 'confrelid') }} as theirs
        from pg_constraint join pg_class on pg_class.oid = conrelid
        where {{ in_schema }} and contype in ('p', 'f') and conparentid = 0
        order by conkey, conname
    {% endset %}
    {{ return(dbt_anchor.catalogue_from(columns, keys)) }}
{% endmacro %}


{% macro duckdb__catalogue(schema, database) %}
    {% set in_schema = 'database_name = {} and schema_name = {}'.format(dbt_anchor.text_literal(database), dbt_anchor.text_literal(schema)) %}
    {% set columns %}
        select table_name, tables.comment as about, tables.table_oid is null as is_view, column_name, data_type, columns.comment
        from duckdb_columns() as columns left join duckdb_tables() as tables using (database_name, schema_name, table_name)
        where {{ in_schema }}
        order by table_name, column_index
    {% endset %}
    {% set keys %}
        select table_name, cast(to_json(constraint_column_names) as text), schema_name, referenced_table,
            cast(to_json(referenced_column_names) as text)
        from duckdb_constraints()
        where {{ in_schema }} and constraint_type in ('PRIMARY KEY', 'FOREIGN KEY')
        order by constraint_column_indexes
    {% endset %}
    {{ return(dbt_anchor.catalogue_from(columns, keys)) }}
{% endmacro %}


{% macro bigquery__catalogue(schema, database) %}
    {% set found = {'columns': [], 'keys': []} %}
    {% for relation in adapter.list_relations_without_caching(api.Relation.create(database, schema)) | sort(attribute='identifier') %}
        {% set table = adapter.get_bq_table(relation) %}
        {% for field in table.schema %}
            {% set type = 'json' if field.mode == 'REPEATED' or field.fields else {'INTEGER': 'bigint', 'TIMESTAMP': 'timestamptz'}.get(
                field.field_type, field.field_type ~ ('({},{})'.format(field.precision, field.scale or 0) if field.precision else '')) %}
            {% do found.columns.append([relation.identifier, table.description, relation.is_view, field.name, type, field.description]) %}
        {% endfor %}
        {% set declared = table.table_constraints %}
        {% do found['keys'].extend([[relation.identifier, declared.primary_key.columns, none, none, []]] if declared and declared.primary_key else []) %}
        {% for key in (declared.foreign_keys if declared else none) or [] %}
            {% do found['keys'].append([relation.identifier, key.column_references | map(attribute='referencing_column') | list,
                key.referenced_table.dataset_id, key.referenced_table.table_id, key.column_references | map(attribute='referenced_column') | list]) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
