{# PostgreSQL: a table's options, keys, indexes and statistics. #}

{# Free room on each page lets `_is_latest` change without touching the indexes. #}
{% macro postgres__table_options(layout) %}
    {{ return(' with (fillfactor = 96)' if layout.partition == '_batch' else '') }}
{% endmacro %}


{# A publication forbids updates to a table that has neither a key nor a replica identity. #}
{% macro postgres__allow_updates(relation, layout={}) %}
    {% if not dbt_anchor.fetch_rows(dbt_anchor.postgres_indexes(relation) ~ ' and indisprimary') %}
        {% do dbt_anchor.postgres_lock_with_readers(relation) %}
        {% do dbt_anchor.run_sql('alter table ' ~ relation ~ ' replica identity full') %}
    {% endif %}
{% endmacro %}


{# A text is indexed by its hash, as a tree takes no entry over 2,700 bytes. #}
{% macro postgres__ensure_keys(relation, layout) %}
    {% set found = dbt_anchor.fetch_rows(dbt_anchor.postgres_indexes(relation)) %}
    {% set statements = [] if layout.key else ['alter table ' ~ relation ~ ' replica identity full'] %}
    {% if layout.key and not found | selectattr('is_primary') | list %}
        {% do statements.append('alter table {} add primary key ({}), replica identity default'.format(
            relation, dbt_anchor.column_list(layout.key))) %}
    {% endif %}
    {% for columns in layout.indexes or [] %}
        {% set method = 'hash' if layout.columns.get(columns | join) == 'text' else 'btree' %}
        {% set same = found | selectattr('columns', 'eq', columns | join(' ')) | list %}
        {% for index in same if index.method == 'btree' != method %}
            {% do statements.append('drop index ' ~ index.name) %}
        {% endfor %}
        {% if method not in same | map(attribute='method') %}
            {% do statements.append('create index on {} using {} ({})'.format(relation,
                method, dbt_anchor.column_list(columns))) %}
        {% endif %}
    {% endfor %}
    {% for column, condition in (layout.partial_indexes or {}).items()
        if 'some ' ~ column not in found | map(attribute='columns') %}
        {% do statements.append('create index on {} ({}) where {}'.format(relation, column, condition)) %}
    {% endfor %}
    {% if layout.is_signed %}
        {% do statements.append(dbt_anchor.postgres_edit_trigger(relation)) %}
    {% endif %}
    {% if statements %}
        {% do dbt_anchor.run_sql(statements | join(';\n')) %}
    {% endif %}
{% endmacro %}


{% macro postgres_indexes(relation) -%}
    select indexrelid::regclass::text as name, indisprimary as is_primary, amname::text as method,
        case when indpred is null then '' else 'some ' end
        || (select string_agg(attname, ' ' order by place) from unnest(indkey) with ordinality as part (number, place)
        join pg_attribute on attrelid = indrelid and attnum = number) as columns
    from pg_index join pg_class on pg_class.oid = indexrelid join pg_am on pg_am.oid = relam
    where indrelid = {{ dbt_anchor.postgres_oid(relation) }} and (indisprimary or not indisunique)
{%- endmacro %}


{# In place, so that the table keeps its grants, policies and the user's indexes. #}
{% macro postgres__reshape_table(relation, layout) %}
    {% if dbt_anchor.existing(relation) not in ('table', none) %}
        {% do dbt_anchor.postgres__redefine(relation, dbt_anchor.table_ddl(relation, layout, 'create table'),
            'new table') %}
        {{ return(none) }}
    {% endif %}
    {% set old = dbt_anchor.postgres__columns_of('select * from ' ~ relation) %}
    {% set new = dbt_anchor.postgres__columns_of(dbt_anchor.empty_query(layout.columns)) %}
    {% set changes = [] %}
    {% for row in dbt_anchor.fetch_rows("select quote_ident(conname) from pg_constraint "
        ~ "where contype = 'p' and conrelid = "
        ~ dbt_anchor.postgres_oid(relation)) if layout.key %}
        {% do changes.append('drop constraint ' ~ row[0]) %}
    {% endfor %}
    {% for name in old if name not in new %}
        {% do changes.append('drop column ' ~ dbt_anchor.quoted(name)) %}
    {% endfor %}
    {% for name, type in new.items() if type != old.get(name) %}
        {% set change = 'alter column {0} type {1} using null' if name in old else 'add column {0} {1}' %}
        {% do changes.append(change.format(dbt_anchor.quoted(name), type)) %}
    {% endfor %}
    {% set alteration = '; alter table ' ~ relation ~ ' ' ~ changes | join(', ') if changes else '' %}
    {% do dbt_anchor.postgres__redefine(relation, 'truncate ' ~ relation ~ alteration) %}
{% endmacro %}


{# `analyze` leaves the statistics of an empty table as they were, so such a table is given a blank row meanwhile.
   `vacuum` then frees the rows' old versions, and can't be part of a transaction. #}
{% macro postgres__forget_values(relations) %}
    {% for relation in relations %}
        {% set blanks %}
            select coalesce(jsonb_object_agg(attname, case when typcategory = 'D' then 'epoch'
                when typname = 'uuid' then repeat('0', 32) else '0' end), '{}')
            from pg_attribute join pg_type on pg_type.oid = atttypid
            where attrelid = {{ dbt_anchor.postgres_oid(relation) }} and attnum > 0 and attnotnull
        {% endset %}
        {% do dbt_anchor.postgres__open_session('UTC') %}
        {% do dbt_anchor.postgres__lock(dbt_anchor.state_name(relation)) %}
        {% set is_empty = not dbt_anchor.fetch_rows('select 1 from ' ~ relation ~ ' limit 1') %}
        {% set filled = 'insert into {0} select * from jsonb_populate_record(null::{0}, ({1})); '
            ~ 'analyze {0}; delete from {0}' %}
        {% do dbt_anchor.run_sql(filled.format(relation, blanks) if is_empty else 'analyze ' ~ relation) %}
        {% do dbt_anchor.postgres__commit_session() %}
        {% do adapter.execute('vacuum ' ~ relation) %}
    {% endfor %}
{% endmacro %}


{% macro postgres__compact_table(relation) %}
    {% do adapter.execute('vacuum full ' ~ relation) %}
{% endmacro %}
