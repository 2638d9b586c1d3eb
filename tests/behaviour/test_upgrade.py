"""A warehouse in an older format goes on whole. tests/fixtures has a sheet for each, and a dump for each engine."""

import shutil
import uuid

from tests.harness.marks import on
from tests.harness.warehouse import ROOT

COLUMNS_OF_BACKUP = "select column_name from information_schema.columns where table_name = 'backup'"


def restore(warehouse, number):
    fixture = ROOT / "tests" / "fixtures" / f"format_{number}"
    warehouse.query((fixture / f"{warehouse.engine.name}.sql").read_text(encoding="utf-8"))
    shutil.copy(fixture / "kpi_ids.lock", warehouse.folder)
    warehouse.sheet(**{tab.stem: tab.read_text(encoding="utf-8") for tab in (fixture / "sheet").iterdir()})


@on("duckdb", "postgres")
def test_format_1_rewrites_no_core_row_and_makes_no_kpi_version(warehouse):
    restore(warehouse, 1)
    # Format 1 counted a first load's duplicates among a journal's rows.
    overstated = """replace(state, '"rows": ', '"rows": 1')"""
    warehouse.query(f"update intermediate._state set state = {overstated} where name like '%.jrn%'")
    corrected = "te_tit_team_title_his"  # a valid_to in the year 9999 is now open
    tables = [table for table in warehouse.core_tables() if table != corrected]
    before = warehouse.snapshot([f"intermediate.{table}" for table in tables])
    versions = warehouse.rows("marts.dim_kpi", "kpi_id version is_actual sql_query")
    assert len(versions) == 2

    _, results = warehouse.planned_build("2026-03-03")
    assert warehouse.snapshot(list(before)) == before
    journals = [f"jrn_src__{feed}" for feed in ("clients", "events", "teams")]
    assert {results[table].adapter_response["rows_affected"] for table in tables + journals} == {0}
    warehouse.expect(corrected, "title valid_to", ("Red", None), ("Blue", None))
    warehouse.expect("marts.dim_kpi", "kpi_id version is_actual sql_query", *versions)
    values = [("2026-03-01", 20, 1), ("2026-03-02", 2, 2), ("2026-03-03", 2, 2)]
    warehouse.expect("marts.fct_dm_kpi", "date value version", *values)

    # A load of format 1 can be undone, and a row that lost then still loses.
    warehouse.command("undo clients --since 2026-03-02 --yes")
    warehouse.query("delete from src.events where seq = 2")
    warehouse.build("2026-03-04")
    warehouse.expect(
        "marts.client_history",
        "client_bk town status valid_from valid_to",
        (1, None, "paid", "2026-02-01", "2026-03-01"),
        (1, "Oslo", "paid", "2026-03-01", "2026-03-04"),
        (1, "Bern", "paid", "2026-03-04", None),
        (2, "Riga", None, "2026-03-01", "2026-03-04"),
        (3, "Rome", None, "2026-03-04", None),
    )
    warehouse.expect("marts.dim_client", "@client_id team", (1, None), (1, "Red"), (1, "Blue"), (2, "Red"), (3, "Red"))


@on("duckdb", "postgres")
def test_format_2_keeps_its_past_and_the_users_views_and_grants(warehouse):
    restore(warehouse, 2)
    is_postgres, reader = warehouse.engine.name == "postgres", f"reader_{uuid.uuid4().hex[:8]}"
    warehouse.query("create view src.mine as select client_bk, city, valid_from, valid_to from marts.client_history")
    warehouse.query("create table src.backup as select * from intermediate.jrn_src__lines")
    if is_postgres:
        warehouse.query(f"""
            create role {reader}; grant usage on schema marts to {reader};
            grant select on all tables in schema marts to {reader}""")
    before = warehouse.snapshot()

    warehouse.planned_build("2026-03-03")
    assert warehouse.snapshot() == before
    warehouse.expect("marts.fct_dm_kpi", "date value", ("2026-03-01", 2), ("2026-03-02", 1), ("2026-03-03", 1))
    if is_postgres:
        assert warehouse.query(f"set role {reader}; select city from marts.client_as_of(now())") == [("Bern",)]
        assert not warehouse.query("select 1 from pg_namespace where nspname = 'intermediate_state'")

    # The takeover is recorded by now, and a journal of format 2 can still be restored.
    warehouse.query("drop table intermediate._state; drop table src.old cascade")
    columns = ", ".join(name for (name,) in warehouse.query(COLUMNS_OF_BACKUP))
    warehouse.query("delete from intermediate.jrn_src__lines")
    warehouse.query(f"insert into intermediate.jrn_src__lines ({columns}) select {columns} from src.backup")
    warehouse.build("2026-03-04")
    cities = [(1, "Oslo", "2026-03-01", "2026-03-02"), (2, "Riga", "2026-03-01", "2026-03-02")]
    warehouse.expect("src.mine", "client_bk city valid_from valid_to", *cities, (1, "Bern", "2026-03-02", None))
    warehouse.expect("marts.line_history", "line_bk amount valid_to", ("7|1", 10, "2026-02-10"), ("7|1", 20, None))
