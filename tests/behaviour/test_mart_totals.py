"""A total over a mart is the total over all members, whatever is mended."""

import pytest

POSTINGS = [(1, "A", 100, "2020-01-01", None), (2, "X", 50, "2021-01-01", "2023-01-01")]


def expect_payroll(warehouse, *rows):
    warehouse.expect("marts.dim_department", "code payroll valid_from valid_to", *rows)
    years = [(code, pay, f"{year}-12-31") for code, pay, start, end in rows for year in range(2020, 2027)
             if start <= f"{year}-12-31" < (end or "9999")]  # fmt: skip
    warehouse.expect("marts.fct_yearly", "code payroll date", *years)


@pytest.mark.slow
def test_members_give_rows_through_undo_erase_and_a_lost_state(duck):
    duck.source("departments", "code text", [("A",)])
    duck.source("postings", "id integer, department text, pay float8, since date, until date", POSTINGS)
    duck.sheet(
        sources="source,table,kind,key,valid_from,valid_to\nsrc,departments,current,code\nsrc,postings,changes,id,since,until",
        anchors="name,key_type,feed\ndepartment,text,departments\nemployee,integer,postings",
        attributes="anchor,name,type,historized\nemployee,pay,float,yes",
        ties="anchor1,anchor2,cardinality,historized,value\nemployee,department,many-to-one,yes,department",
        marts="name,anchor,history\ndim_department,department,period\nfct_yearly,department,yearly",
        mappings="""
            mart,column,value,aggregate
            "dim_department, fct_yearly",code,[bk],
            "dim_department, fct_yearly",payroll,[employee.pay],sum
        """,
    )
    kept, closed = ("A", 100, "2020-01-01", None), ("X", 50, "2021-01-01", "2023-01-01")
    duck.build("2026-03-01")
    expect_payroll(duck, kept, closed)

    duck.fill("postings", [(2, "Y", 60, "2021-01-01", "2024-01-01")])
    duck.build("2026-03-02")
    expect_payroll(duck, kept, ("Y", 60, "2021-01-01", "2024-01-01"))

    duck.command("undo postings --since 2026-03-02 --yes")
    duck.fill("postings", POSTINGS)
    duck.engine.lose_state()
    duck.build("2026-03-03")
    expect_payroll(duck, kept, closed)

    duck.command("erase employee 2 --yes")
    duck.expect("marts.dim_department", "code payroll", ("A", 100), ("X", None))

    duck.fill("postings", [(3, "A", 1e25, "2025-01-01", None)])
    duck.build("2026-03-04", fails="too large to add up exactly: 1e\\+25")
