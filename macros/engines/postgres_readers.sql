{# PostgreSQL: the readers' grants. An object is written as in a `grant`, such as `table "marts"."dim_item"`. #}

{# The relation itself comes last. `_as_known` is left out, as it needs the journals. #}
{% macro postgres__readable_objects(relation) %}
    {% set schema, view = dbt_anchor.postgres_schema(relation), dbt_anchor.state_of(relation).perspective %}
    {% set objects = ['schema ' ~ schema] %}
    {% if view and view.kind == 'history' %}
        {% do objects.append('function ' ~ schema ~ '.' ~ dbt_anchor.quoted(view.function) ~ '(timestamptz)') %}
    {% endif %}
    {{ return(objects + ['table ' ~ schema ~ '.' ~ dbt_anchor.quoted(relation.identifier)]) }}
{% endmacro %}


{# Why each role that can't be granted to can't. #}
{% macro postgres__role_faults(roles) %}
    {% set known = dbt_anchor.fetch_rows("select rolname::text from pg_roles union all select 'public'") %}
    {% set faults = {} %}
    {% for role in roles | reject('in', known | map('first') | list) %}
        {% do faults.update({role: 'The tab readers names the role ' ~ role ~ ', which this server lacks. Create it, '
            ~ 'or write it as pg_roles does. The other readers have their grants.'}) %}
    {% endfor %}
    {{ return(faults) }}
{% endmacro %}


{# For each of the objects that exists, the roles to which it is granted by name. #}
{% macro postgres__holders(objects) %}
    {% set query %}
        select object, case when grantee = 0 then 'public' else pg_get_userbyid(grantee)::text end
        from jsonb_array_elements_text({{ dbt_anchor.text_literal(tojson(objects)) }}) as object,
            split_part(object, ' ', 1) as kind, substr(object, length(kind) + 2) as name
        cross join lateral (
            select coalesce(nspacl, acldefault('n', nspowner)) from pg_namespace
            where oid = case when kind = 'schema' then to_regnamespace(name) end
            union all
            select coalesce(relacl, acldefault('r', relowner)) from pg_class
            where oid = case when kind = 'table' then to_regclass(name) end
            union all
            select coalesce(proacl, acldefault('f', proowner)) from pg_proc
            where oid = case when kind = 'function' then to_regprocedure(name) end
        ) as found (acl)
        left join lateral aclexplode(acl) on privilege_type in ('USAGE', 'SELECT', 'EXECUTE')
    {% endset %}
    {% set holders = {} %}
    {% for object, role in dbt_anchor.fetch_rows(query) %}
        {% do holders.setdefault(object, []).append(role) %}
    {% endfor %}
    {{ return(holders) }}
{% endmacro %}


{# A role that may use a schema and doesn't own it gets only a warning from `grant`, which dbt doesn't show. #}
{% macro postgres__change_grant(verb, object, roles) %}
    {% set kind = object.split() | first %}
    {% set privilege = {'schema': 'usage', 'table': 'select', 'function': 'execute'}[kind] %}
    {% do dbt_anchor.run_sql('{} {} on {} {} {}'.format(
        verb, privilege, object, 'to' if verb == 'grant' else 'from', dbt_anchor.quoted_all(roles) | join(', '))) %}
    {% if kind == 'schema' and verb == 'grant' %}
        {% if roles | reject('in', dbt_anchor.postgres__holders([object])[object]) | list %}
            {% do dbt_anchor.refuse("The loading role can't grant the " ~ object ~ ' to the readers. '
                ~ 'Make it the owner: `alter ' ~ object ~ ' owner to <role>`.') %}
        {% endif %}
    {% endif %}
{% endmacro %}
