"""dbt's other commands, and tables that go missing at a bad time. None may lose or invent history."""

import pytest

from tests.harness.marks import on, slow

CITIES = ("cl_cit_client_city_his", "city valid_from valid_to")
MOVES = [("Oslo", "2026-03-01", "2026-03-02"), ("Bern", "2026-03-02", None)]
ATTRIBUTES = "anchor,name,type,historized,feed\nclient,city,text,yes,old"


@pytest.fixture
def clients(warehouse):
    warehouse.source("old", "id integer, city text", [(1, "Oslo")])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,old,current,id",
        anchors="name,key_type,feed\nclient,integer,old",
        attributes=ATTRIBUTES,
    )
    warehouse.build("2026-03-01")
    warehouse.fill("old", [(1, "Bern")])
    warehouse.build("2026-03-02")
    return warehouse


@on(slow("postgres"))
def test_only_run_build_and_retry_load_anything(clients):
    clients.fill("old", [(1, "Riga"), (1, "Rome")])
    failed = clients.start("2026-03-03", work="target")
    assert "different rows for one key" in failed.communicate()[0]

    clients.fill("old", [(1, "Riga")])
    tables = [f"intermediate.{name}" for name in ("_state", "jrn_src__old", *clients.core_tables())]
    before = clients.snapshot(tables)
    for command in (
        "compile --full-refresh",
        "show --full-refresh --select jrn_src__old cl_cit_client_city_his",
        "docs generate",
        "seed --full-refresh",
        "snapshot",
        "test --store-failures",
        "run --empty --full-refresh",
    ):
        clients.dbt(*command.split(), "--target-path", "target/other", at="2026-03-03", reset=["old"])
        assert clients.snapshot(tables) == before, command

    retried = clients.start("2026-03-03", command=["retry"], work="target")
    output = retried.communicate()[0]
    assert retried.returncode == 0, output
    clients.expect(*CITIES, MOVES[0], ("Bern", "2026-03-02", "2026-03-03"), ("Riga", "2026-03-03", None))


@on("duckdb", slow("postgres"))
def test_core_tables_are_kept_when_both_journal_and_state_are_gone(clients):
    for table in ("jrn_src__old", "jrn_records", "_state", "_log"):
        clients.query(f"drop table intermediate.{table} cascade")
    for flags in ([], ["--full-refresh"]):
        clients.build("2026-03-03", *flags, fails="only copy")
        clients.expect(*CITIES, *MOVES)


@on("duckdb", slow("postgres"))
def test_a_takeover_outlives_its_source_and_its_state(clients):
    clients.source("new", "id integer, city text", [(1, "Riga")])
    clients.sheet(
        sources="source,table,kind,key,replaced_by\nsrc,old,current,id,new\nsrc,new,current,id,",
        anchors='name,key_type,feed\nclient,integer,"new, old"',
        attributes=ATTRIBUTES + "\nclient,city,text,yes,new",
    )
    clients.build("2026-03-03")
    clients.query("drop table src.old cascade")
    clients.build("2026-03-04", "--full-refresh")
    moves = [MOVES[0], ("Bern", "2026-03-02", "2026-03-03"), ("Riga", "2026-03-03", None)]
    clients.expect(*CITIES, *moves)

    clients.engine.lose_state()
    clients.build("2026-03-05")
    clients.expect("marts.client_history", CITIES[1], *moves)

    state = clients.saved_state()
    clients.use_profile(clients.engine.profile | {"schema": "mine"})
    clients.dbt("clone", *state)
    clients.build("2026-03-06")
    clients.expect("mine_marts.client_history", CITIES[1], *moves)
