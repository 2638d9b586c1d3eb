{# Format 1 had foreign keys, whose checks took most of a large load's time. #}
{% macro postgres_drop_foreign_keys(schema) %}
    {% set find %}
        select format('alter table %s drop constraint %I', conrelid::regclass, conname) from pg_constraint
        where connamespace = {{ dbt_anchor.text_literal(schema) }}::regnamespace and conname ~ '^anchor_[0-9a-f]{8}$'
    {% endset %}
    {% do dbt_anchor.run_all(dbt_anchor.fetch_rows(find) | map('first')) %}
{% endmacro %}


{# The views of format 2 called functions in a schema of their own. One that is left behind may still do so. #}
{% macro postgres__finish_migration() %}
    {% if not dbt_anchor.run_memory().has_format_2_schema %}
        {{ return(none) }}
    {% endif %}
    {% set schema %}
        select oid, nspname from pg_namespace
        where nspname = {{ dbt_anchor.text_literal(dbt_anchor.log_relation().schema ~ '_state') }}
            and pg_has_role(nspowner, 'usage')
    {% endset %}
    {% set functions %}
        select format('drop function %s', pg_proc.oid::regprocedure)
        from pg_proc join ({{ schema }}) as schemas on schemas.oid = pronamespace
        where proname ~ '^view_[0-9a-f]{12}_' and not exists (select from pg_depend where refobjid = pg_proc.oid)
    {% endset %}
    {% set empty_schema %}
        select format('drop schema %I', nspname) from ({{ schema }}) as schemas
        where not exists (select from pg_depend where refobjid = schemas.oid)
    {% endset %}
    {% do dbt_anchor.postgres__lock('the warehouse') %}
    {% for find in (functions, empty_schema) %}
        {% do dbt_anchor.run_all(dbt_anchor.fetch_rows(find) | map('first')) %}
    {% endfor %}
{% endmacro %}
