"""Mistakes and their ways out: status, undo, redo, erase, prune, accept, and a clock that was wrong."""

import datetime as dt
import json

import pytest

from tests.harness.marks import BIGQUERY, TRINO, on, slow

SOURCES = "source,table,kind,key\nsrc,clients,current,id"
ATTRIBUTES = "anchor,name,type,historized,value,renamed_from\n"
CITIES = ("cl_cit_client_city_his", "@client_id city valid_from valid_to")


@pytest.fixture
def clients(warehouse):
    warehouse.source("clients", "id integer, city text, age text", [(1, "Oslo", "30"), (2, "Riga", "40")])
    warehouse.sheet(
        sources=SOURCES,
        anchors="name,key_type,feed\nclient,integer,clients",
        attributes=ATTRIBUTES + "client,city,text,yes,,",
    )
    return warehouse


def places_with(warehouse, text):
    """Every table of ours in which any column has the text."""
    schemas = "('intermediate', 'marts', 'landing')"
    tables = warehouse.query(
        "select table_schema || '.' || table_name from information_schema.tables"
        f" where table_type = 'BASE TABLE' and table_schema in {schemas}"
    )
    found = {name for (name,) in tables if text in str(warehouse.query(f"select * from {name}"))}
    if warehouse.engine.name == "postgres":
        statistics = f"select tablename from pg_stats where schemaname in {schemas} and pg_stats::text like '%{text}%'"
        found |= {"pg_stats" for _ in warehouse.query(statistics)}
    return found


@on("duckdb", slow("postgres"), BIGQUERY, TRINO)
def test_a_bad_load_is_undone_a_table_restored_and_a_key_erased(clients):
    clients.build("2026-03-01")
    clients.query("create table src.backup as select * from intermediate.cl_cit_client_city_his")
    clients.fill("clients", [(1, "wrong", "30"), (3, "Rome", "50")])
    clients.build("2026-03-02")
    bad = clients.rows(*CITIES)

    assert "Go on?" in clients.command("undo clients --since 2026-03-02", exits=1, answer="n\n")
    clients.command("undo clients --since 2026-03-02 --yes")
    clients.fill("clients", [(1, "Oslo", "30"), (2, "Riga", "40")])
    clients.build("2026-03-03")
    clients.expect(*CITIES, (1, "Oslo", "2026-03-01", None), (2, "Riga", "2026-03-01", None))
    clients.expect("cl_client", "client_bk deleted_ts", (1, None), (2, None))

    clients.command("redo clients --since 2026-03-02 --yes")
    clients.fill("clients", [(1, "wrong", "30"), (3, "Rome", "50")])
    clients.query("delete from intermediate.cl_cit_client_city_his where true")
    clients.query("insert into intermediate.cl_cit_client_city_his select * from src.backup")
    clients.build("2026-03-04")
    assert set(clients.rows(*CITIES)) == set(bad)

    clients.command("erase client 1 --yes")
    clients.expect("jrn_src__clients", "_key_1 client__city", (1, None), (1, None), (2, "Riga"), (2, None), (3, "Rome"))
    clients.sheet(attributes=ATTRIBUTES + "client,town,text,no,city,city")
    clients.build("2026-03-05")
    clients.expect("marts.client_now", "client_bk town", (1, None), (3, "Rome"))
    assert "cl_cit_client_city_his" in clients.command("prune --yes")
    assert "nothing to drop" in clients.command("prune --yes")


@on("postgres", slow("duckdb"))
def test_an_erased_value_is_nowhere_and_stays_away(clients):
    marts = "name,anchor,history,source\ndim_client,client,period,\nclient_copy,,,ref('client_now')"
    columns = ATTRIBUTES + "client,age,integer,no,,\nclient,city,text,{},,"
    clients.fill("clients", [(1, "secret 1", "30"), (2, "Riga", "40")])
    clients.sheet(
        attributes=columns.format("no"),
        marts=marts + "\ndim_removed,client,none,",
        mappings='mart,column,value\n"dim_client, dim_removed",city,[city]',
    )
    clients.write("models/marts/mine.sql", "select city from {{ ref('client_now') }}")
    clients.build("2026-03-01")
    clients.sheet(attributes=columns.format("yes"), marts=marts, mappings="mart,column,value\ndim_client,city,[city]")
    clients.build("2026-03-02", reset=["clients"])
    clients.query("create table src.backup as select * from intermediate.jrn_src__clients")
    clients.fill("clients", [(1, "secret 2", "secret 3"), (2, "Riga", "40")])
    clients.build("2026-03-03", fails='src.clients, "age" of the key "1" has the value secret 3')
    assert "intermediate._log" not in places_with(clients, "secret")
    # As the log of format 1 would have it.
    clients.query("insert into intermediate._log (name, exception) values ('old', 'Database Error: secret 4')")
    clients.query("analyze")
    assert len(places_with(clients, "secret")) >= 9

    assert "has no key 7" in clients.command("erase client 1 7 --yes", exits=1)
    assert "marts.mine" in clients.command("erase client 1 --yes").partition("can't reach")[2]
    clients.query("drop table marts.mine")
    clients.write("models/marts/mine.sql", "select 1 as one")
    assert not places_with(clients, "secret")

    clients.query("delete from intermediate.jrn_src__clients")
    clients.query("insert into intermediate.jrn_src__clients select * from src.backup")
    clients.fill("clients", [(1, "secret 5", "31"), (2, "Riga", "40")])
    clients.build("2026-03-04", "--full-refresh")
    assert not places_with(clients, "secret")
    clients.expect("marts.client_now", "client_bk city age", (1, None, None), (2, "Riga", 40))

    renamed = {
        "marts": "name,anchor",
        "mappings": "mart,column,value",
        "anchors": "name,key_type,feed\nbuyer,integer,clients",
    }
    clients.sheet(**renamed, attributes=ATTRIBUTES + "buyer,city,text,yes,,")
    clients.build("2026-03-05")
    assert not places_with(clients, "secret")
    clients.expect("marts.buyer_now", "buyer_bk city", (1, None), (2, "Riga"))
    clients.command("erase buyer 2 --yes")
    assert not places_with(clients, "Riga")


@on("postgres", slow("duckdb"))
def test_status_tells_what_is_wrong_and_prune_drops_only_what_we_left(clients):
    assert "no warehouse yet" in clients.command("status", exits=1)
    two_feeds = "source,table,feed,kind,key\nsrc,clients,,current,id\nsrc,clients,ages,current,id"
    attributes = "anchor,name,type,historized,feed,value\nclient,city,text,yes,,"
    clients.sheet(sources=two_feeds, attributes=attributes + "\nclient,age,integer,no,ages,\nclient,town,text,no,,city")
    clients.build("2026-03-01")
    clients.fill("clients", [(1, "Bern", "old"), (3, "Rome", "50"), (None, "", "1")])
    clients.build("2026-03-02", fails='"age" of the key')
    status = json.loads(clients.command("status --json", exits=1))
    ages, own = status["feeds"]
    assert '"age" of the key "1"' in ages["failure"]
    assert (own["rows"], own["rows_skipped"], own["failure"]) == (3, 1, None)
    assert {"table": "cl_cit_client_city_his", "behind": "jrn_src__clients"} in status["behind"]
    loads = json.loads(clients.command("status clients --json"))["loads"]
    assert [(load["new"], load["changed"], load["ended"]) for load in loads] == [(2, 0, 0), (1, 1, 1)]

    clients.sheet(sources=SOURCES, attributes=attributes)
    clients.build("2026-03-03")
    clients.query(
        "drop table intermediate.cl_tow_client_town; create table intermediate.cl_tow_client_town (mine text)"
    )
    clients.query("create table intermediate.notes (mine text)")
    assert "intermediate.cl_age_client_age" in clients.command("status").partition("Left behind")[2]

    def tables():
        return {name for (name,) in clients.query("select table_name from information_schema.tables")}

    before = tables()
    clients.command("prune --yes")
    assert before - tables() == {"_wide_client", "cl_age_client_age", "stg_src__ages"}
    assert "fits none" in clients.command("prune clients --yes", exits=1)
    clients.command("prune ages --yes")
    assert before - tables() == {"_wide_client", "cl_age_client_age", "stg_src__ages", "jrn_src__ages"}


@on("duckdb", slow("postgres"))
def test_a_load_from_a_wrong_clock_is_refused_until_it_is_undone(clients):
    # The database's clock is a month ahead for one load.
    fast_clock = """
        {%% macro %s__survey_warehouse(log_relation) %%}
            {{ return({'now': dbt_anchor.clock() + modules.datetime.timedelta(days=30)}) }}
        {%% endmacro %%}"""
    settings = clients.folder / "dbt_project.yml"
    dispatch = "dispatch: [{macro_namespace: dbt_anchor, search_order: [project, dbt_anchor]}]\n"
    settings.write_text(settings.read_text() + dispatch)
    clients.write("macros/fast_clock.sql", fast_clock % clients.engine.name)
    clients.build("2026-03-01")
    clients.fill("clients", [(1, "Bern", "30"), (2, "Riga", "40")])
    clients.build()
    clients.write("macros/fast_clock.sql", "")

    refusal = clients.build(fails="in the future")["jrn_src__clients"].message
    clients.command(refusal.split("`")[1].removeprefix("dbt-anchor ") + " --yes")
    clients.build()
    [(moved_at,)] = clients.query("select valid_from from intermediate.cl_cit_client_city_his where city = 'Bern'")
    assert abs(dt.datetime.fromisoformat(f"{moved_at}Z") - dt.datetime.now(dt.UTC)) < dt.timedelta(minutes=10)
    assert len(clients.rows(*CITIES)) == 3


@on("duckdb", slow("postgres"))
def test_accept_a_reverted_rename_and_a_reset_left_in_a_job_lose_nothing(clients):
    clients.build("2026-03-01", reset=["clients"])
    clients.source("renamed", "number integer, city text", [(1, "Bern"), (2, "Riga")])
    clients.sheet(
        sources="source,table,feed,kind,key\nsrc,renamed,clients,current,number",
        attributes=ATTRIBUTES + "client,town,text,yes,city,city",
    )
    clients.build("2026-03-02", accept=["clinets"], fails='"clinets", which is no feed')
    clients.build("2026-03-02", accept=["clients"], reset=["clients"])
    clients.fill("renamed", [(1, "Rome"), (2, "Riga")])
    clients.sheet(attributes=ATTRIBUTES + "client,city,text,yes,,")
    clients.build("2026-03-03", reset=["clients"])
    clients.expect(
        *CITIES,
        (1, "Oslo", "2026-03-01", "2026-03-02"),
        (1, "Bern", "2026-03-02", "2026-03-03"),
        (1, "Rome", "2026-03-03", None),
        (2, "Riga", "2026-03-01", None),
    )
