"""KPI windows, versions and failures."""

import json

import pytest

from generator.faults import Refusal
from tests.harness.marks import everywhere
from tests.harness.warehouse import generator

HEADER = "kpi_id,metric_name_en,owner,start_date,cron,grain,lookback,sql_query\n"
WINDOW = "[day] between '{start_date}' and '{end_date}'"
FACTS = ("marts.fct_dm_kpi", "kpi_id date value version")


def kpi(name, query, number="", grain="", lookback=""):
    return f'{number},{name},finance,2026-01-01,0 1 * * *,{grain},{lookback},"{query}"\n'


def revenue(factor=1):
    return kpi(
        "revenue", f"select [day] as [date], {factor} * sum(amount) as value from src.sales where {WINDOW} group by 1"
    )


@pytest.fixture
def sales(warehouse):
    rows = [("2025-12-31", 99), ("2026-01-01", 5), ("2026-01-02", 7), ("2026-01-02", 1), ("2026-01-03", 4)]
    warehouse.source("sales", "day date, amount integer", rows)
    return warehouse


def test_windows_replace_and_snapshots_add(sales):
    bounds = "select cast('{start_date}' as date) as [date], 1 as value union all select cast('{end_date}' as date), 2"
    snapshot = kpi("on file", "select cast('{end_date}' as date) as [date], count(*) as value from src.sales")
    others = kpi("weekly", bounds, grain="week", lookback=0) + kpi("monthly", bounds, grain="month") + snapshot
    sales.sheet(kpis=HEADER + revenue() + others)
    sales.build("2026-01-04")
    sales.fill("sales", [("2026-01-01", 50), ("2026-01-02", 7), ("2026-01-05", 2)])
    sales.sheet(kpis=HEADER + revenue(2) + others)
    sales.build("2026-01-06")
    weekly = [(2, "2025-12-29", 1, 1), (2, "2026-01-11", 2, 1)]
    rest = [*weekly, (3, "2026-01-01", 1, 1), (3, "2026-01-31", 2, 1), (4, "2026-01-04", 5, 1), (4, "2026-01-06", 3, 1)]
    sales.expect(*FACTS, (1, "2026-01-01", 5, 1), (1, "2026-01-02", 8, 1), (1, "2026-01-05", 4, 2), *rest)

    for _ in range(2):
        sales.build("2026-01-07", "--select", "kpi_revenue", start_date="2026-01-01", end_date="2026-01-01")
        sales.expect(*FACTS, (1, "2026-01-01", 100, 2), (1, "2026-01-02", 8, 1), (1, "2026-01-05", 4, 2), *rest)
    made_by = sales.query(
        "select value, substr(sql_query, 25, 1) from marts.fct_dm_kpi_defined where kpi_id = 1 order by 1"
    )
    assert made_by == [(4, "2"), (8, "1"), (100, "2")]


def test_a_broken_kpi_stops_and_hides_no_other(sales):
    sales.write("models/marts/all_sales.sql", "{{ config(materialized='ephemeral') }} select * from src.sales")
    broken = {
        "missing": ("select [day] as [date], no_such_column as value from src.sales", "no_such_column"),
        "twice": (f"select [day] as [date], amount as value from src.sales where {WINDOW}", "2 rows for 2026-01-02"),
        "outside": ("select cast('{start_date}' as date) - 1 as [date], 1 as value", "2025-12-31, outside its window"),
        "unnamed": ("select 1 as number", "must return the columns date and value"),
    }
    good = kpi("count", "select max([day]) as [date], count(*) as value from {{ ref('all_sales') }}", 9)
    steps = "with recursive steps as (select 1 as n union all select n + 1 from steps where n < 4)"
    good += kpi("steps", steps + " select date '2026-01-02' as [date], sum(n) as value from steps", 10)
    sales.sheet(kpis=HEADER + "".join(kpi(name, query) for name, (query, _) in broken.items()) + good)
    results = sales.build("2026-01-04", fails="no_such_column")
    for name, (_, message) in broken.items():
        assert message in results[f"kpi_{name}"].message
    assert "model.project.all_sales" in results["kpi_count"].node.depends_on.nodes
    values = [("count", "2026-01-03", 5), ("steps", "2026-01-02", 10)]
    sales.expect("marts.fct_dm_kpi_defined", "metric_name_en date value", *values)


def test_versions_outlive_their_rows_and_ids_are_never_reused(sales):
    sales.sheet(kpis=HEADER + revenue())
    sales.build("2026-01-02")
    sales.sheet(kpis=HEADER + revenue().replace("finance", "sales"))
    sales.build("2026-01-03")
    sales.sheet(kpis=HEADER + kpi("later", "select date '2026-01-01' as [date], 0.5 as value"))
    sales.build("2026-01-04", "--full-refresh")
    sales.expect(
        "marts.dim_kpi",
        "kpi_id version owner is_actual created_at changed_at",
        (1, 1, "finance", False, "2026-01-02", "2026-01-03"),
        (1, 2, "sales", False, "2026-01-03", "2026-01-04"),
        (2, 1, "finance", True, "2026-01-04", None),
    )
    sales.expect(
        *FACTS, (1, "2026-01-01", 5, 1), (1, "2026-01-02", 8, 2), (1, "2026-01-03", 4, 2), (2, "2026-01-01", 0.5, 1)
    )
    shown = generator("kpi-history", "Revenue", "--project-dir", sales.folder)
    assert "version 2, from 2026-01-03 00:00:00 UTC until 2026-01-04" in shown.stdout, shown.stderr
    assert "  owner\n    - finance\n    + sales\nRemoved" in shown.stdout


@everywhere
def test_late_rows_are_taken_in_and_what_was_shown_is_kept(sales, monkeypatch):
    daily = f"select [day] as [date], sum(amount) as value from src.sales where {WINDOW} group by 1"
    counting = (
        "with recursive steps as (select 1 as n union all select n + 1 from steps where n < 3) "
        "select date '2026-01-01' as [date], sum(n) as value from steps"
    ).replace("steps as", "steps (n) as" if sales.engine.name == "trino" else "steps as")
    sales.sheet(kpis=HEADER + kpi("usual", daily) + kpi("short", daily, lookback=1) + kpi("recursive", counting))
    sales.build("2026-01-04")
    sales.fill("sales", [("2025-12-31", 99), ("2026-01-01", 6), ("2026-01-03", 4)])
    sales.build("2026-01-05")
    first, second = "2026-01-04", "2026-01-05"
    sales.expect(
        "marts.fct_dm_kpi_history",
        "kpi_id date value computed_at replaced_at",
        *[(1, "2026-01-01", 5, first, second), (1, "2026-01-01", 6, second, None), (2, "2026-01-01", 5, first, None)],
        *[(number, "2026-01-02", 8, first, second) for number in (1, 2)],
        *[(number, "2026-01-03", 4, first, None) for number in (1, 2)],
        (3, "2026-01-01", 6, first, None),
    )

    sales.fill("sales", [("2026-01-01", 7), ("2026-01-03", 3)])
    monkeypatch.setenv("DBT_ANCHOR_START_DATE", "2026-01-03")
    monkeypatch.setenv("DBT_ANCHOR_END_DATE", "2026-01-03")
    for scheduled, expected in [("", 6), ("1", 7)]:
        monkeypatch.setenv("DBT_ANCHOR_SCHEDULED", scheduled)
        sales.build("2026-01-06", "--select", "kpi_usual")
        sales.expect("kpi_1", "date value", ("2026-01-01", expected), ("2026-01-03", 3))
    assert not [name for name in sales.manifest.env_vars if name.startswith("DBT_ANCHOR_")]

    compiled = sales.dbt("compile", "--select", "dim_kpi", "fct_dm_kpi")
    assert len(sales.query(compiled["fct_dm_kpi"].node.compiled_code)) == len(sales.rows(*FACTS)) == 5
    assert compiled["dim_kpi"].node.compiled_code.count("No query defines dim_kpi") == 1


def test_lost_and_restored_bookkeeping_changes_no_meaning(sales):
    def one(name, value, number=""):
        return kpi(name, f"select date '2026-01-0{value}' as [date], {value} as value", number)

    def restore():
        sales.query("delete from marts.dim_kpi where version > 1")
        sales.query("update marts.dim_kpi set is_actual = true, changed_at = null where kpi_id = 2")

    sales.sheet(kpis=HEADER + one("gone", 1) + one("kept", 1))
    sales.build("2026-01-02")
    sales.sheet(kpis=HEADER + one("kept", 2))
    sales.build("2026-01-03")
    restore()
    sales.build("2026-01-04")
    sales.expect("marts.fct_dm_kpi_defined", "kpi_id version value", (1, 1, 1), (2, 1, 1), (2, 2, 2))

    restore()
    if sales.engine.name not in ("bigquery", "trino"):  # where each model's state is apart
        sales.query("delete from intermediate._state")
    sales.sheet(kpis=HEADER + one("kept", 3))
    sales.build("2026-01-05")
    sales.expect(
        "marts.fct_dm_kpi_history",
        "kpi_id version value computed_at",
        *[(1, 1, 1, "2026-01-02"), (2, 1, 1, "2026-01-02"), (2, 2, 2, "2026-01-03"), (2, 3, 3, "2026-01-05")],
    )
    assert len(sales.rows(*FACTS)) == 4

    with pytest.raises(Refusal, match="belong to the removed KPI gone"):
        sales.sheet(kpis=HEADER + one("kept", 3) + one("new", 4, number=1))
    (sales.folder / "kpi_ids.lock").unlink()
    sales.sheet(kpis=HEADER + one("kept", 3) + one("new", 4))
    sales.build("2026-01-06", fails='(?s)removed KPI "gone".*its own id, 2.*"new" has the id 2.*renamed')


def test_a_kpi_dated_by_its_window_is_computed_one_period_at_a_time(sales):
    total = f"sum(amount) as value from src.sales where {WINDOW}"
    steps = "with recursive steps as (select 1 as n union all select n + 1 from steps where n < 2) "
    sales.sheet(
        kpis=HEADER
        + kpi("by end", f"select cast('{{end_date}}' as date) as [date], {total} having count(*) > 0")
        + kpi("by start", f"{steps}select '{{start_date}}' as [date], {total} having count(*) > 0 -- a note")
        + kpi("by last sale", f"select max([day]) as [date], {total}")
        + kpi("monthly", f"select cast('{{end_date}}' as date) as [date], {total}", grain="month")
    )
    sales.build("2026-01-14")
    sales.fill("sales", [("2026-01-01", 5), ("2026-01-02", 8), ("2026-01-03", 6), ("2026-02-01", 1)])
    sales.build("2026-02-02")
    days = [("2026-01-01", 5), ("2026-01-02", 8), ("2026-01-03", 6), ("2026-02-01", 1)]
    daily = [(number, *day) for number in (1, 2, 3) for day in days]
    sales.expect("marts.fct_dm_kpi", "kpi_id date value", *daily, (4, "2026-01-31", 19), (4, "2026-02-28", 1))


@everywhere
def test_a_kpi_with_dimensions_has_a_value_for_each_set_of_them(warehouse):
    def sheet(dimensions):
        query = (
            "select [day] as [date], store as [Order], till, sum(amount) as value from src.tills "
            f"where {WINDOW} group by 1, 2, 3"
        )
        warehouse.sheet(kpis="dimensions," + HEADER + f'"{dimensions}",' + kpi("takings", query))

    odd, day = 'a "b" \\ é', "2026-01-01"
    kept = [(day, odd, 1, 5), (day, None, None, 2), (day, "", None, 3)]
    warehouse.source("tills", "day date, store text, till integer, amount integer", [*kept, (day, "south", 1, 7)])
    sheet("order, till")
    warehouse.build("2026-01-02", "--select", "dim_kpi", "kpi_takings")
    warehouse.fill("tills", [*kept, (day, odd, 2, 4), (day, None, None, 1)])
    warehouse.build("2026-01-03")
    shown = [(odd, "1", 5), (odd, "2", 4), (None, None, 3), ("", None, 3)]
    warehouse.expect("marts.fct_kpi_takings", "order till value", *shown)
    warehouse.expect(
        "marts.fct_dm_kpi_history",
        "value computed_at replaced_at",
        *[(5, "2026-01-02", None), (3, "2026-01-02", None), (4, "2026-01-03", None), (3, "2026-01-03", None)],
        *[(2, "2026-01-02", "2026-01-03"), (7, "2026-01-02", "2026-01-03")],
    )
    as_text = "to_json_string(dimensions)" if warehouse.engine.name == "bigquery" else "cast(dimensions as text)"
    [(dimensions,)] = warehouse.query(f"select {as_text} from marts.fct_dm_kpi_defined where value = 5")
    assert json.loads(dimensions) == {"order": odd, "till": "1"}

    sheet("order")
    warehouse.build("2026-01-04", "--select", "dim_kpi", "kpi_takings", fails="2 rows for 2026-01-01.*date and order")
    warehouse.expect("marts.fct_kpi_takings", "order value", *[(store, value) for store, _, value in shown])
    with pytest.raises(Refusal, match='every KPI has a column "value"'):
        sheet("till, value")


def test_erase_names_the_kpis_whose_dimensions_may_hold_a_value(warehouse):
    warehouse.source("people", "id integer, name text", [(1, "Ann"), (2, "Bo")])
    count = "select cast('{end_date}' as date) as [date], name, 1 as value from {{ ref('person_now') }}"
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,people,current,id",
        anchors="name,key_type,feed\nperson,integer,people",
        attributes="anchor,name,type\nperson,name,text",
        kpis=f"dimensions,{HEADER}name,{kpi('named', count)},{kpi('plain', count + ' limit 1')}",
    )
    warehouse.build("2026-01-01")
    said = warehouse.command("erase person 1 --yes")
    assert ("intermediate.kpi_1_history" in said, "kpi_2" in said) == (True, False)
    warehouse.query("delete from intermediate.kpi_1_history where dimensions ->> 'name' = 'Ann'")
    warehouse.build("2026-01-01")
    warehouse.expect("marts.fct_kpi_named", "name value", (None, 1), ("Bo", 1))


def test_the_tables_of_earlier_releases_go_on_whole(sales):
    """The KPIs 1 and 2 are from before a history was kept, and 2 and 4 have left the sheet."""
    columns = '"date" date, "value" numeric(38,9), kpi_id integer, version integer'
    sales.query("create schema intermediate")
    for number in (1, 2, 3, 4):
        table, row = f"intermediate.kpi_{number}", f"'2025-06-01', 9, {number}, 1"
        sales.query(f'create table {table} ({columns}, primary key ("date")); insert into {table} values ({row})')
        if number > 2:
            sales.query(f"create table {table}_history ({columns}, computed_at timestamptz, replaced_at timestamptz)")
            sales.query(f"insert into {table}_history values ({row}, '2025-06-02 00:00+00', null)")
    sales.query("update intermediate.kpi_3 set value = 8")  # restored without its history
    sales.query("create table intermediate.kpi_2030 (target integer)")
    sales.query("create view src.report as select value from intermediate.kpi_3")
    today = "select cast('{end_date}' as date) as [date], 1 as value"
    sales.sheet(kpis=HEADER + kpi("one", today, 1) + kpi("three", today, 3) + kpi("new", today, 5))
    sales.write("models/marts/reader.sql", "select value from {{ ref('kpi_new') }}")
    sales.build("2026-01-02", "--empty")
    sales.build("2026-01-02")
    past = [(1, 9, None, None), (2, 9, None, None), (4, 9, "2025-06-02", None), (3, 9, "2025-06-02", "2026-01-02")]
    new = [(number, value, "2026-01-02", None) for number, value in [(1, 1), (3, 1), (3, 8), (5, 1)]]
    sales.expect("marts.fct_dm_kpi_history", "kpi_id value computed_at replaced_at", *past, *new)
    sales.expect("marts.fct_dm_kpi", "kpi_id value", (1, 9), (1, 1), (2, 9), (3, 8), (3, 1), (4, 9), (5, 1))
    sales.expect("src.report", "value", (8,), (1,))
    sales.expect("marts.reader", "value", (1,))


def test_a_clone_has_productions_values_and_writes_only_its_own(sales):
    sales.sheet(kpis=HEADER + revenue())
    sales.build("2026-01-02")
    state = sales.saved_state()
    sales.use_profile(sales.engine.profile | {"schema": "mine"})
    sales.dbt("clone", *state)
    sales.fill("sales", [("2026-01-03", 4)])
    sales.build("2026-01-03", start_date="2026-01-03")
    before = [("2026-01-01", 5), ("2026-01-02", 8)]
    for table in ("mine_marts.fct_dm_kpi", "mine_intermediate.kpi_1"):
        sales.expect(table, "date value", *before, ("2026-01-03", 4))
    sales.expect("marts.fct_dm_kpi", "date value", *before)


def test_plan_foresees_a_new_kpis_views_and_prune_keeps_its_values(sales):
    by_amount = kpi("sizes", f"select [day] as [date], amount, 1 as value from src.sales where {WINDOW}")
    sales.sheet(kpis=HEADER + revenue())
    sales.build("2026-01-01")
    sales.sheet(kpis=f"dimensions,{HEADER},{revenue()}amount,{by_amount}")
    plan = {decision["model"]: decision["action"] for decision in json.loads(sales.command("plan --json"))["decisions"]}
    assert [plan[name] for name in ("kpi_sizes", "fct_kpi_sizes", "fct_dm_kpi")] == ["create", "create", "define"]
    sales.build("2026-01-01")
    sales.sheet(kpis=HEADER + revenue())
    assert "marts.fct_kpi_sizes" in sales.command("prune --yes")
    sales.expect("marts.fct_dm_kpi", "kpi_id value", (1, 5), (2, 1))
