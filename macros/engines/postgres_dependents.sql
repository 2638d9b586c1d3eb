{# PostgreSQL won't change a column that a view reads. Where it objects, the views are set aside and
   put back with their owners, grants, options and comments, all in the model's transaction. A view
   that reads a column that has gone can't come back, and is reported. `kind` is what the DDL makes:
   anything but a 'table', which is altered in place, is itself dropped first and gets its grants back. #}
{% macro postgres__redefine(relation, ddl, kind='table', parameter_count=0) %}
    {% set name = relation.include(database=false) | string %}
    {% set root = dbt_anchor.postgres_oid(relation) %}
    {% if kind == 'function' %}
        {% set parameters = (['timestamptz'] * parameter_count) | join(', ') %}
        {% set root = 'to_regprocedure(' ~ dbt_anchor.text_literal(name ~ '(' ~ parameters ~ ')') ~ ')' %}
    {% endif %}
    {% set load = dbt_anchor.this_load() %}
    {% if load and load.spec.relation.is_table and load.spec.relation != relation %}
        {# A load fits the views of its table to columns that it is about to change. #}
        {% do dbt_anchor.postgres_lock_with_readers(load.spec.relation) %}
    {% endif %}
    {% do dbt_anchor.postgres_lock_with_readers(relation, root) %}
    {% set block %}
declare
    ddl text := {{ dbt_anchor.text_literal('\n' ~ ddl ~ '\n') }};
    root constant oid := {{ root }};
    objects jsonb;
    object jsonb;
    step text;
begin
    {%- if kind == 'view' %}
    {#- Replacing a view clears its options, such as security_barrier. #}
    ddl := concat(ddl, (
        select format('; alter view %s set (%s)', oid::regclass, array_to_string(reloptions, ', '))
        from pg_class where oid = root and relkind = 'v' and reloptions is not null));
    {%- endif %}
    begin
        execute ddl;
        return;
    exception when feature_not_supported or dependent_objects_still_exist or invalid_table_definition
        or invalid_function_definition or wrong_object_type or duplicate_table then
        if root is null then raise; end if;
    end;
    {{ dbt_anchor.postgres_dependents(include_root=kind != 'table') }}
    for object in select value from jsonb_array_elements(objects) with ordinality order by ordinality desc loop
        execute format('drop %s %s', object ->> 'kind', object ->> 'name');
    end loop;
    execute ddl;
    for object in select jsonb_array_elements(objects) loop
        begin
            execute coalesce(object ->> 'create', '');
        exception when undefined_column or undefined_table then
            perform set_config('dbt_anchor.lost',
                concat(current_setting('dbt_anchor.lost', true), ' ', object ->> 'name'), true);
            continue;
        end;
        {#- Default privileges must not give the new object what the old one had been denied. #}
        for step in
            select distinct format('revoke all on %s from %s', object ->> 'name', {{ dbt_anchor.postgres_grantee() }})
            from pg_class, aclexplode(relacl)
            where object ->> 'kind' <> 'function' and oid = to_regclass(split_part(object ->> 'name', '(timestamp', 1))
                and grantee <> relowner
        loop
            execute step;
        end loop;
        for step in select jsonb_array_elements_text(object -> 'restore') loop
            begin
                execute step;
            exception when undefined_column then null;
            end;
        end loop;
        if (object ->> 'is_filled')::boolean then
            perform set_config('dbt_anchor.unfilled',
                array_append({{ dbt_anchor.postgres_unfilled() }}, object ->> 'name')::text, true);
        end if;
    end loop;
end
    {% endset %}
    {% set outcome = "select current_setting('dbt_anchor.lost', true), current_setting('dbt_anchor.unfilled', true), "
        ~ "set_config('dbt_anchor.lost', '', true)" %}
    {% set lost, unfilled, _ = dbt_anchor.fetch_rows(dbt_anchor.postgres_do(block) ~ ';\n' ~ outcome)[0] %}
    {% if lost %}
        {% do exceptions.warn('These views read a column that ' ~ name ~ ' no longer has, and were dropped:' ~ lost) %}
    {% endif %}
    {% if unfilled %}
        {% do dbt_anchor.run_memory().update({'has_unfilled_views': true}) %}
    {% endif %}
{% endmacro %}


{# The materialized views that this transaction has made again, and must fill once its tables have their rows. #}
{% macro postgres_unfilled() -%}
    nullif(current_setting('dbt_anchor.unfilled', true), '')::text[]
{%- endmacro %}


{# A user's query that fails must not hold up a load. Views were made after those they read, so ids give the order. #}
{% macro postgres_refill() %}
    {% if not dbt_anchor.run_memory().has_unfilled_views %}
        {{ return(none) }}
    {% endif %}
    {% set block %}
declare
    view regclass;
begin
    for view in
        select oid from pg_class
        where oid in (select to_regclass(unnest({{ dbt_anchor.postgres_unfilled() }}))) and relkind = 'm' order by oid
    loop
        begin
            execute format('refresh materialized view %s', view);
        exception when others then
            perform set_config('dbt_anchor.lost', concat(current_setting('dbt_anchor.lost', true), ' ', view), true);
        end;
    end loop;
end
    {% endset %}
    {% set failed = dbt_anchor.fetch_value(
        dbt_anchor.postgres_do(block) ~ ";\nselect current_setting('dbt_anchor.lost', true)") %}
    {% if failed %}
        {% do exceptions.warn('These materialized views were made again and could not be filled. '
            ~ 'Refresh each to see why:' ~ failed) %}
    {% endif %}
{% endmacro %}


{% macro postgres_grantee() -%}
    case when grantee = 0 then 'public' else grantee::regrole::text end
{%- endmacro %}


{# Fills `objects` with what depends on `root`, parents first, and the statements that remake each. #}
{% macro postgres_dependents(include_root) -%}
    {{ dbt_anchor.postgres_readers() }},
    {#- A view's definition names a function's columns by position, and they may move. #}
    positions as (
        select coalesce('(' || string_agg(quote_ident(name), ', ' order by place) || ')', '') as aliases
        from pg_proc, unnest(proargnames[pronargs + 1:]) with ordinality as columns (name, place)
        where pg_proc.oid = root
    ),
    described as (
        select oid, depth, relowner as owner, relacl as acl, reloptions, oid::regclass::text as name,
            relkind = 'm' and (relispopulated or oid::regclass::text = any ({{ dbt_anchor.postgres_unfilled() }}))
                as is_filled,
            case relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end as kind
        from readers
        join pg_class using (oid)
        union all
        select oid, 0, proowner, proacl, null, oid::regprocedure::text, false, 'function'
        from pg_proc where oid = root
    )
    select coalesce(jsonb_agg(jsonb_build_object(
        'kind', kind,
        'name', name,
        'is_filled', is_filled and depth > 0,
        'create', case when depth > 0 then format('create %s %s %s as %s %s',
            kind, name, 'with (' || array_to_string(reloptions, ', ') || ')',
            rtrim(replace(pg_get_viewdef(oid), (select aliases from positions), ''), ';'),
            case kind when 'materialized view' then 'with no data' end) end,
        'restore', array(
            select format('alter %s %s owner to %s',
                case kind when 'function' then kind else 'table' end, name, owner::regrole)
            union all
            select format('revoke all on function %s from public', name) where kind = 'function' and acl is not null
            union all
            select format('grant %s %s on %s %s to %s %s', privilege_type, '(' || quote_ident(attname) || ')',
                case kind when 'function' then kind end, name, {{ dbt_anchor.postgres_grantee() }},
                case when is_grantable then 'with grant option' end)
            from (select null, acl union all select attname::text, attacl from pg_attribute where attrelid = oid)
                as granted (attname, items), aclexplode(items)
            union all
            select format('comment on %s is %L',
                coalesce('column ' || name || '.' || quote_ident(attname), kind || ' ' || name), description)
            from pg_description left join pg_attribute on attrelid = objoid and attnum = objsubid
            where objoid = oid and depth > 0
            union all
            select pg_get_indexdef(indexrelid) from pg_index where indrelid = described.oid and depth > 0
            union all
            select pg_get_triggerdef(pg_trigger.oid) from pg_trigger where tgrelid = described.oid and depth > 0
        )
    ) order by depth), '[]')
    into objects
    from described
    where depth >= {{ 0 if include_root else 1 }};
{%- endmacro %}
