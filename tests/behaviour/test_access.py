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
