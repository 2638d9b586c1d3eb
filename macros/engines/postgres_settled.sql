{# The parts of a view of wide rows: see marts/settled.sql. Here they are functions, so that a reader's plan is that of
   one table: small, parallel, and with no cost for JIT to take up. They run with the loader's rights. Nobody has
   usage on their schema, so only the view can call them. #}
{% macro postgres__settled_parts(parts, view, core_rows) %}
    {% set id, bk = dbt_anchor.quoted_all([view.anchor.id_column, view.anchor.value_column]) %}
    {% set schema = dbt_anchor.postgres_private_schema(dbt_anchor.log_relation()) %}
    {% set rows = core_rows(view, '$1') %}
    {% set version = dbt_anchor.postgres_function_prefix(parts.name)
        ~ dbt_anchor.fingerprint([parts.settled, parts.unsettled, parts.columns, rows])[:8] %}
    {% set name = dbt_anchor.quoted(schema) ~ '.' ~ version %}
    {% set has_state = dbt_anchor.postgres_oid(dbt_anchor.beside_log('_state')) ~ ' is not null' %}
    {% set casts = [] %}
    {% for column, type in parts.columns.items() %}
        {% do casts.append(dbt_anchor.cast_to('_rows.' ~ dbt_anchor.quoted(column), type)
            ~ ' as ' ~ dbt_anchor.quoted(column)) %}
    {% endfor %}
    {% set all_ids = 'select ' ~ id ~ ' from ' ~ view.anchor.relation %}
    {% set functions = [
        ('_is_settled()', 'boolean',
        'if {} then return exists ({}); end if; return false'.format(has_state, parts.settled)),
        ('_unsettled()', 'table (_id uuid) rows 100',
        'if {} then return query with settled as ({})\n{}; else return query {}; end if'
            .format(has_state, parts.settled, parts.unsettled, all_ids)),
        ('_rows(uuid)', 'table ({}) rows 1'.format(dbt_anchor.column_definitions(parts.columns) | join(', ')),
            'return query select {} from ({}) as _rows'.format(casts | join(', '), rows))] %}
    {% set before = [] %}
    {% for suffix, result, body in functions %}
        {% do before.append(dbt_anchor.postgres_private_function(name ~ suffix, result, body)) %}
    {% endfor %}
    {# For when a change to the wide rows breaks the view: see postgres_dependents.sql. #}
    {% set stand_in = 'select {} from ({}) as _rows'.format(dbt_anchor.column_list(parts.columns), core_rows(view)) %}
    {% do before.append('comment on function ' ~ name ~ '_is_settled() is '
        ~ dbt_anchor.text_literal(dbt_anchor.postgres_without_database(stand_in))) %}
    {% set core_rows -%}
select anchor_keys.{{ id }}, anchor_keys.{{ bk }}{{ ',' if casts[2:] }}
    {{ casts[2:] | join(',\n    ') }}
from {{ view.anchor.relation }} as anchor_keys
join (select distinct _id from {{ name }}_unsettled()) as unsettled on unsettled._id = anchor_keys.{{ id }}
{#- An argument from both sides has the function called only for keys that are both wanted and unsettled. #}
cross join {{ name }}_rows(coalesce(unsettled._id, anchor_keys.{{ id }})) as _rows
    {%- endset %}
    {% set only_settled -%}
where {{ name }}_is_settled() and not exists (select 1 from {{ name }}_unsettled() where _id = _wide.{{ id }})
    {%- endset %}
    {{ return({
        'only_settled': only_settled, 'core_rows': core_rows,
        'before': before, 'after': [dbt_anchor.postgres__unused_parts_sweep(parts.name)]}) }}
{% endmacro %}


{% macro postgres_private_schema(log_relation) %}
    {{ return(log_relation.schema ~ '_state') }}
{% endmacro %}


{% macro postgres_private_function(signature, result, body) -%}
create or replace function {{ signature }} returns {{ result }}
language plpgsql stable parallel safe security definer set search_path = pg_catalog, pg_temp set jit = off as
{{ dbt_anchor.text_literal('#variable_conflict use_column\nbegin\n'
    ~ dbt_anchor.postgres_without_database(body) ~ ';\nend') }};
grant execute on function {{ signature }} to public
{%- endmacro %}


{# A function's text is read at each call, and a restore may have renamed the database. #}
{% macro postgres_without_database(sql) %}
    {{ return(modules.re.sub(modules.re.escape(dbt_anchor.quoted(target.database)) ~ '\\.(?="[^"]+"\\.")', '', sql)) }}
{% endmacro %}


{% macro postgres_function_prefix(view_name) %}
    {{ return('view_' ~ local_md5(view_name)[:12] ~ '_') }}
{% endmacro %}


{% macro postgres__unused_parts_sweep(view_name) -%}
do $sweep$ declare name text; begin
    for name in
        select pg_proc.oid::regprocedure from pg_proc join pg_namespace on pg_namespace.oid = pronamespace
        where nspname = {{ dbt_anchor.text_literal(dbt_anchor.postgres_private_schema(dbt_anchor.log_relation())) }}
            and starts_with(proname, '{{ dbt_anchor.postgres_function_prefix(view_name) }}')
            and not exists (select from pg_depend where refobjid = pg_proc.oid)
    loop
        execute 'drop function ' || name;
    end loop;
end $sweep$
{%- endmacro %}
