"""Loads that must fail, or do nothing, and leave the warehouse as it was."""

import pytest

from tests.harness.marks import everywhere, on, slow, with_trino_too

CITIES = ("cl_cit_client_city_his", "@client_id city valid_from valid_to")


@pytest.fixture
def clients(warehouse):
    warehouse.source(
        "clients", "id text, city text, revision integer", [("k1", "Oslo", 1), ("k2", "Riga", 1), (None, "Rome", 1)]
    )
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,clients,current,id",
        anchors="name,key_type,feed\nclient,text,clients",
        attributes="anchor,name,type,historized\nclient,city,text,yes",
    )
    warehouse.build("2026-03-02")
    return warehouse


@everywhere
def test_a_refused_load_writes_only_its_log_row(clients):
    tables = [f"intermediate.{name}" for name in ["jrn_src__clients", *clients.core_tables()]]
    before = clients.snapshot(tables)
    clients.fill("clients", [("k1", "Bern", 2), ("k2", "Riga", 1)])
    clients.build("2026-03-01", fails="load_time.*before the last load")
    clients.build("2999-01-01", fails="load_time.*future")
    clients.fill("clients", [("k9", "Bern", 2)])
    clients.build("2026-03-03", fails=r"lost 2 of its 2 keys.*allow_shrink: \[src.clients\]")
    # One of the two conflicting rows agrees with the journal.
    clients.fill("clients", [("k1", "Bern", 2), ("k2", "Riga", 1), ("k2", "Kyiv", 1)])
    clients.build("2026-03-03", fails='different rows for one key.*"k2"')
    clients.sheet(sources="source,table,kind,key,choose\nsrc,clients,current,id,[revision] desc")
    clients.build("2026-03-03", fails="on which they draw")
    clients.sheet(sources="source,table,kind,key,filter\nsrc,clients,current,id,[no_such_column] = 1")
    clients.build("2026-03-03", fails="no_such_column")

    assert clients.snapshot(tables) == before
    failures = clients.query('select name, source, "rows", exception from intermediate._log where not is_success')
    # A load_time in the future stops the run before any table.
    assert [row[:3] for row in failures] == [("jrn_src__clients", "src.clients", 0)] * 5
    assert sum('"k2"' in row[3] for row in failures) == 2


@everywhere
def test_choose_and_allow_shrink_let_a_load_through(clients):
    clients.fill(
        "clients", [("k1", "Oslo", 3), ("k1", "Bern", 2), ("k2", "Rome", None), ("k2", "Kyiv", 1), ("k2", "Kyiv", 1)]
    )
    clients.sheet(sources="source,table,kind,key,choose\nsrc,clients,current,id,[revision] desc")
    clients.build("2026-03-03")
    clients.fill("clients", [])
    clients.build("2026-03-04", allow_shrink=["clients"])
    clients.expect(
        *CITIES,
        ("k1", "Oslo", "2026-03-02", "2026-03-04"),
        ("k2", "Riga", "2026-03-02", "2026-03-03"),
        ("k2", "Kyiv", "2026-03-03", "2026-03-04"),
    )


@with_trino_too
def test_a_repeated_key_is_decided_among_all_its_rows_though_only_one_differs(clients):
    clients.sheet(sources="source,table,kind,key,choose\nsrc,clients,current,id,[revision] desc")
    repeated = [("k1", "Oslo", 3), ("k1", "Bern", 2), ("k2", "Riga", 1), ("k2", "Riga", 1)]
    clients.fill("clients", [*repeated, ("k1", "Kyiv", 3)])
    clients.dbt("run", "--select", "+jrn_src__clients", at="2026-03-03", fails='different rows for one key.*"k1"')
    clients.fill("clients", [*repeated, ("k3", "Lima", 1), ("k3", "Rome", 2), (None, "Baku", 1), (None, "Baku", 1)])
    clients.dbt("run", "--select", "+jrn_src__clients", at="2026-03-03")
    clients.expect("marts.client_history", "client_bk city", ("k1", "Oslo"), ("k2", "Riga"), ("k3", "Rome"))


def test_every_run_is_logged(clients):
    clients.build("2026-03-03")
    log = clients.query('select name, "rows", rows_skipped from intermediate._log order by started_at')
    assert [row[1:] for row in log if row[0] == CITIES[0]] == [(2, 0), (0, 0)]
    assert [row[1:] for row in log if row[0] == "jrn_src__clients"] == [(2, 1), (0, 1)]


def test_no_flag_loses_anything(clients):
    tables = [f"intermediate.{name}" for name in clients.core_tables()] + ["marts.client_now", "marts.client_history"]
    before = clients.snapshot(tables)
    clients.build("2026-03-04", "--full-refresh")
    clients.fill("clients", [("k1", "Bern", 2), ("k2", "Riga", 1)])
    clients.build("2026-03-05", "--empty", "--full-refresh")
    clients.build("2026-03-05", "--sample", "1 day")
    assert clients.snapshot(tables) == before
    assert len(clients.query("select * from staging.stg_src__clients")) == 2

    clients.build("2026-03-06", "--exclude", "path:models/staging")
    clients.expect(CITIES[0], "city valid_from", ("Oslo", "2026-03-02"), ("Riga", "2026-03-02"), ("Bern", "2026-03-06"))


def test_a_first_build_with_empty_changes_no_later_one(warehouse):
    warehouse.source("events", "id integer, city text, seq integer", [(1, "Oslo", 5)])
    warehouse.sheet(
        sources="source,table,kind,key,increment\nsrc,events,changes,id,seq",
        anchors="name,key_type,feed\nclient,integer,events",
        attributes="anchor,name,type,historized\nclient,city,text,yes",
        marts="name,anchor,history\ndim_client,client,period",
        mappings="mart,column,value\ndim_client,city,[city]",
    )
    warehouse.build("2026-03-05", "--empty")
    warehouse.expect(*CITIES)
    warehouse.build("2026-03-01")
    warehouse.expect("marts.dim_client", CITIES[1], (1, "Oslo", "2026-03-01", None))


def test_a_history_feed_needs_times_and_most_of_its_versions(warehouse):
    rows = [(key, "Oslo", "2026-01-01") for key in range(210)]
    warehouse.source("pasts", "id integer, city text, since date", [*rows, (777, "Riga", None)])
    warehouse.sheet(
        sources="source,table,kind,key,valid_from\nsrc,pasts,history,id,since",
        anchors="name,key_type,feed\nclient,integer,pasts",
    )
    warehouse.build("2026-03-01", fails='no valid_from.*"777"')
    warehouse.fill("pasts", rows)
    warehouse.build("2026-03-01")
    warehouse.fill("pasts", rows[:104])
    warehouse.build("2026-03-02", fails="lost 106 of its 210 versions")
    warehouse.fill("pasts", rows[:105])
    warehouse.build("2026-03-02")
    assert warehouse.query("select count(*) from intermediate.cl_client where is_inferred") == [(105,)]


@on("duckdb", slow("postgres"))
def test_max_loss_and_a_column_that_turns_null_stop_only_their_own_feed(warehouse):
    def fill(count, city):
        warehouse.source("clients", "id integer, city text", [(key, city) for key in range(count)])

    fill(100, "Oslo")
    warehouse.sheet(
        sources="source,schema,table,kind,key,max_loss\ncrm,src,clients,current,id,20%\nshop,src,clients,current,id,",
        anchors="name,key_type,feed\nclient,integer,crm.clients\nbuyer,integer,shop.clients",
        attributes="anchor,name,type,historized\nbuyer,city,text,yes",
    )
    warehouse.build("2026-03-01")
    fill(79, "Oslo")
    results = warehouse.build("2026-03-02", fails="crm.clients has lost 21 of its 100 keys")
    assert results["jrn_shop__clients"].status == "success"
    fill(80, None)
    results = warehouse.build("2026-03-03", fails="buyer.city has turned null in all 79 keys")
    assert results["jrn_crm__clients"].status == "success"
    warehouse.build("2026-03-03", allow_shrink=["clients"], fails="fits several feeds")
    warehouse.build("2026-03-03", allow_shrink=["shop.clients"])
    assert warehouse.query("select count(*), count(city) from marts.buyer_now") == [(80, 0)]


@everywhere
def test_an_increment_reads_from_its_watermark_less_the_lookback(warehouse):
    rows = [(1, "Oslo", "2026-02-01 12:00:00"), (2, "Riga", "2030-01-01 00:00:00")]
    warehouse.source("events", "id integer, city text, seen timestamp", rows)
    warehouse.sheet(
        sources="source,table,kind,key,increment,lookback,timezone\nsrc,events,changes,id,seen,2,Asia/Tokyo",
        anchors="name,key_type,feed\nclient,integer,events",
    )
    warehouse.build("2026-03-01")
    warehouse.fill(
        "events", [*rows, (3, "", "2026-02-01 10:00:00"), (4, "", "2026-02-01 09:59:59.999999"), (5, "", None)]
    )
    warehouse.build("2026-03-02")
    warehouse.expect("cl_client", "client_bk", (1,), (2,), (3,), (5,))
    warehouse.build("2026-03-03", "--full-refresh")
    warehouse.expect("cl_client", "client_bk", (1,), (2,), (3,), (4,), (5,))


def test_a_lost_table_comes_back(clients):
    clients.fill("clients", [("k1", "Bern", 2)])
    clients.build("2026-03-03")
    tables = [f"intermediate.{name}" for name in clients.core_tables()] + ["marts.client_history"]
    before = clients.snapshot(tables)
    cascade = "" if clients.engine.name == "bigquery" else " cascade"
    for table in ("cl_client", CITIES[0]):
        clients.query(f"drop table intermediate.{table}{cascade}")
    clients.build("2026-03-04")
    assert clients.snapshot(tables) == before


def test_a_lost_journal_is_refused(clients):
    before = clients.snapshot()
    cascade = "" if clients.engine.name == "bigquery" else " cascade"
    clients.query(f"drop table intermediate.jrn_src__clients{cascade}")
    clients.build("2026-03-05", fails="journal.*is gone.*reset")
    assert clients.snapshot() == before


@everywhere
def test_journals_are_enough_when_the_state_is_lost(clients):
    before = clients.snapshot()
    clients.engine.lose_state()
    clients.build("2026-03-03")
    assert clients.snapshot() == before
    clients.fill("clients", [("k1", "Bern", 2), ("k2", "Riga", 1)])
    clients.build("2026-03-04")
    clients.expect(
        *CITIES,
        ("k1", "Oslo", "2026-03-02", "2026-03-04"),
        ("k1", "Bern", "2026-03-04", None),
        ("k2", "Riga", "2026-03-02", None),
    )


def test_a_table_behind_an_idle_anchor_is_never_rewound(clients):
    clients.fill("clients", [("k1", "Bern", 2), ("k2", "Riga", 1)])
    clients.build("2026-03-03")
    before = clients.rows(*CITIES)
    clients.fill("clients", [("k1", "Bern", 2), ("k2", "Riga", 1), ("k3", "Kyiv", 1)])
    clients.build("2026-03-04", "--full-refresh", "--select", "jrn_src__clients", CITIES[0])
    assert sorted(clients.rows(*CITIES)) == sorted(before)


def test_a_loser_with_no_increment_does_not_come_back(warehouse):
    rows = [(1, "Oslo", None), (1, "Bern", 1), (2, "Riga", 2), (3, "Kyiv", None)]
    warehouse.source("events", "id integer, city text, seq integer", rows[:3])
    warehouse.sheet(
        sources="source,table,kind,key,increment,choose\nsrc,events,changes,id,seq,[seq] desc",
        anchors="name,key_type,feed\nclient,integer,events",
        attributes="anchor,name,type\nclient,city,text",
    )
    warehouse.build("2026-03-01")
    warehouse.fill("events", rows)
    warehouse.build("2026-03-02")
    warehouse.expect("cl_cit_client_city", "city", ("Bern",), ("Riga",), ("Kyiv",))
