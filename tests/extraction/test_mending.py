"""Copies together with erase, undo and a source that changes."""

import pytest

from tests.harness.warehouse import uid


def test_erase_reaches_every_copy_and_changes_no_row_that_is_read(warehouse, lite, command):
    lite("""
        create table person (id integer, email text, team integer, note text);
        insert into person values (1, 'me.a@x', 7, 'me'), (1, 'me.z@x', 8, 'me'), (1, 'me.zz@test', 9, 'me'),
            (2, 'bob@x', 8, 'b'), (3, 'me.left@x', 7, 'me')""")
    warehouse.write("sheet/sources.csv", """\
        source,table,feed,connection,kind,key,filter,choose,deleted
        s,person,,lite,current,id,email not like '%@test',email desc,email like '%left%'
        s,person,team,lite,current,team,,email desc,
        s,person,raw,lite,,,email not like '%@test',,
    """)  # fmt: skip
    warehouse.sheet(
        anchors="name,key_type,feed\nperson,integer,person\nteam,integer,team",
        attributes="anchor,name,type,value\nperson,email,text,\nteam,speaker,bigint,id",
        ties="anchor1,anchor2,cardinality,value\nperson,team,many-to-one,team",
    )
    command(warehouse, "extract")
    warehouse.build()

    said = warehouse.command("erase person 1 3 --yes")

    assert all(f"s__{feed}" in said for feed in ("person", "team", "raw"))
    for is_copied_again in (False, True):
        if is_copied_again:
            command(warehouse, "extract")
        for feed in ("person", "team", "raw"):
            assert set(warehouse.rows(f"{warehouse.engine.prefix}landing.s__{feed}", "email")) == {(None,), ("bob@x",)}
        warehouse.build()
        warehouse.expect("marts.person_now", "person_bk email @team_id", (1, None, 8), (2, "bob@x", 8))
        warehouse.expect("marts.team_now", "team_bk speaker", (7, 3), (8, 1), (9, 1))
        warehouse.expect("staging.stg_s__raw", "team", (7,), (8,), (8,), (7,))


@pytest.mark.slow
def test_an_erased_value_does_not_land_while_the_state_is_lost(duck, lite, command):
    lite("create table person (id integer, email text); insert into person values (1, 'me@x'), (2, 'bob@x')")
    duck.sheet(
        sources="source,table,connection,kind,key\ns,person,lite,current,id",
        anchors="name,key_type,feed\nperson,integer,person",
        attributes="anchor,name,type\nperson,email,text",
    )
    command(duck, "extract")
    duck.build()
    duck.command("erase person 1 --yes")
    duck.query("drop table intermediate._state")
    command(duck, "extract")
    duck.expect("landing.s__person", "id email", (1, None), (2, "bob@x"))


def test_a_copy_from_before_an_undo_is_not_loaded_and_status_knows_of_a_failed_one(warehouse, lite, command):
    lite("create table client (id integer, tier text, raw blob); insert into client values (1, 'gold', x'11ee41')")
    warehouse.sheet(
        sources="source,table,connection,kind,key\ns,client,lite,current,id",
        anchors="name,key_type,feed\nclient,integer,client",
        attributes="anchor,name,type,historized,value\nclient,tier,text,yes,\nclient,code,text,,([raw])",
        marts="name,anchor\ndim_client,client",
        mappings="mart,column,value\ndim_client,tier,[tier]\ndim_client,code,[code]",
    )
    for day in ("2026-03-01", "2026-03-09"):
        command(warehouse, "extract")
        warehouse.build(day)
        lite("update client set tier = 'unknown'")
    warehouse.command("undo client --since 2026-03-09T00:00:00Z --yes")
    lite("alter table client rename to away")
    command(warehouse, "extract", fails=True)

    warehouse.build()

    warehouse.expect("marts.dim_client", "tier code", ("gold", "\\x11ee41"))
    assert "shows no table client" in warehouse.command("status", exits=1)
    warehouse.build(reset=["client"], fails="before its last undo")

    lite("alter table away rename to client; update client set tier = 'silver'")
    command(warehouse, "extract")
    warehouse.build()
    warehouse.expect("marts.client_history", "tier", ("gold",), ("silver",))
    assert "last copy" in warehouse.command("status")


def test_a_copied_tables_new_columns_are_named_and_drafted(duck, lite, command):
    lite(
        "create table client (id integer primary key, name text, unwanted text); insert into client values (1, 'Ann', 'x')"
    )
    duck.sheet(
        sources="source,table,connection,kind,key\ns,client,lite,current,id",
        anchors="name,key_type,feed\nclient,integer,client",
        attributes="anchor,name,type\nclient,name,text",
    )
    assert "unwanted" not in command(duck, "extract")
    duck.build()
    lite("alter table client add column tier text default 'gold'")
    for _ in range(2):
        assert "not recorded: tier." in command(duck, "extract")
    assert "not recorded: tier." in duck.command("status")

    assert "1 to attributes" in command(duck, "add", "s", "client")
    duck.sheet()
    duck.build(fails="lacks tier.*extract s.client")
    assert "tier" not in command(duck, "extract")
    duck.build()
    duck.expect("marts.client_now", "name tier", ("Ann", "gold"))

    lite("alter table client drop column name; alter table client drop column tier")
    assert "name, named in attributes!B2\n  tier, named in attributes!B3" in command(duck, "extract", fails=True)


def test_lost_columns_are_all_named_and_can_be_retired(warehouse):
    rows = [(n, "2020-01-01", "f", 5) for n in range(30)]
    warehouse.source("client", "id integer, since date, fax text, pay integer", rows)
    attributes = (
        "anchor,name,type,historized,feed,value\nclient,fax,text,yes,client,{}\nclient,pay,integer,yes,dated,{}"
    )
    warehouse.sheet(
        sources="source,table,feed,kind,key,valid_from\nsrc,client,,current,id,\nsrc,client,dated,history,id,since",
        anchors="name,key_type,feed\nclient,integer,client",
        attributes=attributes.format("upper(fax)", ""),
    )
    warehouse.build("2026-03-01")
    for change in ("drop column fax cascade", "drop column pay cascade", "add column tier text"):
        warehouse.query(f"alter table src.client {change}")
    warehouse.query("insert into src.client values (0, '2021-01-01', 'gold')")

    warehouse.build("2026-03-02", fails=r"fax, named in attributes!value of client.fax")
    said = warehouse.command("plan", exits=1)
    for line in ("lost fax, named in attributes!F2", "lost pay, named in attributes!B3", "not recorded: tier."):
        assert line in said

    warehouse.sheet(attributes=attributes.format("null", "null"))
    warehouse.build("2026-03-03")
    of_key = "select {}, valid_from, valid_to from intermediate.{} where client_id = '" + uid(0) + "'"
    assert warehouse.query(of_key.format("fax", "cl_fax_client_fax_his")) == [("F", "2026-03-01", "2026-03-03")]
    assert warehouse.query(of_key.format("pay", "cl_pay_client_pay_his")) == [(5, "2020-01-01", "2021-01-01")]


def test_a_copy_loses_what_has_expired_and_keeps_what_erase_spares(duck, lite, command):
    lite("""
        create table staff (id integer, address text, pay integer, since date);
        insert into staff values (1, 'Old Lane', 10, '2001-01-01'), (1, 'New Street', 20, '2005-01-01')""")
    duck.sheet(
        sources="source,table,connection,kind,key,valid_from\ns,staff,lite,history,id,since",
        anchors="name,key_type,feed\nemployee,integer,staff",
        attributes="anchor,name,type,historized,keep_for\nemployee,address,text,yes,3 years\nemployee,pay,integer,yes,",
    )
    command(duck, "extract")
    duck.build()
    for removal, addresses in [("expire", [None, "New Street"]), ("erase employee 1 --keep pay", [None, None])]:
        for arguments in ([*removal.split(), "--yes"], ["extract"]):
            command(duck, *arguments)
            assert duck.query("select address, cast(pay as integer) from landing.s__staff order by since") == list(
                zip(addresses, [10, 20], strict=True)
            )
