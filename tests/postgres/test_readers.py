"""The tab readers, on real roles."""

import psycopg2
import pytest

from tests.postgres.shop import new_role

ATTRIBUTES = (
    "anchor,name,type,historized,check,severity,access\nitem,price,integer,yes,[price] < 6,warn,{}\nitem,name,text,yes"
)


def can_read(shop, role, relation):
    try:
        shop.query(f"select * from {relation}", user=role)
    except psycopg2.errors.InsufficientPrivilege:
        return False
    return True


def test_readers_get_their_schemas_and_lose_only_what_a_build_gave(shop):
    analyst, buyer, guest = new_role(), new_role().title(), new_role()
    shop.query(f'create role {analyst} login; create role "{buyer}" login; create role {guest} login')
    shop.write("models/marts/margins.sql", "select 4321 as margin")
    shop.write("model_tests.yml", f"models: [{{name: item_copy, config: {{grants: {{select: [{guest}]}}}}}}]")
    marts = "name,anchor,source,access\ndim_item,item,,{0}\nitem_copy,,ref('item_now'),\nmargins,,,{0}"
    shop.sheet(attributes=ATTRIBUTES.format(""), marts=marts.format(""), readers=f"role\n{analyst}")
    shop.build("2026-03-01")
    assert shop.query("select price from marts.item_as_of(now())", user=analyst) == [(5,)]
    shop.query(f"create view marts.mine as select * from marts.dim_item; grant select on marts.item_now to {guest}")

    shop.fill("items", [(1, 7, "pen")])
    readers = f"role,access\n{analyst},\n{buyer},buying\n{guest},"
    shop.sheet(attributes=ATTRIBUTES.format("buying"), marts=marts.format("buying"), readers=readers)
    build = shop.start("2026-03-08")
    console = build.communicate()[0]
    assert build.returncode == 0, console
    assert "It is broken by 1 key. The rule reads restricted values" in console
    for catalogue, column in (("information_schema.columns", "column_name"), ("pg_stats", "attname")):
        assert shop.query(f"select * from {catalogue} where {column} ~ 'price$|^margin$'", user=analyst) == []
    assert shop.query("select name, valid_to from marts.item_history", user=analyst) == [("pen", None)]
    plan = shop.query("explain (analyze) select * from marts.item_now", user=analyst)
    assert "Rows Removed" not in str(plan)
    restricted = ["item_now", "item_history", "item_as_of(now())", "dim_item", "margins"]
    assert all(can_read(shop, buyer, f"marts_buying.{name}") for name in restricted)
    assert not any(can_read(shop, analyst, f"marts_buying.{name}") for name in restricted)
    assert can_read(shop, analyst, "marts.item_copy")
    assert not can_read(shop, analyst, "marts.item_as_known(now(), now())")
    with pytest.raises(psycopg2.errors.UndefinedTable):
        shop.query("select * from marts.mine")

    shop.query("drop table intermediate._state")
    shop.sheet(readers=f"role,access\n{buyer},\nnobody,")
    shop.build("2026-03-08", "--select", "_log", fails="names the role nobody, which this server lacks")
    assert [can_read(shop, buyer, f"{schema}.item_now") for schema in ("marts", "marts_buying")] == [True, False]
    held = "select table_name from information_schema.table_privileges where grantee = '{}' order by 1"
    assert shop.query(held.format(analyst)) == []
    assert shop.query(held.format(guest)) == [("item_copy",), ("item_now",)]
