{# PostgreSQL: the state, and the signatures that tell of edits. #}

{# A table's signature is the comment on its trigger, which a backup carries with the rows and any edit overwrites. #}
{% macro postgres__prepare_state(log_relation) %}
    {% set schema = dbt_anchor.postgres_schema(log_relation) %}
    {% set is_prepared %}
        select from pg_extension
        where extname = 'uuid-ossp' and to_regclass({{ dbt_anchor.text_literal(schema ~ '._state') }}) is not null
            and to_regproc({{ dbt_anchor.text_literal(schema ~ '._note_edit') }}) is not null
            and to_regproc({{ dbt_anchor.text_literal(schema ~ '._can_cast') }}) is not null
    {% endset %}
    {% set setup %}
        create extension if not exists "uuid-ossp";
        create table if not exists {{ schema }}._state
            (name text primary key, revision bigint not null, state text not null);
        create or replace function {{ schema }}._note_edit() returns trigger
        language plpgsql security definer set search_path = '' as $body$
        begin
            execute format('comment on trigger %I on %I.%I is null', tg_name, tg_table_schema, tg_table_name);
            return null;
        end $body$;
        create or replace function {{ schema }}._can_cast(value text, sample anyelement) returns boolean
        language plpgsql stable as $body$
        declare
            result sample%type;
        begin
            result := value;
            return result is not null;
        exception when data_exception then
            return false;
        end $body$
    {% endset %}
    {% if not dbt_anchor.fetch_value('select exists (' ~ is_prepared ~ ')') %}
        {% do dbt_anchor.run_sql(setup) %}
        {% do dbt_anchor.postgres_drop_foreign_keys(schema) %}
    {% endif %}
{% endmacro %}


{% macro postgres__is_readable(relation) %}
    {% set query %}
        select count(*) from pg_class join pg_namespace on pg_namespace.oid = relnamespace
        where relname = {{ dbt_anchor.text_literal(relation.identifier) }}
            and nspname = {{ dbt_anchor.text_literal(relation.schema) }}
            and has_schema_privilege(relnamespace, 'usage') and has_table_privilege(pg_class.oid, 'select')
    {% endset %}
    {{ return(dbt_anchor.fetch_value(query) > 0) }}
{% endmacro %}


{% macro postgres_signatures(condition) -%}
    select nspname || '.' || relname as name, description
    from pg_trigger
    join pg_class on pg_class.oid = tgrelid
    join pg_namespace on pg_namespace.oid = relnamespace
    join pg_description on objoid = pg_trigger.oid and classoid = 'pg_trigger'::regclass
    where tgname = 'note_edit' and tgenabled = 'A' and {{ condition }}
{%- endmacro %}


{% macro postgres__survey_warehouse(log_relation) %}
    {% set survey %}
        select now(),
            (select extnamespace::regnamespace::text from pg_extension where extname = 'uuid-ossp') as uuid_schema,
            {{ dbt_anchor.text_literal(log_relation.schema ~ '_state') }}
                in (select nspname from pg_namespace) as has_format_2_schema
    {% endset %}
    {% set found = dbt_anchor.fetch_row(survey) %}
    {% set signatures = dbt_anchor.fetch_rows(dbt_anchor.postgres_signatures('true')) | map('list') %}
    {{ return(dict(found, now=found.now.astimezone(modules.pytz.utc), signatures=dict(signatures))) }}
{% endmacro %}


{% macro postgres__signature(relation) %}
    {% set rows = dbt_anchor.fetch_rows(
        dbt_anchor.postgres_signatures('tgrelid = ' ~ dbt_anchor.postgres_oid(relation))) %}
    {{ return(rows[0][1] if rows else none) }}
{% endmacro %}


{% macro postgres__sign(relation) %}
    {% set signature = 'load ' ~ dbt_anchor.new_token() %}
    {% do dbt_anchor.run_sql('comment on trigger note_edit on ' ~ relation ~ " is '" ~ signature ~ "'") %}
    {{ return(signature) }}
{% endmacro %}


{% macro postgres_edit_trigger(relation) -%}
    create or replace trigger note_edit after insert or update or delete or truncate on {{ relation }}
        for each statement when (current_setting('dbt_anchor.loading', true) is distinct from 'on')
        execute function {{ dbt_anchor.postgres_schema(dbt_anchor.log_relation()) }}._note_edit();
    alter table {{ relation }} enable always trigger note_edit
{%- endmacro %}
