"""Values that stopped holding long ago go for good, and `erase --keep` spares some. Expiry goes by the real clock."""

import datetime as dt
from random import Random

from tests.harness.marks import BIGQUERY, on, slow
from tests.harness.rules import Feed, Statement
from tests.harness.seeds import materialize_by, seeded

TODAY = dt.datetime.now(dt.UTC).date()
ATTRIBUTES = "anchor,name,type,historized,keep_for,feed,value,renamed_from\n"
STAFF = [
    (1, "Ann", "Old Lane", 10, "2001-01-01"),
    (1, "Ann", "Long Road", 10, "2005-01-01"),
    (1, "Ann", "Long Road", 20, "2008-01-01"),
    (1, "Ann", "New Street", 20, str(TODAY.replace(day=1))),
]


def day(number):
    """The 30th is 1,000 days ago."""
    return None if number is None else str(TODAY + dt.timedelta(days=number - 1030))


def staff(warehouse):
    warehouse.source("staff", "id integer, name text, address text, pay integer, since date", STAFF)
    warehouse.sheet(
        sources="source,table,kind,key,valid_from\nsrc,staff,history,id,since",
        anchors="name,key_type,feed\nemployee,integer,staff",
        attributes=ATTRIBUTES + "employee,name,text,no\nemployee,address,text,yes,10 years\nemployee,pay,integer,yes",
        marts="name,anchor,history\ndim_employee,employee,period",
        mappings="mart,column,value\ndim_employee,address,[address]",
    )
    warehouse.build()


@on("duckdb", slow("postgres"))
def test_an_expired_value_stays_away_through_a_reread_a_restore_and_a_lost_state(warehouse):
    def holders():
        tables = ("intermediate.jrn_src__staff", "intermediate.em_add_employee_address_his", "marts.dim_employee")
        return [table for table in tables if "Old Lane" in str(warehouse.query(f"select * from {table}"))]

    staff(warehouse)
    warehouse.query("create table src.backup as select * from intermediate.jrn_src__staff")
    assert "keep_for of employee.address is new" in warehouse.command("expire --scheduled", exits=1)
    assert "employee.address, 10 years: of 1 keys" in warehouse.command("expire", exits=1, answer="n\n")
    assert len(holders()) == 3
    warehouse.command("expire --yes")
    assert not holders()
    assert "Nothing is due" in warehouse.command("expire --scheduled")

    warehouse.query(
        "delete from intermediate.jrn_src__staff; insert into intermediate.jrn_src__staff select * from src.backup"
    )
    warehouse.engine.lose_state()
    warehouse.build(None, "--full-refresh")
    assert not holders()
    warehouse.expect("marts.employee_history", "address pay", (None, 10), *(row[2:4] for row in STAFF[1:]))
    warehouse.query("drop table intermediate._expired")
    warehouse.build(fails="_expired has lost rows of employee.address")


@on("postgres", slow("duckdb"), BIGQUERY)
def test_erase_spares_what_it_is_told_to_keep_under_a_later_name_too(warehouse):
    staff(warehouse)
    assert "no attribute of employee" in warehouse.command("erase employee 1 --keep pya --yes", exits=1)
    warehouse.command("erase employee 1 --keep pay --yes")
    history = [(None, None, 10, "2001-01-01"), (None, None, 20, "2008-01-01")]
    warehouse.expect("marts.employee_history", "name address pay valid_from", *history)
    if warehouse.engine.name == "bigquery":
        return
    renamed = "employee,name,text,no\nemployee,address,text,yes\nemployee,salary,integer,yes,,,pay,pay"
    warehouse.sheet(attributes=ATTRIBUTES + renamed)
    warehouse.build()
    warehouse.expect("marts.employee_history", "name address salary valid_from", *history)
    warehouse.command("erase employee 1 --yes")
    warehouse.expect("marts.employee_history", "salary", [None])


@on("duckdb", slow("postgres"), BIGQUERY)
def test_a_static_value_expires_with_its_key_though_another_feed_still_gives_it(warehouse):
    warehouse.source("staff", "id integer", [(1,), (2,), (3,)])
    warehouse.source("phones", "id integer, phone text", [(1, "replaced"), (2, "of a leaver"), (3, "unlisted")])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,staff,current,id\nsrc,phones,current,id",
        anchors="name,key_type,feed\nemployee,integer,staff",
        attributes=ATTRIBUTES + "employee,phone,text,no,1000 days,phones",
    )
    warehouse.build(day(1))
    warehouse.fill("staff", [(1,), (3,)])
    warehouse.fill("phones", [(1, "present"), (2, "of a leaver")])
    warehouse.build(day(2))
    warehouse.command("expire --yes")
    warehouse.build()
    assert set(warehouse.rows("jrn_src__phones", "employee__phone")) == {(None,), ("present",), ("unlisted",)}
    warehouse.expect("marts.employee_history", "employee_bk phone", (1, "present"), (2, None), (3, "unlisted"))


@seeded("duckdb")
def test_expiry_takes_the_intervals_that_ended_before_its_time_and_no_others(warehouse, seed):
    materialize_by(warehouse, seed)
    random, feed, rows = Random(seed), Feed("history", is_timed=True), {}
    warehouse.sheet(
        sources="source,table,kind,key,valid_from,valid_to\nsrc,spans,history,id,since,until",
        anchors="name,key_type,feed\nitem,integer,spans",
        attributes=ATTRIBUTES + "item,word,text,yes,1000 days\nitem,copy,text,yes,,,word",
    )

    def load(now, count):
        for _ in range(count):
            start = random.randrange(50)
            end = random.choice([None, None, start + random.randrange(1, 9)])
            rows[random.randrange(30), start] = (random.choice(["a", "a", "b", None]), end)
        feed.load([(*slot, Statement((word,), end)) for slot, (word, end) in rows.items()], now)
        table = [(key, word, day(start), day(end)) for (key, start), (word, end) in rows.items()]
        warehouse.source("spans", "id integer, word text, since date, until date", table)
        warehouse.build(day(now))

    load(60, 150)
    before = dict(rows)
    load(61, 40)
    warehouse.command(f"undo spans --since {day(61)} --yes")
    feed.undo(61, 62)
    rows = before
    assert "Build, and expire again" in warehouse.command("expire --yes", exits=1)
    load(62, 0)
    warehouse.command("expire --yes")
    load(63, 0)

    def intervals(kept_after):
        every = feed.intervals(lambda values: values[0])
        return [(*row[:2], day(row[2]), day(row[3])) for row in every if row[3] is None or row[3] > kept_after]

    warehouse.expect("it_wor_item_word_his", "@item_id word valid_from valid_to", *intervals(30))
    warehouse.expect("it_cop_item_copy_his", "@item_id copy valid_from valid_to", *intervals(-1))


@on("duckdb", slow("postgres"))
def test_a_value_that_expired_with_a_takeover_is_not_loaded_again(warehouse):
    warehouse.source("old", "id integer, tier text", [(1, "tin")])
    warehouse.source("new", "id integer, tier text", [(1, "gold")])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,old,current,id\nsrc,new,current,id",
        anchors="name,key_type,feed\nclient,integer,old",
        attributes="anchor,name,type,historized,keep_for,feed,replaced_by\n"
        "client,tier,text,yes,1000 days,old,new\nclient,tier,text,yes,,new,",
    )
    warehouse.build(day(1), "--exclude", "stg_src__new", "jrn_src__new")
    warehouse.build(day(2))
    warehouse.command("expire --yes")
    warehouse.build()
    warehouse.expect("jrn_src__old", "client__tier", [None])
    warehouse.expect("marts.client_history", "tier", [None], ["gold"])


@on("duckdb", slow("postgres"))
def test_an_expired_value_stays_away_through_renames_and_a_reset(warehouse):
    staff(warehouse)
    warehouse.command("expire --yes")
    unmapped = {"marts": "name,anchor", "mappings": "mart,column,value"}
    warehouse.sheet(**unmapped, attributes=ATTRIBUTES + "employee,home,text,yes,10 years,,address,address")
    warehouse.build()
    warehouse.build(reset=["staff"])
    warehouse.expect("marts.employee_history", "home", [None], ["Long Road"], ["New Street"])
    warehouse.sheet(
        anchors="name,key_type,feed\nperson,integer,staff",
        attributes=ATTRIBUTES + "person,home,text,yes,0 days,,address",
    )
    warehouse.build()
    warehouse.expect("marts.person_history", "home", [None], ["Long Road"], ["New Street"])
    warehouse.command("expire --yes")
    tables = warehouse.query("select table_name from information_schema.tables where table_schema = 'intermediate'")
    assert not [name for (name,) in tables if "Long Road" in str(warehouse.query(f"select * from intermediate.{name}"))]
