"""What a shared server puts in a load's way: readers' locks, timeouts and the width of a row."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.postgres.shop import SHEET, held, wait_for_blocked


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("select from intermediate.jrn_src__items", "src.mine"),
        # As a query does between the moment that it has its view and the moment that it asks for the view's tables.
        ("comment on view src.mine is null", "intermediate.jrn_src__items"),
    ],
    ids=["table first", "view first"],
)
def test_a_reader_does_not_deadlock_a_change_of_columns(shop, first, then):
    shop.build("2026-03-01", "--select", "+jrn_src__items")
    shop.query("create view src.mine as select item__price from intermediate.jrn_src__items")
    shop.sheet(attributes=SHEET["attributes"].replace("integer", "bigint") + "\nitem,id,integer,no")
    with ThreadPoolExecutor() as pool, closing(shop.engine.connect()) as reader:
        cursor = reader.cursor()
        cursor.execute(f"begin; {first}")
        build = pool.submit(shop.build, "2026-03-02", "--select", "+jrn_src__items")
        wait_for_blocked(shop)
        cursor.execute(f"select item__price from {then}")
        assert cursor.fetchall() == [(5,)]
        cursor.execute("commit")
        build.result()
    assert shop.query("select distinct pg_typeof(item__price)::text from src.mine") == [("bigint",)]


def test_a_materialized_view_that_fails_holds_up_no_load(shop):
    shop.build("2026-03-01")
    shop.query("create materialized view src.mine as select 1 / price as share from marts.dim_item")
    shop.fill("items", [(1, 0, "pen")])
    shop.sheet(attributes=SHEET["attributes"].replace("integer", "bigint"))
    shop.build("2026-03-02")
    shop.expect("marts.dim_item", "price", (0,))
    assert shop.query("select ispopulated from pg_matviews") == [(False,)]


def test_a_statement_timeout_comes_with_a_way_on(shop):
    shop.build("2026-03-01", "--select", "+jrn_src__items")
    shop.query(f"alter database {shop.engine.database} set statement_timeout = '2s'")
    with held(shop, "lock intermediate.jrn_src__items"):
        output = shop.start("2026-03-02", "--select", "jrn_src__items").communicate()[0]
    assert "Failure in jrn_src__items: The server's statement_timeout" in output
    assert "set statement_timeout = 0" in output


def test_a_table_too_wide_for_a_row_is_told_so(shop):
    shop.fill("items", [(1, 5, "x" * 22)])
    shop.sheet(mappings="mart,column,value" + "".join(f"\ndim_item,text_{number},[name]" for number in range(400)))
    shop.build("2026-03-01", "--select", "+dim_item", fails="row is too big")
    [(failure,)] = shop.query("select exception from intermediate._log where not is_success")
    assert "too wide for PostgreSQL" in failure
