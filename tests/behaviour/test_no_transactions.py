"""DuckDB, told that it has no transactions, temporary tables or table functions, and killed between its writes."""

ENGINE = """
    {% macro duckdb__engine() %}
        {{ return(dict(dbt_anchor.duckdb__engine(),
            has_transactions=false, has_transactional_ddl=false, has_temporary_tables=false, has_table_functions=false,
            replace_rows='merge into {0} using ({2}) as _new on false when not matched by source then delete '
                ~ 'when not matched then insert ({1}) values ({3})')) }}
    {% endmacro %}

    {% macro duckdb__send(statement, fetch) %}
        {% set result = dbt_anchor.default__send(statement, fetch) %}
        {% do adapter.commit() %}
        {{ return(result) }}
    {% endmacro %}

    {% macro duckdb__commit_session() %}{% endmacro %}

    {% macro duckdb__write_atomically(statements, log_relation, name, revision, state) %}
        {% if statements and modules.re.search(var('killed', '^$'), name) %}
            {% do dbt_anchor.run_all(statements[:1]) %}
            {% do exceptions.raise_compiler_error('killed after one write') %}
        {% endif %}
        {{ return(dbt_anchor.default__write_atomically(statements, log_relation, name, revision, state)) }}
    {% endmacro %}
"""
DISPATCH = "dispatch: [{macro_namespace: dbt_anchor, search_order: [project, dbt_anchor]}]\n"


def test_a_build_that_is_killed_after_a_tables_write_is_finished_by_the_next(duck):
    settings = duck.folder / "dbt_project.yml"
    settings.write_text(settings.read_text() + DISPATCH)
    duck.write("macros/no_transactions.sql", ENGINE)
    duck.source("clients", "id integer, name text, city text", [(1, "Ann", "Oslo"), (2, "Bob", "Riga")])
    duck.source("events", "id integer, since date, tier text", [(1, "2026-03-01", "tin")])
    duck.sheet(
        sources="source,table,kind,key,valid_from\nsrc,clients,current,id,\nsrc,events,changes,id,since",
        anchors='name,key_type,feed\nclient,integer,clients\nmember,integer,"events, clients"',
        attributes="anchor,name,type,historized\nclient,name,text,no\nclient,city,text,yes\nmember,tier,text,yes",
        marts="name,anchor,history,source\ndim_client,client,period,\nclient_copy,,,ref('client_now')",
        mappings="mart,column,value\ndim_client,city,[city]",
    )
    duck.dbt("run", at="2026-03-01")
    duck.fill("clients", [(1, "Anne", "Bern"), (3, "Cy", "Rome")])
    duck.fill("events", [(1, "2026-03-02", "gold")])
    duck.dbt("run", at="2026-03-02", killed="jrn_", fails="killed")
    cities = [
        (1, "Oslo", "2026-03-01", "2026-03-02"),
        (1, "Bern", "2026-03-02", None),
        (2, "Riga", "2026-03-01", "2026-03-02"),
        (3, "Rome", "2026-03-02", None),
    ]
    # The one write was the whole batch.
    duck.expect("marts.client_history", "client_bk city valid_from valid_to", *cities)
    for killed in ("_his$", "_wide_|dim_|_copy"):
        duck.dbt("run", at="2026-03-03", killed=killed, fails="killed")
    duck.dbt("run", at="2026-03-04")

    duck.expect("jrn_src__clients", "_batch", *[[1]] * 2, *[[2]] * 3)
    for table in ("cl_cit_client_city_his", "marts.dim_client"):
        duck.expect(table, "@client_id city valid_from valid_to", *cities)
    duck.expect("marts.client_copy", "client_bk name", (1, "Anne"), (3, "Cy"))
    duck.expect("marts.member_now", "member_bk tier", (1, "gold"), (3, None))
