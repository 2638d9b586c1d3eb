"""What a feed meant, and when it took over, outlive the state."""

import pytest

from tests.harness.marks import BIGQUERY, on, slow

SOURCES = "source,table,kind,key\nsrc,crm,current,{}\nsrc,loyalty,current,id"
ATTRIBUTES = "anchor,name,type,historized,feed,replaced_by,priority\nclient,points,integer,no,loyalty,,\n"
TIERS = ("cl_tie_client_tier_his", "tier valid_from valid_to")


@pytest.fixture
def clients(warehouse):
    warehouse.source("crm", "id integer, number integer, tier text", [(1, 2, "gold")])
    warehouse.source("loyalty", "id integer, points integer, tier text", [(1, 10, None)])
    warehouse.sheet(
        sources=SOURCES.format("id"),
        anchors="name,key_type,feed\nclient,integer,crm",
        attributes=ATTRIBUTES + "client,tier,text,yes,crm,,",
    )
    return warehouse


@on("duckdb", slow("postgres"))
def test_refusals_fire_with_the_state_lost(clients):
    both = ATTRIBUTES + "client,tier,text,yes,crm,,1\nclient,tier,text,yes,loyalty,,2"
    clients.sheet(attributes=both)
    clients.build("2026-03-01", reset=["crm"])
    clients.fill("crm", [(1, 2, "tin")])
    history = [("gold", "2026-03-01", "2026-03-02"), ("tin", "2026-03-02", None)]

    clients.engine.lose_state()
    clients.sheet(sources=SOURCES.format("number"))
    clients.planned_build("2026-03-02", fails="The key of the feed src.crm has changed")
    clients.sheet(sources=SOURCES.format("id"))
    clients.build("2026-03-02", reset=["crm"])  # left in a job, so it is spent
    clients.expect(*TIERS, *history)

    clients.engine.lose_state()
    clients.sheet(attributes=ATTRIBUTES + "client,tier,text,yes,loyalty,,")
    clients.build("2026-03-03", fails="its past is in the journal of src.crm")
    clients.engine.lose_state()
    clients.query("drop table intermediate.jrn_src__crm cascade")
    clients.build("2026-03-03", fails="The journal of src.crm is gone")
    clients.expect(*TIERS, *history)


@on("postgres", slow("duckdb"), BIGQUERY)
def test_only_undoing_its_own_load_moves_a_takeover(clients):
    def load(day, points, until, **variables):
        clients.fill("loyalty", [(1, points, None)])
        clients.build(f"2026-03-{day}", "--select", f"+{TIERS[0]}", **variables)
        clients.expect(*TIERS, ("gold", "2026-03-01", until and f"2026-03-{until}"))

    clients.build("2026-03-01", "--select", f"+{TIERS[0]}")
    clients.sheet(attributes=ATTRIBUTES + "client,tier,text,yes,crm,loyalty,\nclient,tier,text,yes,loyalty,,")
    load("05", 20, until="05")
    load("07", 30, until="05")
    clients.command("undo loyalty --since 2026-03-07 --yes")
    load("09", 40, until="05")
    if clients.engine.name == "bigquery":
        return
    clients.engine.lose_state()
    clients.command("undo loyalty --since 2026-03-05 --before 2026-03-06 --yes")
    load("10", 40, until="09")
    clients.command("redo loyalty --since 2026-03-05 --before 2026-03-06 --yes")
    load("11", 40, until="05")
    load("12", 40, until="05", reset=["loyalty"])


@on("duckdb", slow("postgres"))
def test_a_feed_takes_over_though_its_first_load_of_the_column_changes_nothing(clients):
    clients.build("2026-03-01")
    clients.sheet(attributes=ATTRIBUTES + "client,tier,text,yes,crm,loyalty,\nclient,tier,text,yes,loyalty,,")
    clients.build("2026-03-05")
    clients.expect(*TIERS, ("gold", "2026-03-01", "2026-03-05"))
