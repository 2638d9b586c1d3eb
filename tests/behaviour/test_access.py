"""What the open schema holds of restricted attributes: nothing. tests/postgres/test_readers.py has real roles."""

import json

from tests.harness.warehouse import same

SOURCES = """
    source,table,kind,key,valid_from
    src,staff,current,id,
    src,warnings,history,id,given_on
"""
ATTRIBUTES = """
    anchor,name,type,historized,feed,check,severity,access
    employee,title,text,yes,,,,
    employee,pay,integer,yes,,[pay] < 110,warn,{hr}
    employee,city,place,no,,,,
    employee,home,place,no,,,,{hr}
    employee,warning,text,yes,warnings,,,{legal}
"""
MARTS = """
    name,anchor,history,source,access
    dim_title,employee,period,,
    dim_pay,employee,period,,{hr}
    staff_copy,,,ref('employee_now'),
"""
MAPPINGS = "mart,column,value\ndim_title,title,[title]\ndim_pay,pay,[pay]\n"


def describe(warehouse, hr, legal, marts="", mappings=""):
    warehouse.sheet(
        sources=SOURCES,
        anchors="name,key_type,feed\nemployee,integer,staff",
        knots="name\nplace",
        attributes=ATTRIBUTES.format(hr=hr, legal=legal),
        marts=MARTS.format(hr=hr) + marts,
        mappings=MAPPINGS + mappings,
    )


def open_columns(warehouse):
    query = "select table_name, column_name from information_schema.columns where table_schema = 'marts'"
    return [(table, name) for table, name in warehouse.query(query) if name in ("pay", "home", "warning", "amount")]


def test_what_was_open_leaves_the_open_schema_and_is_erased_everywhere(duck):
    duck.source(
        "staff", "id integer, title text, pay integer, city text, home text", [(1, "clerk", 100, "Oslo", "Rome")]
    )
    duck.source("warnings", "id integer, given_on date, warning text", [(1, "2025-05-05", "late")])
    describe(duck, "", "", "    old_pay,employee,none,,\n    old_copy,,,ref('employee_now'),", "old_pay,amount,[pay]")
    duck.build("2026-03-01")
    assert {"employee_now", "old_pay", "old_copy", "dim_pay"} <= {table for table, _ in open_columns(duck)}

    duck.write("models/marts/payslips.sql", "select pay from {{ ref('employee_now_hr') }} where false")
    describe(duck, "hr", "legal")
    plan = json.loads(duck.command("plan --json"))
    assert plan["exposed"] == [{"model": "payslips", "access": ["hr"], "reads": ["employee_now_hr"]}]
    assert {"marts.old_pay", "marts.old_copy", "marts.dim_pay"} <= set(plan["withdrawn"])
    assert "marts.dim_title" not in plan["withdrawn"]

    # Even a build of something else takes them out, and the views go on.
    duck.build("2026-03-01", "--select", "_log")
    assert open_columns(duck) == []
    duck.expect("marts.employee_now", "title city", ("clerk", "Oslo"))

    (duck.folder / "models/marts/payslips.sql").unlink()
    duck.manifest = None
    duck.fill("staff", [(1, "clerk", 120, "Oslo", "Bern")])
    assert duck.build("2026-03-08")["employee_pay_passes_check"].status == "warn"
    assert open_columns(duck) == []
    for table in ("employee_history", "dim_title"):
        duck.expect(f"marts.{table}", "title valid_from valid_to", ("clerk", "2026-03-01", None))
    duck.expect("marts.place_values", "place", ("Oslo",))
    same(
        duck.query("select name from marts._freshness where kind != 'feed'"),
        [["employee"], ["dim_title"], ["staff_copy"]],
    )
    duck.expect(
        "marts_hr.employee_history", "pay home valid_from", (100, "Bern", "2026-03-01"), (120, "Bern", "2026-03-08")
    )
    duck.expect("marts_hr.dim_pay", "pay valid_from", (100, "2026-03-01"), (120, "2026-03-08"))
    duck.expect("marts_legal.employee_history", "warning valid_from", ("late", "2025-05-05"), ("late", "2026-03-01"))
    assert duck.query("select pay from marts_hr.employee_as_known('2026-03-09', '2026-03-02')") == [(100,)]

    duck.command("erase employee 1 --yes")
    for schema, column in (("marts", "title"), ("marts_hr", "pay"), ("marts_legal", "warning")):
        assert duck.query(f"select count({column}) from {schema}.employee_history") == [(0,)]


def staff(warehouse):
    columns = "id integer, title text, pay integer, city text, home text"
    warehouse.source("staff", columns, [(1, "clerk", 100, "Oslo", "Rome")])
    warehouse.source("warnings", "id integer, given_on date, warning text", [(1, "2026-03-01", "late")])


def test_a_partial_build_shows_neither_old_values_nor_when_they_changed(duck):
    staff(duck)
    marts = "    bands,employee,none,,{}\n    named_copy,,,marts.employee_now,\n    theirs,employee,none,,"
    describe(duck, "", "", marts.format(""), "bands,amount,[pay]\ntheirs,amount,[pay]")
    duck.build("2026-03-01", "--exclude", "named_copy")
    duck.fill("staff", [(1, "clerk", 105, "Oslo", "Rome")])
    duck.build("2026-03-08")
    duck.query("drop table marts.theirs")
    duck.query("create table marts.theirs as select 1 as own")

    describe(duck, "hr", "", marts.format("public").rpartition("\n")[0], "bands,band,[pay] > 50")
    duck.build("2026-03-08", "--select", "employee_history")
    duck.expect("marts.employee_history", "title valid_from", ("clerk", "2026-03-01"))
    assert {name for _, name in open_columns(duck)} == {"warning"}
    duck.expect("marts.theirs", "own", (1,))

    # Once it is built as public, it stays, even after it has left the sheet.
    duck.build("2026-03-08")
    describe(duck, "hr", "")
    duck.build("2026-03-08", "--select", "_log")
    duck.expect("marts.bands", "band", (True,))


def test_with_the_state_lost_the_open_views_are_told_by_their_columns(duck):
    staff(duck)
    describe(duck, "", "")
    duck.build("2026-03-01")
    duck.engine.lose_state()
    describe(duck, "hr", "legal")
    duck.build("2026-03-01", "--select", "_log")
    assert not {"employee_now", "employee_history", "staff_copy"} & {table for table, _ in open_columns(duck)}
    duck.build("2026-03-01")
    assert open_columns(duck) == []
    duck.expect("marts.employee_now", "title", ("clerk",))
