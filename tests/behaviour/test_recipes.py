"""The recipes of docs/recipes.md, with the sheet's rows and the SQL that the page shows. The data is made up."""

import csv
import io
import json
import re
from collections import defaultdict

from tests.harness.warehouse import ROOT

SECTIONS = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8").split("\n## ")
[HIERARCHY] = [section for section in SECTIONS if section.startswith("A hierarchy")]
PAGE = "\n## ".join(section for section in SECTIONS if section != HIERARCHY)
UNAVAILABLE = "__debezium_unavailable_value"
MARCH_1, DAY = 1_772_323_200_000, 86_400_000  # in milliseconds
COLUMNS = {
    "crm.customers": "id integer, email text",
    "billing.accounts": "id integer, email text, credit integer",
    "billing.links": "account_id integer, crm_id integer",
    "snapshots.staff_snapshot": "id integer, grade text, dbt_valid_from timestamp, dbt_valid_to timestamp",
    "hr.staff": "id integer, grade text",
    "old_erp.items": "item_no text, price integer",
    "new_erp.articles": "code text, legacy_no text, list_price integer",
    "cdc.tickets": "id integer, status text, body text, __op text, __lsn bigint, __source_ts_ms bigint, landed_at date",
    "files.stores": "code text, manager text, file_date date",
    "api.parcels": "record json, fetched_at timestamp",
}


def tabs_without(subsection):
    return tabs_in(re.sub(rf"### {subsection}\n.*?(?=\n##)", "", PAGE, flags=re.DOTALL))


def write_models(warehouse, page):
    for path, sql in re.findall(r"```sql\n-- (\S+)\n(.*?)```", page, re.DOTALL):
        warehouse.write(path, sql)


def tabs_in(page):
    """The page's tables as CSV, by the tab that each names in its first heading."""
    rows = defaultdict(list)
    for tab, table in re.findall(r"^\| (\w+): (.*\n(?:\|.*\n)+)", page, re.MULTILINE):
        header, _, *lines = ([cell.strip(" `") for cell in line.strip("|").split("|")] for line in table.splitlines())
        rows[tab] += [dict(zip(header, line, strict=True)) for line in lines]
    return {tab: as_csv(records) for tab, records in rows.items()}


def as_csv(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for record in records for name in record), lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def append(warehouse, table, *rows):
    columns = dict(column.split() for column in COLUMNS[table].split(", "))
    warehouse.query(f"create schema if not exists {table.partition('.')[0]}")
    warehouse.query(f"create table if not exists {table} ({COLUMNS[table]})")
    warehouse.query(f"insert into {table} values {warehouse.engine.values(columns, rows)}")


def parcel(state, updated):
    return json.dumps({"id": 1, "state": state, "updated": updated})


def first_day(duck):
    append(duck, "crm.customers", (1, "ann@crm"), (2, None))
    append(duck, "billing.accounts", (1, "old@billing", 5), (2, "cy@billing", 30), (3, "bob@billing", 20))
    append(duck, "billing.links", (1, 2), (3, 2))
    append(
        duck,
        "snapshots.staff_snapshot",
        (1, "junior", "2024-01-01", "2025-01-01"),
        (1, "senior", "2025-01-01", None),
        (2, "junior", "2024-01-01", "2024-06-01"),
    )
    append(duck, "hr.staff", (1, "senior"))
    append(duck, "old_erp.items", ("A", 10), ("B", 20))
    append(
        duck,
        "cdc.tickets",
        (1, "new", "long text", "c", 1, MARCH_1, "2026-03-01"),
        (2, "new", "spam", "c", 2, MARCH_1, "2026-03-01"),
    )
    append(duck, "files.stores", ("N", "Ann", "2026-03-01"), ("S", "Bob", "2026-03-01"))
    append(duck, "api.parcels", (parcel("packed", "2026-03-01T00:00:00Z"), "2026-03-01"))


def second_day(duck):
    duck.query("drop table snapshots.staff_snapshot; update hr.staff set grade = 'lead'")
    append(duck, "billing.links", (2, 1))
    append(duck, "new_erp.articles", ("X1", "A", 10), ("X2", None, 30))
    append(
        duck,
        "cdc.tickets",
        (1, "closed", UNAVAILABLE, "u", 6, MARCH_1 + 3 * DAY, "2026-03-05"),
        (1, "solved", UNAVAILABLE, "u", 5, MARCH_1 + 3 * DAY, "2026-03-05"),
        (2, None, None, "d", 4, MARCH_1 + 2 * DAY, "2026-03-05"),
    )
    append(duck, "files.stores", ("N", "Cy", "2026-03-04"))
    append(duck, "api.parcels", (parcel("sent", "2026-03-03T03:00:00+03:00"), "2026-03-05"))


def third_day(duck):
    duck.query("drop table old_erp.items; update new_erp.articles set list_price = 11 where code = 'X1'")
    append(
        duck,
        "cdc.tickets",
        (1, "open", UNAVAILABLE, "u", 3, MARCH_1 + DAY, "2026-03-09"),
        (1, "solved", UNAVAILABLE, "u", 5, MARCH_1 + 3 * DAY, "2026-03-09"),
    )


def expect_history(duck, anchor, columns, *rows):
    duck.expect(f"marts.{anchor}_history", f"{anchor}_bk {columns} valid_from valid_to", *rows)


def test_each_recipe_gives_the_history_that_it_promises(duck):
    write_models(duck, PAGE)
    first_day(duck)
    duck.sheet(**tabs_without("After"))
    duck.build("2026-03-01")
    second_day(duck)
    duck.sheet(**tabs_without("Before"))
    duck.build("2026-03-05")
    third_day(duck)
    duck.build("2026-03-09")

    expect_history(
        duck,
        "customer",
        "email credit",
        ("crm-1", "ann@crm", 30, "2026-03-01", None),
        ("crm-2", "old@billing", 5, "2026-03-01", None),
    )
    expect_history(
        duck,
        "employee",
        "grade",
        (1, "junior", "2024-01-01", "2025-01-01"),
        (1, "senior", "2025-01-01", "2026-03-05"),
        (1, "lead", "2026-03-05", None),
        (2, "junior", "2024-01-01", "2024-06-01"),
    )
    expect_history(
        duck,
        "product",
        "price",
        ("A", 10, "2026-03-01", "2026-03-09"),
        ("A", 11, "2026-03-09", None),
        ("B", 20, "2026-03-01", "2026-03-05"),
        ("X2", 30, "2026-03-05", None),
    )
    expect_history(
        duck,
        "ticket",
        "status body",
        (1, "new", "long text", "2026-03-01", "2026-03-02"),
        (1, "open", "long text", "2026-03-02", "2026-03-04"),
        (1, "closed", "long text", "2026-03-04", None),
        (2, "new", "spam", "2026-03-01", "2026-03-03"),
    )
    expect_history(
        duck,
        "store",
        "manager",
        ("N", "Ann", "2026-03-01", "2026-03-04"),
        ("N", "Cy", "2026-03-04", None),
        ("S", "Bob", "2026-03-01", "2026-03-05"),
    )
    expect_history(duck, "parcel", "state", (1, "packed", "2026-03-01", "2026-03-03"), (1, "sent", "2026-03-03", None))


def test_a_hierarchy_is_totalled_at_any_depth_as_of_a_date(warehouse):
    chain = [(f"u{level}", f"u{max(level - 1, 0)}", 1, "2026-01-01") for level in range(12)]
    cycle = [("x", "y", 100, "2026-01-01"), ("y", "x", 200, "2026-01-01")]
    moved = [("u6", None, 5, "2026-02-01")]
    warehouse.source("units", "code text, parent text, budget integer, since date", chain + cycle + moved)
    write_models(warehouse, HIERARCHY)
    warehouse.sheet(**tabs_in(HIERARCHY))
    totals = """select ancestor_bk, sum(budget), max(depth) from marts.unit_ancestors
        where ancestor_bk in ('u0', 'u6', 'x') group by 1 order by 1"""
    warehouse.build("2026-03-01", "--select", "+unit_ancestors")
    assert warehouse.query(totals) == [("u0", 6, 5), ("u6", 10, 5), ("x", 300, 1)]
    warehouse.build("2026-03-01", "--select", "unit_ancestors", chart_date="2026-01-31")
    assert warehouse.query(totals) == [("u0", 12, 11), ("u6", 6, 5), ("x", 300, 1)]
