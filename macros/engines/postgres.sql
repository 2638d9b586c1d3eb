{% macro postgres__engine() %}
    {% set memory = dbt_anchor.run_memory() if execute else {} %}
    {% set can_cast = (dbt_anchor.postgres_schema(memory.log_relation) ~ '.' if memory.log_relation else '')
        ~ '_can_cast' %}
    {{ return(dbt_anchor.standard_engine({
        'has_locks': true,
        'has_indexes': true,
        'has_roles': true,
        'normal_json': 'jsonb',
        'type_names': {'float': 'double precision', 'json': 'jsonb'},
        'inlined': 'not materialized ',
        'fence': 'offset 0',
        'unforeseen_false': 'now() is null',
        'row_address': 'ctid',
        'id': (memory.uuid_schema or 'public') ~ ".uuid_generate_v5('00000000-0000-0000-0000-000000000000', {0})",
        'text': 'cast({0} as text) collate "default"',
        'in_byte_order': '{0} collate "C"',
        'texts': {'date': "to_char(cast({0} as timestamp), 'YYYY-MM-DD')", 'json': 'cast({0} as text)'},
        'date_text': "to_char(cast({0} as timestamp), 'YYYY-MM-DD')",
        'exact': 'cast({0} as numeric)',
        'json': 'cast({0} as jsonb)',
        'is_json': can_cast ~ '({0}, cast(null as jsonb))',
        'to_json': 'to_jsonb({0})',
        'can_cast': can_cast ~ '({0}, cast(null as {1}))',
        'has_digits': "(abs(round(cast({0} as numeric), {2})) < 1e{1} or cast({0} as numeric) = 'NaN')",
        'any_value': 'cast((array_agg({0}))[1] as {1})',
        'matches': '{0} ~ {1}',
        'fail': 'cast(cast({0} as integer) || {0} as {1})',
        'analyze': 'analyze (skip_locked) {0}',
        'advice': {
            'canceling statement due to statement timeout':
                "The server's statement_timeout ended the load, and nothing of it was kept. A first load or a rebuild "
                ~ 'can take long. Lift the limit for the loading role: `alter role <role> set statement_timeout = 0`.',
            'canceling statement due to lock timeout':
                "The server's lock_timeout ended the load while it waited for another session, and nothing of it was "
                ~ 'kept. Build again, or lift the limit: `alter role <role> set lock_timeout = 0`.',
            'row is too big|can have at most 16\\d\\d (columns|entries)':
                'It is too wide for PostgreSQL, and nothing was written. A row holds about 8 kB of numbers, times and '
                ~ 'short texts, in at most 1,600 columns. Give the anchor or the mart fewer: move some attributes to '
                ~ 'a second anchor with a feed of its own, or gather them in one `json` attribute.',
        },
        'compaction': 'apart',
        'unhashed_joins': 'set local enable_nestloop to {0}; set local enable_mergejoin to {0}',
        'function': 'create or replace function {0}({1}) returns table ({2})\n'
            ~ 'language sql stable parallel safe as $body$\n{3}\n$body$',
        'function_parameter': 'timestamptz',
        'function_argument': '${1}',
    })) }}
{% endmacro %}


{% macro postgres_schema(relation) %}
    {{ return(dbt_anchor.quoted(relation.schema)) }}
{% endmacro %}


{% macro postgres_oid(relation) %}
    {{ return('to_regclass(' ~ dbt_anchor.text_literal(
        dbt_anchor.postgres_schema(relation) ~ '.' ~ dbt_anchor.quoted(relation.identifier)) ~ ')') }}
{% endmacro %}


{# dbt's driver begins only a connection's first transaction, and none under `autocommit`. The settings last for the
   transaction. They fix how values turn into text and back, and only raise the server's own memory limits. #}
{% macro postgres__open_session(zone) %}
    {% set settings %}
        begin;
        set local timezone = {{ dbt_anchor.text_literal(zone) }};
        set local datestyle = 'iso, ymd';
        set local intervalstyle = postgres;
        set local extra_float_digits = 1;
        set local bytea_output = hex;
        set local standard_conforming_strings = on;
        set local jit = off;
        set local random_page_cost = 1.1;
        set local default_statistics_target = 10;
        set local dbt_anchor.loading = on;
        select set_config(setting, '256MB', true) from unnest(array['work_mem', 'maintenance_work_mem']) as setting
        where pg_size_bytes(current_setting(setting)) < pg_size_bytes('256MB');
        select set_config('client_connection_check_interval', '1s', true) where version() ~ 'linux|darwin'
    {% endset %}
    {% do dbt_anchor.run_sql(settings) %}
{% endmacro %}


{% macro postgres__commit_session() %}
    {% do dbt_anchor.postgres_refill() %}
    {% do dbt_anchor.run_sql('commit') %}
    {% do adapter.commit() %}
{% endmacro %}


{% macro advisory_lock(name) %}
    {{ return('select pg_advisory_xact_lock(hashtextextended('
        ~ dbt_anchor.text_literal('dbt_anchor ' ~ name) ~ ', 0))') }}
{% endmacro %}


{% macro postgres__lock(name) %}
    {% do dbt_anchor.run_sql(dbt_anchor.advisory_lock(name)) %}
{% endmacro %}


{# Another run may have made the table since this one looked. #}
{% macro postgres__relation_exists(relation) %}
    {{ return(dbt_anchor.fetch_value(
        'select count(*) from pg_class join pg_namespace on pg_namespace.oid = relnamespace where nspname = '
        ~ dbt_anchor.text_literal(relation.schema) ~ ' and relname = '
        ~ dbt_anchor.text_literal(relation.identifier)) > 0) }}
{% endmacro %}


{# A view follows a table that is renamed, so its text changes when a source is swapped for a new table. #}
{% macro postgres__view_binding(view) %}
    {{ return(dbt_anchor.fetch_value("select 'view ' || md5(pg_get_viewdef(" ~ dbt_anchor.postgres_oid(view) ~ '))')) }}
{% endmacro %}


{% macro postgres__is_unique_in(table, columns) %}
    {% set query %}
        select exists (
            select from pg_index join pg_class on pg_class.oid = indrelid
            where indrelid = {{ dbt_anchor.postgres_oid(table) if table.schema else 0 }}
                and indisunique and indisvalid and indpred is null and indexprs is null
                and (relkind = 'p' or not relhassubclass)
                and not exists (
                    select from pg_attribute where attrelid = indrelid and attnum = any (indkey)
                        and not {{ dbt_anchor.text_literal(tojson(columns)) }}::jsonb ? ('"' || attname || '"')
                )
        )
    {% endset %}
    {{ return(dbt_anchor.fetch_value(query)) }}
{% endmacro %}


{% macro postgres__scratch_table(name, query, hint=none) %}
    {% set settings = {'parallel_tuple_cost': 0} if hint else {} %}
    {% if hint == 'join in order' %}
        {% do settings.update({'enable_hashjoin': 'off'}) %}
    {% endif %}
    {% set statement = 'create temporary table ' ~ name ~ ' on commit drop as\n' ~ query ~ ';\nanalyze ' ~ name %}
    {% do dbt_anchor.postgres_run_with(settings, statement) %}
    {{ return(name) }}
{% endmacro %}


{% macro postgres_run_with(settings, statement) %}
    {% set statements = [statement] %}
    {% for name, value in settings.items() %}
        {% do statements.insert(0, 'set local ' ~ name ~ ' = ' ~ value) %}
        {% do statements.append('reset ' ~ name) %}
    {% endfor %}
    {% do dbt_anchor.run_sql(statements | join(';\n')) %}
{% endmacro %}


{# The driver gives each type's number, and a numeric's digits, with 65535 for those that are not declared. #}
{% macro postgres__columns_of(query) %}
    {% set fields = dbt_anchor.result_columns('select * from (\n' ~ query ~ '\n) as described limit 0') %}
    {% set names = dbt_anchor.run_memory().setdefault('type_names', {}) %}
    {% set unnamed = fields | map(attribute='type_code') | reject('in', names) | unique | list %}
    {% if unnamed %}
        {% set find = 'select oid::text, format_type(oid, -1) from pg_type where oid in ('
            ~ unnamed | join(', ') ~ ')' %}
        {% for number, name in dbt_anchor.fetch_rows(find) %}
            {% do names.update({number | int: name}) %}
        {% endfor %}
    {% endif %}
    {% set columns = {} %}
    {% for field in fields %}
        {% set has_digits = names[field.type_code] == 'numeric' and 0 < (field.precision or 0) <= 1000
            and field.scale <= 1000 %}
        {% do columns.update({field.name: 'numeric({},{})'.format(field.precision, field.scale) if has_digits
            else names[field.type_code]}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
