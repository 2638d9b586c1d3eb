"""What `add` makes of histories, lists and new columns. The data is made up."""

import os

import sqlalchemy as sa
from sqlalchemy.dialects import mssql, oracle

from dbt_anchor.drafting.remote import reflected_column
from dbt_anchor.extraction.dialects.base import Dialect
from tests.extraction.test_drafts import tab
from tests.harness.warehouse import write_sheet

STAFF = """
    create table person (id int primary key, grade varchar(1) not null check (grade in ('a', 'b')), deleted_at timestamp null);
    create table team (id int primary key, grade varchar(1) check (grade in ('a', 'b')), is_open int check (is_open in (0, 1)));
    create table pay (person_id int references person (id), from_date date, to_date date, amount int, updated_at date,
        primary key (person_id, from_date));
    create table title (person_id int references person (id), title varchar(9), from_date date, to_date date,
        primary key (person_id, title, from_date));
    create table member (person_id int references person (id), team_id int references team (id), from_date date, to_date date,
        primary key (person_id, team_id));
    create table steward (person_id int references person (id), team_id int references team (id), from_date date, to_date date,
        primary key (person_id, team_id));
    create table visitor (person_id int references person (id), team_id int references team (id), from_date date, to_date date,
        primary key (person_id, team_id, from_date));
    create table contract (id int primary key, person_id int not null references person (id), start_date date, end_date date);
    insert into person values (1, 'a', null), (2, 'b', null), (3, 'a', '2022-01-01'); insert into team values (7, 'a', 1), (8, null, 0);
    insert into pay values (1, '2020-01-01', '2020-12-31', 100, null), (1, '2021-01-01', '9999-12-31', 120, null),
        (2, '2020-01-01', '2020-06-30', 90, null);
    insert into title values (1, 'cook', '2020-01-01', '2020-01-01'), (1, 'chef', '2020-01-01', null);
    insert into member values (1, 7, '2020-01-01', '2021-01-01'), (1, 8, '2021-01-01', null), (2, 7, '2020-06-01', null);
    insert into steward values (1, 7, '2020-01-01', '2021-01-01'), (2, 7, '2021-01-01', null);
    insert into visitor values (1, 7, '2020-01-01', null), (1, 8, '2020-02-01', null), (2, 7, '2020-02-01', null)"""


def assert_staff_is_modelled(warehouse, said):
    assert sorted(tab(warehouse, "anchors", "name")) == [("contract",), ("person",), ("team",)]
    assert set(tab(warehouse, "attributes", "anchor", "name", "type", "historized", "required")) >= {
        ("person", "grade", "grade", "", "yes"),
        ("team", "grade", "grade", "", ""),
        ("person", "title", "text", "yes", ""),
    }
    assert tab(warehouse, "knots", "name", "value") == [("grade", "a"), ("grade", "b")]
    assert set(tab(warehouse, "ties", "anchor1", "anchor2", "role2", "cardinality", "historized", "required")) == {
        ("contract", "person", "", "many-to-one", "", "yes"),
        ("person", "team", "", "many-to-one", "yes", ""),
        ("team", "person", "steward", "many-to-one", "yes", ""),
        ("person", "team", "visitor", "many-to-many", "yes", ""),
    }
    for guess in ["pay is a history of person", "pay.to_date is inclusive", "member.to_date is exclusive", "deleted_at marks"]:  # fmt: skip
        assert guess in said


def test_dated_tables_become_their_parents_history(warehouse, maria, command):
    maria(STAFF)
    assert_staff_is_modelled(warehouse, command(warehouse, "add", "hr", "--all", "--connection", "maria"))
    command(warehouse, "extract")
    warehouse.sheet()
    warehouse.build()

    warehouse.expect("marts.person_now", "person_bk amount title @team_id", (1, 120, "chef", 8), (2, None, None, 7))
    warehouse.expect("marts.team_now", "team_bk @steward_id", (7, 2), (8, None))
    warehouse.expect(
        "pe_amo_person_amount_his",
        "amount valid_from valid_to",
        (100, "2020-01-01", "2021-01-01"),
        (120, "2021-01-01", None),
        (90, "2020-01-01", "2020-07-01"),
    )


def test_every_catalogue_gives_that_model(pg, lite, postgresql, command):
    lite(STAFF)
    postgresql(STAFF)
    pg.query(f"create schema hr; set search_path = hr; {STAFF}")
    empty = {path.stem: path.read_text() for path in (pg.folder / "sheet").iterdir()}
    for through in (["--connection", "lite"], ["--connection", "postgresql"], []):
        write_sheet(pg.folder, **empty)
        assert_staff_is_modelled(pg, command(pg, "add", "hr", "--all", *through))


def test_a_reader_with_few_rights_drafts_what_it_may_read(duck, maria, maria_server, command, monkeypatch):
    maria("""
        create table sale (id int primary key, kind enum('it''s', 'b'), secret_note text, grams int invisible, day date not null);
        create view big as select id, kind from sale; create table t (id int); create view broken as select id from t; drop table t;
        insert into sale (id, day) values (1, '0000-00-00'); create user if not exists few@localhost, few@'127.0.0.1';
        grant select (id, kind, grams, day) on sale to few@localhost, few@'127.0.0.1'; grant select on big to few@localhost, few@'127.0.0.1'""")  # fmt: skip
    variable = "DBT_ENV_SECRET_SOURCE_MARIA"
    monkeypatch.setenv(variable, os.environ[variable].replace("root@", "few@"))
    command(duck, "add", "shop", "--all", "--connection", "maria", "--historized")
    command(duck, "add", "shop", "big", "--key", "id")
    assert tab(duck, "attributes", "anchor", "name", "historized", "required") == [
        ("sale", "kind", "yes", ""), ("sale", "grams", "yes", ""), ("sale", "day", "yes", ""), ("big", "kind", "", ""),
    ]  # fmt: skip
    assert tab(duck, "knots", "value") == [("it's",), ("b",)]
    assert "copied 1 row" in command(duck, "extract")


def test_a_tie_in_the_warehouse_joins_what_the_foreign_key_does(pg, command):
    pg.query("""
        create extension citext; create schema shop; create type shop.mood as enum ('glad', 'sad');
        create table shop.country (code citext primary key);
        create table shop.client (id int primary key, code citext references shop.country, feels shop.mood);
        insert into shop.country values ('NO'); insert into shop.client values (1, 'no', 'sad')""")
    command(pg, "add", "shop", "--all")
    assert tab(pg, "attributes", "name", "type") == [("feels", "mood")]
    pg.sheet()
    pg.build()
    pg.expect("marts.client_now", "@country_id feels", ("NO", "sad"))


def test_oracles_and_sql_servers_types_are_read_rightly():
    expected = [
        (oracle.NUMBER(10, 2), "numeric(10,2)", "numeric"),
        (oracle.NUMBER(10), "numeric(10,0)", "numeric"),
        (oracle.DATE(), "timestamp", "timestamp"),
        (oracle.TIMESTAMP(local_timezone=True), "timestamptz", "timestamptz"),
        (oracle.BINARY_DOUBLE(), "float", "float"),
        (mssql.DATETIMEOFFSET(), "timestamptz", "timestamptz"),
        (mssql.DATETIME2(), "timestamp", "timestamp"),
        (mssql.MONEY(), "numeric(19,4)", "numeric"),
        (mssql.BIT(), "boolean", "boolean"),
        (mssql.UNIQUEIDENTIFIER(), "uuid", "uuid"),
        (sa.NVARCHAR(9), "text", "text"),
    ]
    for declared, drafted, landed in expected:
        column = reflected_column({"name": "a", "type": declared, "nullable": True}, "other")
        assert (column.type, Dialect.conversion_of(declared).type) == (drafted, landed)
    assert reflected_column({"name": "a", "type": oracle.NUMBER(), "nullable": True}, "oracle").is_unsized
