"""Changes, cached marts, and marts that follow edits of the sheet."""

from itertools import pairwise

import pytest

from tests.harness.marks import everywhere
from tests.harness.warehouse import same, uid


@pytest.fixture
def shop(warehouse):
    warehouse.source("items", "id integer, price integer, name text", [(1, 5, "pen"), (2, 7, "ink")])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,items,current,id",
        anchors="name,key_type,feed\nitem,integer,items",
        attributes="anchor,name,type,historized,description\nitem,price,integer,yes,In cents.\nitem,name,text,no,",
    )
    return warehouse


@everywhere
def test_changes_lists_what_changed_from_what_to_what(shop):
    shop.write(
        "models/marts/recent.sql",
        "select * from {{ dbt_anchor.changes('item', '2026-03-02', '2026-03-04') }} as changes",
    )
    for at, rows in [
        ("01", [(1, 5), (2, 7)]),
        ("02", [(1, 6), (2, None)]),
        ("03", [(1, 6), (2, 8)]),
        ("04", [(1, 9), (2, 8)]),
    ]:
        shop.fill("items", [(*row, "pen") for row in rows])
        shop.build(f"2026-03-{at}")
    shop.expect(
        "marts.recent",
        "item_bk attribute changed_at old_value new_value",
        (1, "price", "2026-03-02", "5", "6"),
        (2, "price", "2026-03-02", "7", None),
        (2, "price", "2026-03-03", None, "8"),
    )


def test_a_mart_follows_its_mapping_and_days_follow_the_zone(shop):
    shop.sheet(
        marts="name,anchor,history\ndim_item,item,period",
        mappings="mart,column,value\ndim_item,price,[price]\ndim_item,name,[name]",
    )
    shop.build("2026-03-01 20:00:00", timezone="Asia/Tokyo")
    shop.query("create view src.mine as select item_id, price from marts.dim_item")
    shop.sheet(mappings="mart,column,value\ndim_item,price,[price] + 1\ndim_item,name,[name]")
    shop.build("2026-03-01 20:00:00", timezone="Asia/Tokyo")
    shop.expect("marts.dim_item", "price name", (6, "pen"), (8, "ink"))

    shop.sheet(
        marts="name,anchor,history\ndim_item,item,daily", mappings="mart,column,value\ndim_item,price,[price] * 1.5"
    )
    shop.build("2026-03-02 16:00:00", timezone="Asia/Tokyo")
    shop.expect(
        "marts.dim_item",
        "date price",
        *((date, price) for date in ("2026-03-02", "2026-03-03") for price in (7.5, 10.5)),
    )
    same(shop.query("select * from src.mine"), [(uid(1), 7.5), (uid(2), 10.5)] * 2)


def description_of(warehouse, table, column):
    schema, name = table.split(".")
    if warehouse.engine.name == "bigquery":
        found = warehouse.engine.client.get_table(warehouse.engine.qualify(table))
        return found.description, next(field.description for field in found.schema if field.name == column)
    if warehouse.engine.name == "trino":
        schema = warehouse.engine.prefix + schema
        return warehouse.query(
            f"select (select comment from system.metadata.table_comments where catalog_name = 'lake' and schema_name = '{schema}' and table_name = '{name}'), "
            f"comment from information_schema.columns where table_schema = '{schema}' and table_name = '{name}' and column_name = '{column}'"
        )[0]
    if warehouse.engine.name == "duckdb":
        about = f"schema_name = '{schema}' and table_name = '{name}'"
        return warehouse.query(
            f"select (select comment from duckdb_tables() where {about}), comment from duckdb_columns() where {about} and column_name = '{column}'"
        )[0]
    return warehouse.query(
        f"select obj_description(attrelid), col_description(attrelid, attnum) from pg_attribute where attrelid = '{table}'::regclass and attname = '{column}'"
    )[0]


@everywhere
def test_cached_marts_refresh_in_order_and_keep_their_descriptions(shop):
    shop.write("models/marts/fct_total.sql", "select sum(price) as total from marts.dim_item")
    shop.query("create view src.doubled as select price * 2 as price from src.items")
    shop.sheet(
        marts="""
            name,anchor,source,schema,alias,launch_order
            last_copy,,marts.copy_of_total,,,
            doubled,,src.doubled,,,
            total_copy,,ref('fct_total'),,copy_of_total,30
            fct_total,,,,,20
            dim_item,item,,,,10
            items_copy,,ref('item_now'),reports,,
        """,
        mappings="mart,column,value\ndim_item,price,[price]",
        tables="""
            table,option,option_name,option_value
            fct_total,description,,It's {{ all }} of it.
            fct_total,label,Creator,Анна K.
            marts.copy_of_total,description,,A copy.
        """,
        fields="table,field,description\nfct_total,total,The sum.",
    )
    shop.build("2026-03-01")
    shop.fill("items", [(1, 10, "pen"), (2, 7, "ink")])
    results = shop.build("2026-03-02")
    shop.expect("marts.last_copy", "total", (17,))
    shop.expect("marts.doubled", "price", (20,), (14,))
    shop.expect("reports.items_copy", "name price", ("pen", 10), ("ink", 7))
    times = [results[name].timing[-1] for name in ("dim_item", "fct_total", "total_copy", "last_copy", "doubled")]
    assert all(earlier.completed_at <= later.started_at for earlier, later in pairwise(times))

    assert description_of(shop, "marts.fct_total", "total") == ("It's {{ all }} of it.", "The sum.")
    assert description_of(shop, "marts.copy_of_total", "total") == ("A copy.", "The sum.")
    assert description_of(shop, "marts.dim_item", "price")[1] == "In cents."
    assert description_of(shop, "intermediate.it_pri_item_price_his", "price") == ("In cents.", "In cents.")
    if shop.engine.name == "bigquery":
        labels = shop.engine.client.get_table(shop.engine.qualify("marts.fct_total")).labels
        assert labels == {
            "creator": "анна_k_",
            "generator_type": "hand-written",
            "generator_name": "dbt-anchor",
            "dag_name": "marts",
        }

    shop.query("drop view src.doubled")
    shop.query("create view src.doubled as select cast(concat(name, '!') as integer) as price from src.items")
    shop.build("2026-03-03", fails="doubled")
    shop.expect("marts.doubled", "price", (20,), (14,))


def test_marts_notice_a_start_that_moves_and_a_since_that_arrives(warehouse):
    warehouse.source("events", "id integer, tag integer, changed date", [(1, 7, "2026-01-01"), (2, 7, "2026-01-05")])
    warehouse.sheet(
        sources="source,table,kind,key,valid_from\nsrc,events,changes,id,changed",
        anchors="name,key_type,feed\nitem,integer,events\ntag,integer,",
        ties="anchor1,anchor2,cardinality,value\nitem,tag,many-to-one,tag",
        marts="name,anchor,history,since\ndim_tag,tag,period,\nfct_item,item,daily,2026-03-02",
    )
    warehouse.build("2026-03-01")
    warehouse.fill("events", [(1, 8, "2026-01-01")])
    warehouse.build("2026-03-02")
    warehouse.expect("marts.dim_tag", "@tag_id valid_from", (7, "2026-01-05"), (8, "2026-01-01"))
    warehouse.expect("marts.fct_item", "@item_id date", (1, "2026-03-02"), (2, "2026-03-02"))
