"""Sources in Hive, and a warehouse that must not be."""

import pytest

from tests.lake.clients import day, define

pytestmark = pytest.mark.trino


def test_a_hive_table_is_drafted_and_loaded(lake):
    schema = f"{lake.engine.prefix}shop"
    lake.query(f"create schema hive.{schema}")
    lake.query(
        f"create table hive.{schema}.stores as select smallint '7' as id, cast('Oslo' as char(9)) as city, "
        "real '10.2' as area, timestamp '2026-03-01 10:00:00.500' as opened, array['a', 'b'] as tags, 1.50 as rent"
    )
    lake.command(f"add shop stores --key id --schema {schema} --database hive")
    lake.sheet()
    lake.build(day(2))
    [view] = [name for (name,) in lake.query(f"show tables from {lake.engine.prefix}marts like '%now'")]
    lake.expect(
        f"marts.{view}", "city area opened tags rent", ("Oslo", 10.2, "2026-03-01 10:00:00.500000", '["a","b"]', 1.5)
    )


def test_a_warehouse_outside_iceberg_is_refused(lake):
    define(lake, [])
    lake.use_profile(lake.engine.profile | {"database": "hive"})
    lake.dbt("run", fails="must be an Iceberg catalog")
