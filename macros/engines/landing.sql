{# How each engine replaces a landing table, all at once. See commands/extraction.sql. #}

{% macro default__prepare_landing(copies, layout) %}
    {% do dbt_anchor.run_sql('create schema if not exists ' ~ copies.without_identifier()) %}
    {% do dbt_anchor.create_table(copies, layout) %}
    {% do dbt_anchor.note_existing(copies) %}
    {% do adapter.commit() %}
{% endmacro %}


{% macro default__begin_copy(relation) %}
{% endmacro %}


{% macro default__commit_copy(relation, statements, record) %}
    {% do dbt_anchor.run_all(statements) %}
    {% if dbt_anchor.engine().analyze %}
        {% do dbt_anchor.run_sql(dbt_anchor.engine().analyze.format(relation)) %}
    {% endif %}
    {% do dbt_anchor.commit_record(relation, record) %}
    {{ return(true) }}
{% endmacro %}


{% macro default__note_failed_copy(relation, record) %}
    {% do dbt_anchor.dispatch('begin_copy')(relation) %}
    {% do dbt_anchor.commit_record(relation, record) %}
{% endmacro %}


{# A record takes the place of the last of its sort. #}
{% macro commit_record(relation, record) %}
    {% do dbt_anchor.run_sql('delete from {} where landing_table = {} and failure is {}'.format(
        dbt_anchor.copies_relation(relation), dbt_anchor.text_literal(relation.identifier),
        'not null' if record.failure else 'null')) %}
    {% do dbt_anchor.run_sql(dbt_anchor.record_statement(relation, record)) %}
    {% do dbt_anchor.dispatch('commit_session')() %}
{% endmacro %}


{% macro default__landed_columns(relation) %}
    {% if relation.identifier not in dbt_anchor.dispatch('relation_types')(relation.without_identifier()) %}
        {{ return({}) }}
    {% endif %}
    {{ return(dbt_anchor.table_columns(relation)) }}
{% endmacro %}


{# `casts` has the engine's SQL for the types that a plain cast doesn't give. #}
{% macro landed_rows(types, rows, since, casts) -%}
select
    {%- for name, type in (types.items() | list)[:-1] %}
    {%- set text = 'c' ~ loop.index0 %}
    {{ casts[type].format(text) if type in casts else dbt_anchor.cast_to(text, type) }}
        as {{ dbt_anchor.quoted(name) }},
    {%- endfor %}
    {{ dbt_anchor.typed_literal(since, 'text') }} as _copied_since
from {{ rows }}
{%- endmacro %}


{# Unless the profile limits its memory, DuckDB would keep all that it writes in its cache. #}
{% macro duckdb__write_copy(relation, old, types, rows, since, started_at) %}
    {% set columns = [] %}
    {% for name, type in types.items() %}
        {% set stored = 'blob' if type == 'bytes' else dbt_anchor.dispatch('stored_type')(type) %}
        {% do columns.append(dbt_anchor.quoted(name) ~ ' ' ~ stored) %}
    {% endfor %}
    {% do dbt_anchor.run_sql('create or replace table ' ~ relation ~ ' (' ~ columns | join(', ') ~ ')') %}
    {% set insert = 'insert into ' ~ relation ~ '\n' ~ dbt_anchor.landed_rows(types,
        rows, since, {'bytes': 'unhex({0})'}) %}
    {% if 'memory' in [target.settings, target.config_options] | string %}
        {{ return(insert) }}
    {% endif %}
    {% set megabytes = 200 + 8 * types | length %}
    {{ return("set memory_limit = '" ~ megabytes ~ "MB';\n" ~ insert ~ ';\nreset memory_limit') }}
{% endmacro %}


{# Even with `if not exists`, making a schema takes a right that the loader may lack. #}
{% macro postgres__prepare_landing(copies, layout) %}
    {% set find = 'select 1 from pg_namespace where nspname = ' ~ dbt_anchor.text_literal(copies.schema) %}
    {% do dbt_anchor.postgres__open_session('UTC') %}
    {% do dbt_anchor.postgres__lock('landing') %}
    {% if not dbt_anchor.fetch_rows(find) %}
        {% do dbt_anchor.run_sql('create schema ' ~ dbt_anchor.quoted(copies.schema)) %}
    {% endif %}
    {% if not dbt_anchor.postgres__relation_exists(copies) %}
        {% do dbt_anchor.create_table(copies, layout) %}
        {% do dbt_anchor.postgres__ensure_keys(copies, layout) %}
    {% endif %}
    {% do dbt_anchor.postgres__commit_session() %}
{% endmacro %}


{% macro postgres__begin_copy(relation) %}
    {% do dbt_anchor.postgres__open_session('UTC') %}
    {% do dbt_anchor.postgres__lock(relation.schema ~ '.' ~ relation.identifier) %}
    {% do dbt_anchor.run_sql('set local idle_in_transaction_session_timeout = 0') %}
{% endmacro %}


{# In place, as views are bound to the table, and so that it keeps its grants, policies and indexes. #}
{% macro postgres__write_copy(relation, old, types, rows, since, started_at) %}
    {% set stored = {} %}
    {% for name, type in types.items() %}
        {% do stored.update({name: 'bytea' if type == 'bytes' else type}) %}
    {% endfor %}
    {% set shape = dbt_anchor.empty_query(stored) %}
    {% if old %}
        {% set changes = dbt_anchor.postgres_landing_changes(old, dbt_anchor.postgres__columns_of(shape)) %}
        {% if changes %}
            {% do dbt_anchor.postgres_lock_with_readers(relation) %}
        {% endif %}
        {% do dbt_anchor.run_sql('truncate ' ~ relation) %}
        {% if changes %}
            {% do dbt_anchor.postgres__redefine(relation, 'alter table ' ~ relation ~ ' ' ~ changes | join(', ')) %}
        {% endif %}
    {% else %}
        {% do dbt_anchor.run_sql('create table ' ~ relation ~ ' as ' ~ shape) %}
        {% do dbt_anchor.postgres__ensure_keys(relation, {}) %}
    {% endif %}
    {{ return('copy ' ~ relation ~ ' (' ~ dbt_anchor.column_list(types)
        ~ ") from stdin (encoding 'UTF8')") }}
{% endmacro %}


{% macro postgres_landing_changes(old, new) %}
    {% set added = new | reject('in', old) | list %}
    {# `_copied_since` stays the last column. #}
    {% set moved = ['_copied_since'] if added and '_copied_since' in old else [] %}
    {% set changes = [] %}
    {% for name, type in old.items() %}
        {% if name not in new or name in moved %}
            {% do changes.append('drop column ' ~ dbt_anchor.quoted(name)) %}
        {% elif type != new[name] %}
            {% do changes.append('alter column ' ~ dbt_anchor.quoted(name) ~ ' type ' ~ new[name] ~ ' using null') %}
        {% endif %}
    {% endfor %}
    {% for name in added + moved %}
        {% do changes.append('add column ' ~ dbt_anchor.quoted(name) ~ ' ' ~ new[name]) %}
    {% endfor %}
    {{ return(changes) }}
{% endmacro %}
