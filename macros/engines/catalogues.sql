{# Each engine's account of a schema, for the command `add`. See commands/catalogue.sql. #}

{# The names of a table's columns, for a reader who may not select them all too. #}
{% macro default__column_names(relation) %}
    {{ return(dbt_anchor.table_columns(relation) | list) }}
{% endmacro %}


{% macro postgres__column_names(relation) %}
    {% set query %}
        select attname::text
        from pg_attribute join pg_class on pg_class.oid = attrelid join pg_namespace on pg_namespace.oid = relnamespace
        where nspname = {{ dbt_anchor.text_literal(relation.schema) }}
            and relname = {{ dbt_anchor.text_literal(relation.identifier) }} and attnum > 0 and not attisdropped
        order by attnum
    {% endset %}
    {{ return(dbt_anchor.fetch_rows(query) | map('first') | list) }}
{% endmacro %}


{% macro bigquery__column_names(relation) %}
    {% set table = dbt_anchor.bigquery_table(relation) %}
    {{ return(table.schema | map(attribute='name') | list if table else []) }}
{% endmacro %}


{% macro postgres__catalogue(schema, database) %}
    {% set in_schema = 'pg_class.relnamespace = to_regnamespace(quote_ident('
        ~ dbt_anchor.text_literal(schema) ~ '))' %}
    {% set names %}
        (select json_agg(attname order by place)::text from unnest({}) with ordinality as part (number, place)
        join pg_attribute on attrelid = {} and attnum = number)
    {% endset %}
    {% set columns %}
        select relname::text, obj_description(pg_class.oid, 'pg_class'), relkind in ('v', 'm') as is_view,
            attname::text,
            case when typcategory in ('A', 'C') then 'json'
                when typtype = 'e' then (select 'enum(' || string_agg(quote_literal(enumlabel), ','
                    order by enumsortorder) || ')' from pg_enum where enumtypid = atttypid)
                else format_type(coalesce(nullif(typbasetype, 0), atttypid), greatest(atttypmod, typtypmod)) end,
            col_description(pg_class.oid, attnum), attnotnull,
            case when typtype = 'e' then typname::text end as enum_name,
            format_type(coalesce(nullif(typbasetype, 0), atttypid), null) ~ 'citext$'
                or attcollation in (select oid from pg_collation where not collisdeterministic) as is_collated
        from pg_class join pg_attribute on attrelid = pg_class.oid join pg_type on pg_type.oid = atttypid
        where {{ in_schema }} and relkind in ('r', 'p', 'f', 'v', 'm') and not relispartition and attnum > 0
        order by relname, attnum
    {% endset %}
    {% set keys %}
        select pg_class.relname::text, {{ names.format('conkey', 'conrelid') }} as own, nspname::text,
            parent.relname::text as parent, {{ names.format('confkey', 'confrelid') }} as theirs
        from pg_constraint
        join pg_class on pg_class.oid = conrelid
        left join pg_class as parent on parent.oid = confrelid
        left join pg_namespace on pg_namespace.oid = parent.relnamespace
        where {{ in_schema }} and contype in ('p', 'f') and conparentid = 0
        order by conkey, conname
    {% endset %}
    {% set heirs %}
        select pg_class.relname::text, parent.relname::text as parent
        from pg_inherits
        join pg_class on pg_class.oid = inhrelid
        join pg_class as parent on parent.oid = inhparent and parent.relnamespace = pg_class.relnamespace
        where {{ in_schema }}
    {% endset %}
    {% set checks %}
        select relname::text, pg_get_expr(conbin, conrelid)
        from pg_constraint join pg_class on pg_class.oid = conrelid
        where {{ in_schema }} and contype = 'c' and convalidated
    {% endset %}
    {{ return(dbt_anchor.catalogue_from(columns, keys, checks, heirs)) }}
{% endmacro %}


{% macro duckdb__catalogue(schema, database) %}
    {% set in_schema = 'database_name = {} and schema_name = {}'.format(
        dbt_anchor.text_literal(database), dbt_anchor.text_literal(schema)) %}
    {% set columns %}
        select table_name, tables.comment as about, tables.table_oid is null as is_view, column_name,
            case when regexp_matches(data_type, '^(STRUCT|MAP)\(|\]$') then 'json' else data_type end as type,
            columns.comment, not is_nullable as is_required, null as enum_name, false as is_collated
        from duckdb_columns() as columns
        left join duckdb_tables() as tables using (database_name, schema_name, table_name)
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
    {% set checks %}
        select table_name, expression from duckdb_constraints() where {{ in_schema }} and constraint_type = 'CHECK'
    {% endset %}
    {{ return(dbt_anchor.catalogue_from(columns, keys, checks)) }}
{% endmacro %}


{# Trino knows of no keys or checks. #}
{% macro trino__catalogue(schema, database) %}
    {% set catalog, name = dbt_anchor.quoted(database), dbt_anchor.text_literal(schema | lower) %}
    {% set columns %}
        select table_name, about.comment as about, table_type = 'VIEW' as is_view, column_name,
            case when regexp_like(data_type, '^(array|map|row)[(]') then 'json' else data_type end as type,
            columns.comment, is_nullable = 'NO' as is_required, null as enum_name, false as is_collated
        from (
            select *, comment from {{ catalog }}.information_schema.columns where table_schema = {{ name }}
        ) as columns
        join (select * from {{ catalog }}.information_schema.tables where table_schema = {{ name }}) using (table_name)
        left join (
            select * from system.metadata.table_comments
            where catalog_name = {{ dbt_anchor.text_literal(database | lower) }} and schema_name = {{ name }}
        ) as about using (table_name)
        order by table_name, ordinal_position
    {% endset %}
    {% set found = dbt_anchor.fetch_rows(columns) | map('list') | list %}
    {{ return({'columns': found, 'keys': [], 'checks': [], 'heirs': []}) }}
{% endmacro %}


{% macro bigquery__catalogue(schema, database) %}
    {% set found = {'columns': [], 'keys': [], 'checks': [], 'heirs': []} %}
    {% set relations = adapter.list_relations_without_caching(api.Relation.create(database, schema)) %}
    {% for relation in relations | sort(attribute='identifier') %}
        {% set name, table = relation.identifier, dbt_anchor.bigquery_table(relation) %}
        {% for field in table.schema %}
            {% set type = dbt_anchor.bigquery_field_type(field) %}
            {% do found.columns.append([name, table.description, relation.is_view,
                field.name, type, field.description, field.mode == 'REQUIRED', none, false]) %}
        {% endfor %}
        {% set declared = table.table_constraints %}
        {% if declared and declared.primary_key %}
            {% do found['keys'].append([name, declared.primary_key.columns, none, none, []]) %}
        {% endif %}
        {% for key in (declared.foreign_keys if declared else none) or [] %}
            {% set own = key.column_references | map(attribute='referencing_column') | list %}
            {% set theirs = key.column_references | map(attribute='referenced_column') | list %}
            {% set parent = key.referenced_table %}
            {% do found['keys'].append([name, own, parent.dataset_id, parent.table_id, theirs]) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro bigquery_field_type(field) %}
    {% if field.mode == 'REPEATED' or field.fields %}
        {{ return('json') }}
    {% elif field.precision %}
        {{ return('numeric({},{})'.format(field.precision, field.scale or 0)) }}
    {% endif %}
    {% set renamed = {'INTEGER': 'bigint', 'TIMESTAMP': 'timestamptz', 'NUMERIC': 'numeric(38,9)'} %}
    {{ return(renamed.get(field.field_type, field.field_type)) }}
{% endmacro %}
