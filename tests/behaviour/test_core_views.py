"""Core tables as views: the same rows as the tables, through every change of the sheet and every command."""

import json

from tests.harness.marks import BIGQUERY, everywhere, on, slow

CLIENTS = "id integer, name text, age integer, team integer"
ANCHORS = "name,key_type,feed,materialized\nclient,integer,{},{}\nteam,integer,teams,"
SHEET = {
    "sources": "source,table,kind,key\nsrc,clients,current,id\nsrc,teams,current,id",
    "attributes": "anchor,name,type,historized\nclient,name,text,no\nclient,age,integer,yes\nteam,name,text,yes",
    "ties": "anchor1,anchor2,cardinality,historized,value\nclient,team,many-to-one,yes,team",
    "marts": "name,anchor,history\ndim_client,client,none",
    "mappings": "mart,column,value\ndim_client,name,[name]\ndim_client,age,[age]\ndim_client,team,[team.name]",
}
OF_CLIENT = {"cl_client", "life_client", "cl_nam_client_name", "cl_age_client_age_his", "cl_te_client_team_his"}
TWO_FEEDS = SHEET["sources"] + "\nsrc,others,current,id"


def start(warehouse, materialized="view", feeds="clients", **tabs):
    warehouse.source("clients", CLIENTS, [(1, "Ann", 30, 7), (2, "Bob", 40, 8)])
    warehouse.source("teams", "id integer, name text", [(7, "red"), (8, "blue")])
    warehouse.sheet(**SHEET | {"anchors": ANCHORS.format(feeds, materialized)} | tabs)
    return warehouse.build("2026-03-01")


def views(warehouse):
    """The core tables that are views."""
    listed = "select table_name from information_schema.tables where table_schema = 'intermediate' and table_type = "
    return {name for (name,) in warehouse.query(listed + "'VIEW'")}


@everywhere
def test_a_switch_either_way_keeps_every_row_and_the_users_views(warehouse):
    start(warehouse, "table")
    warehouse.query("create view marts.mine as select name from intermediate.cl_nam_client_name")
    warehouse.fill("clients", [(1, "Anna", 31, 8), (3, "Cy", 50, 7)])
    warehouse.build("2026-03-02")
    before = warehouse.snapshot()
    for materialized in ("view", "table"):
        warehouse.sheet(anchors=ANCHORS.format("clients", materialized))
        plan, _ = warehouse.planned_build("2026-03-02")
        switched = {item["model"] for item in plan["decisions"] if item["reason"] == f"it becomes a {materialized}"}
        assert switched == OF_CLIENT
        assert warehouse.snapshot() == before
        warehouse.expect("marts.mine", "name", ["Anna"], ["Bob"], ["Cy"])
        warehouse.expect("marts.dim_client", "name age team", ("Anna", 31, "blue"), ("Cy", 50, "red"))


@on("duckdb", slow("postgres"), BIGQUERY)
def test_a_mart_on_views_takes_only_the_keys_that_changed(warehouse):
    start(warehouse)
    warehouse.fill("teams", [(7, "red"), (8, "green")])
    results = warehouse.build("2026-03-02")
    assert {results[name].message for name in OF_CLIENT} == {"idle"}
    assert results["dim_client"].adapter_response["code"] == "LOAD"
    warehouse.fill("clients", [(1, "Ann", 31, 7), (2, "Bob", 40, 8)])
    results = warehouse.build("2026-03-03")
    assert results["cl_age_client_age_his"].message == "up to date"
    assert results["dim_client"].adapter_response["code"] == "LOAD"
    warehouse.expect("marts.dim_client", "name age team", ("Ann", 31, "red"), ("Bob", 40, "green"))


def test_the_var_is_the_default_and_the_sheet_overrules_it(duck):
    duck.materialize("view")
    start(duck, "table")
    assert views(duck) == {"life_team", "te_nam_team_name_his"}  # a tie names te_team, so it stays a table
    duck.sheet(anchors=ANCHORS.format("clients", ""))
    duck.build("2026-03-02")
    assert views(duck) > OF_CLIENT
    duck.build(
        "2026-03-02", anchor_materialized="veiw", fails='The var anchor_materialized is "veiw". Write table or view.'
    )


@on("duckdb", slow("postgres"))
def test_an_anchor_keeps_the_keys_of_a_feed_that_has_left(warehouse):
    warehouse.source("others", "id integer", [(9,)])
    start(warehouse, feeds='"clients, others"', sources=TWO_FEEDS)
    assert views(warehouse) == OF_CLIENT
    warehouse.sheet(anchors=ANCHORS.format("clients", "view"), sources=SHEET["sources"])
    warehouse.planned_build("2026-03-02")
    warehouse.command("prune others --yes")
    warehouse.engine.lose_state()
    warehouse.build("2026-03-03")
    warehouse.expect("cl_client", "client_bk is_inferred", (1, False), (2, False), (9, True))
    assert views(warehouse) == OF_CLIENT - {"cl_client"}
    assert warehouse.build("2026-03-04")["cl_client"].message == "idle"


@on(slow("duckdb"), "postgres")
def test_views_follow_a_wider_type_a_rename_and_a_reset(warehouse):
    attributes = (
        "anchor,name,type,historized,feed,priority,value,renamed_from\nteam,name,text,yes,,,,\n"
        "client,age,{0},yes,clients,1,,\nclient,age,{0},yes,others,2,,\nclient,{1},text,no,,,name,{2}"
    )
    warehouse.source("others", "id integer, age integer", [(1, 99), (3, 50)])
    start(warehouse, sources=TWO_FEEDS, attributes=attributes.format("integer", "name", ""))
    warehouse.query("create view marts.mine as select client_id, age from intermediate.cl_age_client_age_his")
    mappings = SHEET["mappings"].replace("[name]", "[label]")
    warehouse.sheet(attributes=attributes.format("text", "label", "name"), mappings=mappings)
    warehouse.build("2026-03-02")
    warehouse.expect("marts.mine", "@client_id age", (1, "30"), (2, "40"), (3, "50"))
    for name, column in (("cl_lab_client_label", "label"), ("cl_nam_client_name", "name")):
        warehouse.expect(name, column, ["Ann"], ["Bob"])

    warehouse.fill("clients", [(4, "Di", 20, 7)])
    warehouse.build("2026-03-03", reset=["clients"])
    warehouse.expect("cl_client", "client_bk", [1], [3], [4])
    warehouse.expect("marts.dim_client", "name age team", ("Di", "20", "red"))
    assert "cl_nam_client_name" in warehouse.command("prune --yes")
    assert views(warehouse) == OF_CLIENT - {"cl_nam_client_name"} | {"cl_lab_client_label"}


@on("duckdb", slow("postgres"))
def test_the_commands_work_on_views(warehouse):
    start(warehouse)
    warehouse.fill("clients", [(1, "Ann", 31, 7), (2, "Bob", 40, 9)])
    warehouse.build("2026-03-02", "--select", "+jrn_src__clients")
    warehouse.dbt("test")  # though the tie shows a team that te_team has yet to read
    behind = json.loads(warehouse.command("status --json", exits=None))["behind"]
    assert "cl_age_client_age_his" in {item["table"] for item in behind}
    warehouse.build("2026-03-02")
    for command, age in (("undo", 30), ("redo", 31)):
        warehouse.command(f"{command} clients --since 2026-03-02 --yes")
        warehouse.build("2026-03-03", "--exclude", "jrn_src__clients")
        warehouse.expect("marts.dim_client", "name age", ("Ann", age), ("Bob", 40))

    warehouse.query("delete from intermediate._state where name like '%.cl_%'")
    warehouse.command("erase client 1 --yes")
    warehouse.expect("cl_nam_client_name", "name", ["Bob"])
    warehouse.expect("marts.dim_client", "name age", (None, None), ("Bob", 40))
    warehouse.build("2026-03-04")
    warehouse.dbt("test")
    assert views(warehouse) == OF_CLIENT


@on(slow("postgres"))
def test_a_clone_of_views_reads_the_developers_own_journals(warehouse):
    start(warehouse)
    state = warehouse.saved_state()
    warehouse.use_profile(warehouse.engine.profile | {"schema": "mine"})
    for day, age in ((2, 31), (3, 32)):
        warehouse.dbt("clone", *state, "--full-refresh")
        warehouse.fill("clients", [(1, "Ann", age, 7), (2, "Bob", 40, 8)])
        warehouse.build(f"2026-03-0{day}")
        warehouse.expect("mine_intermediate.cl_age_client_age_his", "age", [30], [age], [40])
    warehouse.expect("cl_age_client_age_his", "age", [30], [40])


def test_one_key_is_found_by_index_and_a_switch_keeps_the_grants(pg):
    pg.source("others", "id integer, age integer", [(1, 99)])
    ages = (
        "anchor,name,type,historized,feed,priority\nclient,age,integer,yes,clients,1\nclient,age,integer,yes,others,2"
    )
    start(pg, "table", sources=TWO_FEEDS, attributes=ages + "\nclient,name,text,no,,\nteam,name,text,yes,,")
    pg.query("grant select on intermediate.cl_nam_client_name to public")
    pg.query("insert into src.clients select n, 'x', n, 7 from generate_series(3, 5000) as n")
    pg.query("insert into src.others select n, n from generate_series(3, 5000) as n")
    for materialized in ("view", "table", "view"):
        pg.sheet(anchors=ANCHORS.format("clients", materialized))
        pg.build("2026-03-02", "--select", "+cl_client", *OF_CLIENT, "te_team")
        assert pg.query("select has_table_privilege('public', 'intermediate.cl_nam_client_name', 'select')") == [
            (True,)
        ]
    [(key,)] = pg.query("select client_id from intermediate.cl_client where client_bk = 7")
    for lookup in ["cl_client where client_bk = 7", *(f"{name} where client_id = '{key}'" for name in OF_CLIENT)]:
        assert "Seq Scan" not in str(pg.query(f"explain select * from intermediate.{lookup}"))
