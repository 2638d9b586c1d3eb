"""What the docs site says, without a browser. The example's own SQL is run in test_example."""

from tests.harness.site import run_snippets


def test_every_snippet_runs_whatever_things_are_called(warehouse):
    warehouse.source(
        "users", "id integer, boss integer, since timestamptz", [(1, 2, "2026-01-01"), (2, 2, "2026-01-01")]
    )
    warehouse.source("members", "id integer, code text", [(1, "a"), (2, "a")])
    warehouse.sheet(
        sources='source,table,kind,key,valid_from\nsrc,users,history,id,since\nsrc,members,current,"id, code",',
        anchors="name,key_type,feed\nuser,integer,users\ngroup,text,",
        attributes="anchor,name,type,historized,value\nuser,select,order,yes,boss",
        knots="name,type,value,description\norder,integer,2,{{ two }} | <b>",
        ties="""
            anchor1,anchor2,role2,cardinality,historized,feed,value
            user,user,order,many-to-one,yes,,boss
            user,group,,many-to-many,yes,members,
            """,
        marts="name,anchor,history,since,alias\nspans,user,period,,User Spans\ndays,user,daily,2026-02-27,\ntable,user,,,",
        mappings='mart,column,value\n"spans, days, table",boss,[order.bk]',
    )
    warehouse.build("2026-02-01")
    warehouse.fill("members", [(1, "a")])
    warehouse.build("2026-03-02")
    answers = run_snippets(warehouse)
    assert [sql for sql, rows in answers.items() if not rows] == []
    pairs = {"current_timestamp" in sql: sorted(rows) for sql, rows in answers.items() if "as pairs" in sql}
    assert pairs == {True: [(1, "a")], False: [(1, "a"), (2, "a")]}

    ours = [macro for macro in warehouse.manifest.macros.values() if macro.package_name in ("dbt_anchor", "project")]
    shown = [macro for macro in ours if macro.docs.show]
    assert {"as_of", "changes", "mart"} < {macro.name for macro in shown}
    assert [macro.name for macro in shown if not macro.description] == []
    assert len(shown) < 30


def test_pages_and_freshness_follow_a_projects_own_schema_names(duck):
    for path in (duck.folder / "macros").glob("schema_names.*"):
        path.unlink()
    duck.source("items", "id integer", [(1,)])
    duck.sheet(
        sources="source,table,kind,key,stale_after\nsrc,items,current,id,1 day",
        anchors="name,key_type,feed\nitem,integer,items",
    )
    duck.build()
    assert "from main_marts.item_now" in duck.manifest.nodes["model.project.item_now"].description
    assert duck.dbt("source", "freshness")["src__items"].status == "pass"
