"""What the docs site says, without a browser. The example's own SQL is run in test_example."""

import html

from tests.harness.site import run_snippets
from tests.harness.warehouse import same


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
        marts="name,anchor,history,since,alias\nspans,user,period,,User Spans\ndays,user,daily,2026-02-27,\nweeks,user,weekly,2026-02-27,\ntable,user,,,",
        mappings='mart,column,value\n"spans, days, weeks, table",boss,[order.bk]',
    )
    warehouse.build("2026-02-01")
    warehouse.fill("members", [(1, "a")])
    warehouse.build("2026-03-02")
    answers = run_snippets(warehouse)
    assert [sql for sql, rows in answers.items() if not rows] == []
    [past] = [sql for sql in answers if "as pairs" in sql and "_as_of" in sql]
    assert answers[past] == [(1, "a")]
    same(warehouse.engine.run(past.replace("current_timestamp", "'2026-03-01 00:00:00+00'")), [(1, "a"), (2, "a")])

    ours = [macro for macro in warehouse.manifest.macros.values() if macro.package_name in ("dbt_anchor", "project")]
    shown = [macro for macro in ours if macro.docs.show]
    assert {"as_of", "changes", "mart"} < {macro.name for macro in shown}
    assert [macro.name for macro in shown if not macro.description] == []
    assert len(shown) < 40


def test_a_page_tells_names_freshness_and_only_the_past_that_is_kept(warehouse):
    warehouse.source("items", "id integer, code text, title text, shelf integer", [(1, "p", "pen", 7)])
    warehouse.source("shelves", "id integer, name text", [(7, "top")])
    warehouse.write("models/marts/mine.sql", "{{ config(alias='own') }} select {{ var('sql', 1) }} as one")
    count = "select cast('{end_date}' as date) as date, count(*) as value from {{ ref('priced') }}"
    tabs = {
        "sources": "source,table,kind,key\nsrc,items,current,id\nsrc,shelves,current,id",
        "anchors": "name,key_type,feed\nitem,integer,items\nshelf,integer,shelves",
        "attributes": "anchor,name,type,historized\nitem,code,text,no\nitem,title,text,yes\nshelf,name,text,no",
        "ties": "anchor1,anchor2,cardinality,historized,value\nitem,shelf,many-to-one,no,shelf",
        "marts": "name,anchor,history,where\npriced,item,period,[title] <> '[none]'",
        "mappings": "mart,column,value\npriced,place,upper([shelf.name])",
        "kpis": f'metric_name_en,owner,start_date,cron,sql_query\nstock,me,2026-01-01,@daily,"{count}"',
    }
    warehouse.sheet(**tabs)
    warehouse.build()
    answers = run_snippets(warehouse)
    assert [sql for sql, rows in answers.items() if not rows] == []
    assert [rows for sql, rows in answers.items() if "left join" in sql] == [[(1, "pen", 7, "top")]]
    pages = {node.name: node for node in warehouse.manifest.nodes.values()}
    assert "No column keeps its past" in pages["shelf_now"].description
    assert "To join at a past time" not in pages["item_now"].description
    assert "A snapshot" in pages["kpi_stock"].description
    assert "title <> '[none]'" in html.unescape(pages["priced"].description)
    assert pages["priced"].columns["place"].description == "Computed as upper(shelf.name)"
    [loads] = [rows for sql, rows in answers.items() if "'kpi_stock'" in sql]
    assert [row[0] for row in loads[2:]] == ["priced", "kpi_stock"]

    warehouse.sheet(marts=tabs["marts"] + "\nlater,shelf,,")
    warehouse.build(None, "--select", "mine", sql="no_such", fails="no_such")
    rows = warehouse.query("select name, kind, refreshed_at is not null, failed_at is not null from marts._freshness")
    loaded = [("src.items", "feed"), ("src.shelves", "feed"), ("priced", "mart"), ("kpi_stock", "kpi")]
    others = [("mine", "mart", True, True), ("later", "mart", False, False)]
    same(rows, [*((*row, True, False) for row in loaded), *others])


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
