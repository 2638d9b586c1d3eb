{# PostgreSQL: grants and row policies. #}

{# dbt's own macro can't revoke from `public`. What the readers were granted is left to the end of the run. #}
{% macro postgres__set_grants(relation, wanted) %}
    {% set query %}
        select lower(privilege_type), {{ dbt_anchor.postgres_grantee() }},
            case when grantee = 0 then 'public' else pg_get_userbyid(grantee)::text end
        from pg_class, aclexplode(relacl)
        where oid = {{ dbt_anchor.postgres_oid(relation) }} and grantor = relowner and grantee <> relowner
    {% endset %}
    {% set held, statements = {}, [] %}
    {% set granted = dbt_anchor.state_of(dbt_anchor.readers_relation()).granted or {} %}
    {% set readers = granted.get(dbt_anchor.postgres__readable_objects(relation) | last, []) %}
    {% for privilege, role, name in dbt_anchor.fetch_rows(query) if privilege != 'select' or name not in readers %}
        {% do held.setdefault(privilege, []).append(role) %}
    {% endfor %}
    {% for privilege, roles in diff_of_two_dicts(held, wanted).items() %}
        {% do statements.append('revoke {} on {} from {} cascade'.format(privilege, relation, roles | join(', '))) %}
    {% endfor %}
    {% for privilege, roles in diff_of_two_dicts(wanted, held).items() if roles %}
        {% do statements.append('grant {} on {} to {}'.format(privilege, relation, roles | join(', '))) %}
    {% endfor %}
    {% if statements %}
        {% do dbt_anchor.run_sql(statements | join(';\n')) %}
    {% endif %}
{% endmacro %}


{% macro postgres__tables_with_policies() %}
    {{ return(dbt_anchor.fetch_rows("select nspname || '.' || relname from pg_class"
        ~ ' join pg_namespace on pg_namespace.oid = relnamespace where relrowsecurity') | map('first') | list) }}
{% endmacro %}


{# A view reads with its owner's rights unless it is a `security_invoker`. Only the tables that it names itself count,
   which is why this can't be left to the setting `row_security`. #}
{% macro postgres__thinned_tables(view) %}
    {% set query %}
        with reads as (
            select distinct refobjid, case when exists (
                    select from pg_options_to_table(reloptions)
                    where option_name = 'security_invoker' and option_value ~* '^(t|y|on|1)'
                ) then current_user else pg_get_userbyid(relowner) end as rolname
            from pg_class
            join pg_rewrite on ev_class = pg_class.oid
            join pg_depend on objid = pg_rewrite.oid and classid = 'pg_rewrite'::regclass
            where pg_class.oid = {{ dbt_anchor.postgres_oid(view) }} and refclassid = 'pg_class'::regclass
        )
        select relnamespace::regnamespace || '.' || quote_ident(relname), quote_ident(rolname)
        from reads
        join pg_class on pg_class.oid = refobjid
        join pg_roles using (rolname)
        cross join lateral (
            select bool_or(polpermissive and is_always) and bool_and(polpermissive or is_always) as shows_all
            from pg_policy, lateral (select pg_get_expr(polqual, polrelid) = 'true' as is_always) as condition
            where polrelid = refobjid and polcmd in ('r', '*') and polqual is not null and exists (
                select from unnest(polroles) as role where role = 0 or pg_has_role(rolname, role, 'usage'))
        ) as policies
        where relrowsecurity and not (rolsuper or rolbypassrls) and shows_all is not true
            and (relforcerowsecurity or not pg_has_role(rolname, relowner, 'usage'))
    {% endset %}
    {{ return(dbt_anchor.fetch_rows(query)) }}
{% endmacro %}
