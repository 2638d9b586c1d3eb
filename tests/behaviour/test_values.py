"""Values come back exactly, or the load fails."""

import json

from generator.model.names import short
from tests.harness.marks import everywhere, with_trino_too
from tests.harness.warehouse import uid


@everywhere
def test_small_differences_are_changes_and_equal_values_are_not(warehouse):
    columns = "id integer, word text, ratio float8, document json, seen timestamptz"
    first = [
        (1, "paris", "NaN", '{"a": 1, "b": [2]}', "2026-01-01 00:00:00.000001+00"),
        (2, "a", 0.1, None, None),
        (3, "", None, None, None),
    ]
    warehouse.source("things", columns, first)
    names = {"word": "varchar(2)", "ratio": "float", "document": "json", "seen": "timestamptz"}
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,things,current,id",
        anchors="name,key_type,feed\nthing,integer,things",
        attributes="anchor,name,type,historized\n"
        + "\n".join(f"thing,{name},{kind},yes" for name, kind in names.items()),
        marts="name,anchor,history\ndim_thing,thing,period",
        mappings="mart,column,value\ndim_thing,document,[document]\ndim_thing,ratio,[ratio]",
    )
    warehouse.build("2026-03-01")
    # Google's service sorts an object's keys, and the emulator doesn't.
    same_document = first[0][3] if warehouse.engine.name == "bigquery" else '{"b":[2],   "a":1}'
    warehouse.fill("things", [
        (1, "PARIS", "NaN", same_document, "2026-01-01 00:00:00.000002+00"),
        (2, "a ", 0.10000000000000002, "[]", None),
        (3, None, None, None, None),
    ])  # fmt: skip
    warehouse.build("2026-03-02")
    closed = "2026-03-02"
    warehouse.expect(
        "th_wor_thing_word_his",
        "word valid_to",
        ("paris", closed),
        ("PARIS", None),
        ("a", closed),
        ("a ", None),
        ("", closed),
    )
    warehouse.expect(
        "th_rat_thing_ratio_his", "ratio valid_to", ("NaN", None), (0.1, closed), (0.10000000000000002, None)
    )
    warehouse.expect("th_see_thing_seen_his", "seen", ("2026-01-01 00:00:00.000001",), ("2026-01-01 00:00:00.000002",))
    documents = [json.loads(text) for (text,) in warehouse.rows("th_doc_thing_document_his", "document")]
    assert sorted(documents, key=len) == [[], {"a": 1, "b": [2]}]
    warehouse.expect("marts.dim_thing", "@thing_id valid_to", (1, None), (2, closed), (2, None), (3, None))


@everywhere
def test_ids_are_the_same_on_every_engine(warehouse):
    token = "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"
    warehouse.source(
        "things",
        "word text, number bigint, day date, token text",
        [("Привет, мир", -5, "2026-01-02", token), ("a|b\\", 2**62, "0999-12-31", token)],
    )
    keys = {
        "word": "text",
        "number": "bigint",
        "day": "date",
        "token": "uuid",
        "word, number, day, token": "text, bigint, date, uuid",
    }
    warehouse.sheet(
        sources="source,table,feed,kind,key\n"
        + "\n".join(f'src,things,f{n},current,"{key}"' for n, key in enumerate(keys)),
        anchors="name,key_type,feed\n" + "\n".join(f'an{n},"{kind}",f{n}' for n, kind in enumerate(keys.values())),
    )
    warehouse.build("2026-03-01", "--exclude", "path:models/marts")
    warehouse.build("2026-03-01", "--full-refresh", "--select", "an_an3")
    composites = [f"Привет, мир|-5|2026-01-02|{token.lower()}", rf"a\|b\\|{2**62}|0999-12-31|{token.lower()}"]
    for n, expected in enumerate(
        [["Привет, мир", "a|b\\"], [-5, 2**62], ["2026-01-02", "0999-12-31"], [token.lower()], composites]
    ):
        warehouse.expect(f"an_an{n}", f"@an{n}_id an{n}_bk", *((key, key) for key in expected))
    assert uid("Привет, мир") == "a21b029d-5899-5e8e-a44d-2422799ad8ea"


@everywhere
def test_times_are_instants_when_the_clocks_go_back(warehouse):
    rows = [
        (1, "a", "2026-10-25 00:30:00+00", "2026-10-25 02:30:00", "2026-07-01 12:00:00"),
        (1, "b", "2026-10-25 01:30:00+00", "2026-10-25 01:30:00", "2026-07-01 12:00:00+05:00"),
        (1, "c", "2026-10-25 23:30:00+00", "2026-10-25 03:30:00", "2026-07-01"),
    ]
    warehouse.source("things", "id integer, word text, changed timestamptz, wall timestamp, written text", rows)
    warehouse.sheet(
        sources="source,table,kind,key,valid_from,timezone\nsrc,things,changes,id,changed,Europe/Berlin",
        anchors="name,key_type,feed\nthing,integer,things",
        attributes="""
            anchor,name,type,historized,value
            thing,wall,timestamptz,yes,
            thing,written,timestamptz,yes,
            thing,day,date,yes,changed
        """,
    )
    warehouse.build("2026-12-01")
    warehouse.expect(
        "marts.thing_history",
        "valid_from wall written day",
        ("2026-10-25 00:30:00", "2026-10-25 01:30:00", "2026-07-01 10:00:00", "2026-10-25"),
        ("2026-10-25 01:30:00", "2026-10-24 23:30:00", "2026-07-01 07:00:00", "2026-10-25"),
        ("2026-10-25 23:30:00", "2026-10-25 02:30:00", "2026-06-30 22:00:00", "2026-10-26"),
    )


@with_trino_too
def test_a_value_that_does_not_fit_fails_the_load(warehouse):
    columns = "id numeric(6,1), whole text, flag integer, day timestamp"
    good = (1, "7", 1, "2026-01-01")
    warehouse.source("things", columns, [good])
    warehouse.sheet(
        sources='source,table,kind,key\nsrc,things,changes,"id, day"',
        anchors='name,key_type,feed\nthing,"integer, date",things',
        attributes="anchor,name,type\nthing,whole,integer\nthing,flag,boolean",
    )
    for position, value in [(0, 1.5), (1, "1.5"), (1, "3000000000"), (2, 2), (3, "2026-01-01 10:00:00")]:
        warehouse.fill("things", [(*good[:position], value, *good[position + 1 :])])
        warehouse.build("2026-03-01", "--select", "+jrn_src__things", fails=f"has the value {value}.*does not fit")
    warehouse.fill("things", [good])
    warehouse.build("2026-03-01")
    warehouse.expect("marts.thing_now", "thing_bk whole flag", ("1|2026-01-01", 7, True))


@with_trino_too
def test_reserved_words_long_names_and_odd_text(warehouse):
    anchor, long_name, text = "order_" + "x" * 60, "y" * 70, "It's {{ 1 / 0 }} {% raw %} 100% $body$ \\ */ <b>"
    warehouse.source("Order_Lines", "Id integer, select text, stored text", [(1, "a", "b")])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,Order_Lines,current,Id",
        anchors=f"name,key_type,feed,description\n{anchor},integer,order_lines,{text}",
        attributes="anchor,name,type,historized,value\n"
        + "\n".join(f"{anchor},{name},text,yes,{value}" for name, value in [
            ("select", ""), ("stored", ""), ("existing", "stored"), (f"{long_name}_1", "select"), (f"{long_name}_2", "'[x]' -- note"),
        ]),
    )  # fmt: skip
    warehouse.build("2026-03-01")
    warehouse.fill("Order_Lines", [(1, "c", "d")])
    warehouse.build("2026-03-02")
    columns = f"select stored existing {short(long_name + '_1')} {short(long_name + '_2')}"
    warehouse.expect(
        f"marts.{short(anchor + '_history')}", columns, ("a", "b", "b", "a", "[x]"), ("c", "d", "d", "c", "[x]")
    )
    assert warehouse.query("select name, description from intermediate._anchor_model where type = 'anchor'") == [
        (anchor, text)
    ]


@everywhere
def test_columns_named_like_their_table_or_our_steps(warehouse):
    names = [
        "wanted",
        "delta",
        "touched",
        "statements",
        "history",
        "life",
        "mapped_slices",
        "wanted_neighbours",
        "town_paths",
    ]
    warehouse.source("city", "id integer, city text", [(1, "Oslo")])
    warehouse.sheet(
        sources="source,table,kind,key,filter\nsrc,city,current,id,[city] <> ''",
        anchors="name,key_type,feed\ntown,integer,city",
        attributes="anchor,name,type,historized,value\ntown,wanted,text,yes,city\ntown,town_paths,text,no,city",
        marts="name,anchor,history,since\nspans,town,period,\ndays,town,daily,2026-03-01",
        mappings="mart,column,value\n" + "\n".join(f'"spans, days",{name},[wanted] || [town_paths]' for name in names),
    )
    warehouse.build("2026-03-01")
    warehouse.fill("city", [(1, "Riga")])
    warehouse.build("2026-03-02")
    for mart in ("marts.spans", "marts.days"):
        warehouse.expect(mart, " ".join(names), ["OsloRiga"] * len(names), ["RigaRiga"] * len(names))
