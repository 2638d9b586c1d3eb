"""Floats, times written as text, long keys and open ends, as real sources have them."""

from tests.harness.marks import BIGQUERY, TRINO, on

TIMES = {
    "20260301T100000+0300": "2026-03-01 07:00:00",
    "2026-03-01T10:00:00,5Z": "2026-03-01 10:00:00.500000",
    "2026-03-01 10:00-02:30": "2026-03-01 12:30:00",
    "2026-03-01T10": "2026-03-01 01:00:00",
    " 20260302 ": "2026-03-01 15:00:00",
}


@on("duckdb", "postgres", BIGQUERY)
def test_only_iso_text_is_a_time_and_its_offset_is_kept(warehouse):
    warehouse.source("things", "id text, seen text", [(text, text) for text in TIMES])
    warehouse.sheet(
        sources="source,table,kind,key,timezone\nsrc,things,changes,id,Asia/Tokyo",
        anchors="name,key_type,feed\nthing,text,things",
        attributes="anchor,name,type\nthing,seen,timestamptz",
    )
    warehouse.build("2026-03-05", "--select", "+jrn_src__things")
    warehouse.expect("jrn_src__things", "_key_1 thing__seen", *TIMES.items())
    for text in ("01/02/2026", "yesterday", "2026-02-30"):
        warehouse.fill("things", [("k1", text)])
        warehouse.build("2026-03-06", "--select", "jrn_src__things", fails='seen["`] of the key "k1".*ISO 8601')


@on("duckdb", "postgres", TRINO)
def test_no_digit_is_lost_or_made_up(warehouse):
    document = '{"n": 0.12345678901234567890123}'
    warehouse.source(
        "cards", "id float8, price real, total real, document json", [(4000123412341234, 10.2, 250000.25, document)]
    )
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,cards,current,id",
        anchors="name,key_type,feed\ncard,bigint,cards",
        attributes="""
            anchor,name,type,value
            card,price,"numeric(20,10)",
            card,ratio,float,price
            card,total,"numeric(12,2)",
            card,written,text,id
            card,document,json,
        """,
    )
    warehouse.build("2026-03-01")
    number = 4000123412341234
    warehouse.expect(
        "marts.card_now",
        "@card_id card_bk price ratio total written",
        (number, number, 10.2, 10.2, 250000.25, str(number)),
    )
    [(stored,)] = warehouse.query("select cast(document as text) from marts.card_now")
    assert "0.12345678901234567890123" in stored


@on("duckdb", "postgres")
def test_a_key_may_be_long(warehouse):
    long_key = "".join(f"{n**5:x}" for n in range(600))  # too long for an index, even compressed
    warehouse.source("pages", "id text", [(long_key,)])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,pages,current,id", anchors="name,key_type,feed\npage,text,pages"
    )
    warehouse.build("2026-03-01")
    warehouse.expect("marts.page_now", "@page_id page_bk", (long_key, long_key))


@on("duckdb", "postgres")
def test_the_year_9999_is_open_and_a_key_ends_with_its_last_version(warehouse):
    ends = ["9999-12-31", "infinity", "2026-02-01"]
    warehouse.source(
        "pasts", "id integer, since date, until date", [(n, "2026-01-01", end) for n, end in enumerate(ends)]
    )
    warehouse.sheet(
        sources="source,table,kind,key,valid_from,valid_to\nsrc,pasts,history,id,since,until",
        anchors="name,key_type,feed\nclient,integer,pasts",
    )
    warehouse.build("2026-03-01")
    warehouse.expect("cl_client", "client_bk deleted_ts", (0, None), (1, None), (2, "2026-02-01"))
    warehouse.expect("life_client", "@client_id valid_to", (0, None), (1, None), (2, "2026-02-01"))
    warehouse.expect("marts.client_now", "client_bk", (0,), (1,))


def test_an_increment_that_becomes_text_rereads_the_source(duck):
    duck.source("events", "id integer, seq integer", [(1, 9)])
    sources = "source,table,kind,key,increment\nsrc,events,changes,id,"
    duck.sheet(sources=sources + "seq", anchors="name,key_type,feed\nclient,integer,events")
    duck.build("2026-03-01")
    duck.query("alter table src.events alter seq type text; insert into src.events values (2, '10')")
    duck.build("2026-03-02")
    duck.expect("cl_client", "client_bk", (1,), (2,))
