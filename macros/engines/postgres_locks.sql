{# A reader locks a view and then its tables, so DDL that holds a table and waits for a view would deadlock with it.
   Before any DDL, this takes the views that read the relation and then the relation, in the readers' order. A
   transaction may read them in any order, though. So only the first lock is waited for at length: if another is
   busy, all are let go, and that one comes first in the next try. #}
{% macro postgres_lock_with_readers(relation, root=none) %}
    {% set block %}
declare
    root constant oid := {{ root or dbt_anchor.postgres_oid(relation) }};
    usual_timeout constant text := current_setting('lock_timeout');
    patience integer := 50;
    busy text;
    held record;
    is_first boolean;
begin
    loop
        begin
            is_first := true;
            for held in
                {{ dbt_anchor.postgres_readers() | indent(12) }}
                select oid::regclass::text as name, relowner::regrole as owner
                from readers join pg_class using (oid)
                where pg_has_role(relowner, 'usage')
                order by oid::regclass::text is distinct from busy, depth desc, oid
            loop
                busy := held.name;
                {#- This changes nothing. `lock` on a view would take every table that it reads. #}
                execute format('alter table %s owner to %s', held.name, held.owner);
                perform set_config('lock_timeout', patience::text, true);
                is_first := false;
            end loop;
            exit;
        exception
            when deadlock_detected then null;
            when lock_not_available then if is_first then raise; end if;
            when undefined_table then if to_regclass(busy) is not null then raise; end if;
        end;
        patience := least(patience * 2, 600000);
    end loop;
    perform set_config('lock_timeout', usual_timeout, true);
end
    {% endset %}
    {% do dbt_anchor.run_sql(dbt_anchor.postgres_do(block)) %}
{% endmacro %}


{# `readers` has the object `root` and the views that read it, each with the length of its longest way there. #}
{% macro postgres_readers() -%}
    with recursive ways (oid, depth) as (
        select root, 0
        union
        select ev_class, depth + 1
        from ways
        join pg_depend on refobjid = ways.oid and classid = 'pg_rewrite'::regclass
        join pg_rewrite on pg_rewrite.oid = objid and ev_class <> ways.oid and ev_type = '1'
    ),
    readers as (select oid, max(depth) as depth from ways group by oid)
{%- endmacro %}


{# The quotes are of the block's own making, so that no text of a user's can end them. #}
{% macro postgres_do(block) %}
    {% set quotes = '$block_' ~ local_md5(block)[:8] ~ '$' %}
    {{ return('do ' ~ quotes ~ '\n' ~ block | trim ~ ' ' ~ quotes) }}
{% endmacro %}


{% macro postgres__run_ddl(ddl) %}
    {% set load = dbt_anchor.this_load() %}
    {% if load %}
        {% do dbt_anchor.postgres_lock_with_readers(load.spec.relation) %}
    {% endif %}
    {% do dbt_anchor.run_sql(ddl) %}
{% endmacro %}
