"""The sheet changes under a live warehouse, and `plan` says what each build will do."""

import pytest

from tests.harness.marks import everywhere, on, slow

SOURCES = "source,table,feed,kind,key,valid_from,increment,timezone,filter\n"
FEED = SOURCES + "src,events,,changes,id,changed,seq,,\n"
ATTRIBUTES = "anchor,name,type,historized,value,renamed_from,feed\n"
TIER, SCORE = "client,tier,text,no,,,\n", 'client,score,"numeric(4,1)",yes,,,\n'
INTERVAL = " valid_from valid_to"


@pytest.fixture
def live(warehouse):
    rows = [(1, 1, "x", "gold", 1.25, "2026-01-01"), (2, 1, "x", "lead", 1.25, "2026-01-02")]
    warehouse.source("events", "seq integer, id integer, code text, tier text, score numeric(8,2), changed date", rows)
    warehouse.sheet(
        sources=FEED, anchors="name,key_type,feed\nclient,integer,events", attributes=ATTRIBUTES + TIER + SCORE
    )
    warehouse.build("2026-03-01")
    return warehouse


@on("postgres", slow("duckdb"))
def test_additions_and_edits_reread_the_whole_source(live):
    live.sheet(
        anchors="name,key_type,feed\nclient,integer,events\ngrade,text,",
        attributes=ATTRIBUTES + "client,tier,text,yes,upper([tier]),,\n",
        ties="anchor1,anchor2,cardinality,historized,value\nclient,grade,many-to-one,yes,tier",
    )
    live.planned_build("2026-03-02")
    live.expect(
        "cl_tie_client_tier_his", "tier" + INTERVAL, ("GOLD", "2026-01-01", "2026-01-02"), ("LEAD", "2026-01-02", None)
    )
    live.expect("cl_gr_client_grade_his", "@grade_id valid_from", ("gold", "2026-01-01"), ("lead", "2026-01-02"))
    # The removed attribute's files have gone, and its table and its past have not.
    assert not list(live.folder.glob("models/**/*score*"))
    live.expect("cl_sco_client_score_his", "score", (1.3,))
    live.fill("events", [])
    live.sheet(attributes=ATTRIBUTES + SCORE)
    live.build("2026-03-03", "--full-refresh")
    live.expect("cl_sco_client_score_his", "score" + INTERVAL, (1.3, "2026-01-01", None))


@everywhere
def test_the_past_follows_a_rename_and_a_switch_to_history(live):
    live.fill("events", [(3, 1, "x", "tin", 1.25, "2026-01-03")])
    live.sheet(attributes=ATTRIBUTES + "client,level,text,yes,tier,tier,\n" + "client,points,float,yes,score,,\n")
    live.planned_build("2026-03-02")
    live.expect(
        "cl_lev_client_level_his",
        "level valid_from",
        ("gold", "2026-01-01"),
        ("lead", "2026-01-02"),
        ("tin", "2026-01-03"),
    )
    # Here renamed_from was forgotten at first.
    live.sheet(attributes=ATTRIBUTES + "client,level,text,yes,tier,tier,\n" + "client,points,float,yes,score,score,\n")
    live.planned_build("2026-03-03")
    live.expect("cl_poi_client_points_his", "points valid_from", (1.3, "2026-01-01"), (1.25, "2026-01-03"))


@everywhere
def test_wider_types_are_altered_in_place_under_views(live):
    live.query("create view src.mine as select client_bk, score from marts.client_now")
    live.fill("events", [(3, 1, "x", "lead", 12345.25, "2026-01-03")])
    live.sheet(
        anchors="name,key_type,feed\nclient,text,events", attributes=ATTRIBUTES + TIER + SCORE.replace("4,1", "8,2")
    )
    live.planned_build("2026-03-02")
    live.expect(
        "cl_sco_client_score_his", "@client_id score valid_from", (1, 1.3, "2026-01-01"), (1, 12345.25, "2026-01-03")
    )
    live.expect("cl_client", "client_bk insert_ts", ("1", "2026-03-01"))
    if live.engine.name == "trino":  # which holds a view to the types that it was made with
        live.query("create or replace view src.mine as select client_bk, score from marts.client_now")
    assert live.query("select * from src.mine") == [("1", 12345.25)]
    assert live.query(
        "select score from marts.client_as_of(cast('2026-01-02 00:00:00+00' as timestamptz))".replace(
            "timestamptz", "timestamp" if live.engine.name == "bigquery" else "timestamptz"
        )
    ) == [(1.3,)]


@on("duckdb", slow("postgres"))
def test_changes_of_meaning_are_refused(live):
    before = live.snapshot()
    for sources, reason in [
        ("src,events,,changes,seq,changed,seq,,", "The key of"),
        ("src,events,,history,id,changed,,,", "The kind of"),
        ("src,events,,changes,id,[changed] + 1,seq,,", "The valid_from of"),
        ("src,events,,changes,id,changed,seq,Asia/Tokyo,", "The timezone of"),
    ]:
        live.sheet(sources=SOURCES + sources)
        live.planned_build("2026-03-02", fails=rf"{reason}.*reset: \[src.events\]")
    live.sheet(sources=FEED, attributes=ATTRIBUTES + TIER + SCORE.replace("4,1", "4,0"))
    live.planned_build("2026-03-02", fails=r"type of client.score.*numeric\(4,1\) to numeric\(4,0\)")
    live.sheet(
        sources=FEED + "src,events,other,current,id,,,,[seq] = 2",
        attributes=ATTRIBUTES + SCORE + "client,tier,text,no,,,other",
    )
    live.planned_build("2026-03-02", fails="client.tier now comes from the feed src.other")
    assert live.snapshot() == before


@everywhere
def test_reset_sets_the_journal_aside_and_rebuilds(live):
    live.sheet(marts="name,anchor,history\ndim_client,client,period", mappings="mart,column,value\ndim_client,key,[bk]")
    live.planned_build("2026-03-02")
    live.sheet(
        sources=SOURCES + 'src,events,,changes,"code, id",changed,seq,,',
        anchors='name,key_type,feed\nclient,"text, integer",events',
        attributes=ATTRIBUTES + TIER + "client,score,integer,yes,seq,,\n",
    )
    live.build("2026-02-01", reset=["events"])
    live.expect("cl_client", "@client_id client_bk", ("x|1", "x|1"))
    live.expect("cl_sco_client_score_his", "@client_id score", ("x|1", 1), ("x|1", 2))
    live.expect("marts.dim_client", "key" + INTERVAL, ("x|1", "2026-01-01", None))
    catalogue = (
        "intermediate.INFORMATION_SCHEMA.TABLES" if live.engine.name == "bigquery" else "information_schema.tables"
    )
    [(aside,)] = live.query(f"select table_name from {catalogue} where table_name like 'reset%jrn_src__events'")
    live.expect(aside, "client__tier", ("gold",), ("lead",))


@on("postgres", slow("duckdb"))
def test_ties_change_shape_but_do_not_change_feed(warehouse):
    warehouse.source("pairs", "id integer, tag integer", [(1, 7)])
    feeds = 'source,table,feed,kind,key\nsrc,pairs,one,current,id\nsrc,pairs,{},current,"id, tag"'
    ties = "anchor1,anchor2,role1,cardinality,historized,feed,value\nclient,tag,"
    warehouse.sheet(
        sources=feeds.format("both"),
        anchors="name,key_type,feed\nclient,integer,one\ntag,integer,",
        ties=ties + ",many-to-one,yes,,tag",
    )
    warehouse.build("2026-03-01")
    warehouse.sheet(ties=ties + "holder,many-to-one,yes,,tag")
    warehouse.planned_build("2026-03-02")
    warehouse.expect("cl_ta_client_tag_his", "@holder_id @tag_id valid_from", (1, 7, "2026-03-01"))
    warehouse.sheet(ties=ties + "holder,many-to-many,yes,both,")
    warehouse.planned_build("2026-03-03", fails="now comes from the feed src.both")
    warehouse.fill("pairs", [(1, 7), (1, 8)])
    warehouse.build("2026-03-04", reset=["both"], fails="now comes from the feed src.both")
    warehouse.build("2026-03-04", accept=["one"])
    warehouse.sheet(sources=feeds.format("renamed"), ties=ties + "holder,many-to-many,yes,renamed,")
    warehouse.planned_build("2026-03-05", fails="its past is in the journal of src.both")
    warehouse.expect("cl_ta_client_tag_his", "@tag_id valid_from", (7, "2026-03-04"), (8, "2026-03-04"))


@on("postgres", slow("duckdb"))
def test_what_happened_while_a_cell_or_row_was_away_is_not_missed(warehouse):
    rows = [(key, "a", "2026-01-01", "2026-02-01") for key in (1, 2, 3)]
    warehouse.source("pasts", "id integer, tier text, since date, until date", rows)
    feed, tier = "source,table,kind,key,valid_from,valid_to\nsrc,pasts,history,id,since,", "client,tier,text,yes,,,"
    warehouse.sheet(
        sources=feed + "until", anchors="name,key_type,feed\nclient,integer,pasts", attributes=ATTRIBUTES + tier
    )
    warehouse.build("2026-03-01")
    warehouse.fill("pasts", rows[:2])
    warehouse.sheet(sources=feed, attributes=ATTRIBUTES)
    warehouse.planned_build("2026-03-02")
    warehouse.sheet(attributes=ATTRIBUTES + tier)
    warehouse.planned_build("2026-03-03")
    warehouse.expect("cl_tie_client_tier_his", "@client_id valid_to", (1, None), (2, None))
