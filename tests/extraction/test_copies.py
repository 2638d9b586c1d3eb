"""One copy after another: changes of shape, failures, and partial copies."""

import os
import subprocess
import sys
import time
from contextlib import closing
from ssl import CERT_NONE, CERT_REQUIRED

import certifi
import pytest
import sqlalchemy as sa
from dbt.adapters.duckdb.connections import DuckDBConnectionManager

from dbt_anchor.extraction.columns import Column
from dbt_anchor.extraction.copying import Copier, Job
from dbt_anchor.extraction.dialects import dialect_of
from dbt_anchor.extraction.landing import open_landing
from dbt_anchor.extraction.remote import Remote
from dbt_anchor.extraction.rows import Rows, Source
from dbt_anchor.extraction.tls import tls_arguments
from generator.faults import Refusal
from generator.generate import read_warehouse
from generator.project import Project
from tests.harness.marks import everywhere
from tests.harness.warehouse import ROOT, write_sheet


def rows_of(warehouse, table):
    return warehouse.query(f"select * from {warehouse.engine.prefix}landing.{table}")


@everywhere
def test_a_copy_replaces_the_last_or_leaves_it(warehouse, lite, command):
    lite("""
        create table a (id integer, gone text, size integer); insert into a values (1, 'x', 5);
        create table b (id integer, doc json); insert into b values (1, 'kept');
        create table c (id integer, amount); insert into c values (1, 5);
        create table d (id integer); insert into d values (1)""")
    write_sheet(warehouse.folder, sources="source,table,connection\n" + "".join(f"s,{name},lite\n" for name in "dbac"))
    command(warehouse, "extract")
    lite("""
        alter table a drop column gone; alter table a add column "New" text; update a set "New" = 'y';
        alter table a drop column size; alter table a add column size text default 'large';
        insert into b values ('', 'x'); update c set amount = null, id = 2; drop table d""")

    said = command(warehouse, "extract", fails=True)

    assert "Not copied: s.d, s.b." in said
    assert "shows no table d in main" in said
    assert warehouse.rows(f"{warehouse.engine.prefix}landing.s__a", "id size New _copied_since") == [
        (1, "large", "y", None)
    ]
    assert rows_of(warehouse, "s__b") == [(1, "kept", None)]
    assert warehouse.query(f"select id, amount * 2 from {warehouse.engine.prefix}landing.s__c") == [(2, None)]
    assert rows_of(warehouse, "s__d") == [(1, None)]


def test_views_and_grants_outlive_a_change_of_columns_and_a_failure_while_writing(pg, lite, command):
    lite("create table a (id integer, gone text, size integer); insert into a values (1, 'x', 5)")
    write_sheet(pg.folder, sources="source,table,connection\ns,a,lite\n")
    command(pg, "extract")
    pg.query("""
        create view sizes as select id, size, _copied_since from landing.s__a; grant select on sizes, landing.s__a to public;
        create view going as select gone from landing.s__a""")
    lite("drop table a; create table a (id integer, size text, note text); insert into a values (2, 'l', 'a')")
    pg.query("alter table landing.s__a add check (id < 2)")

    assert "violates check" in command(pg, "extract", "a", fails=True)
    assert rows_of(pg, "s__a") == [(1, "x", 5, None)]
    assert "violates" not in str(rows_of(pg, "_copies"))

    lite("update a set id = 1")
    assert "were dropped: going" in command(pg, "extract", "s.a")
    assert pg.query("select * from sizes") == [(1, "l", None)]
    allowed = "has_table_privilege('public', '{}', 'select')".format
    assert pg.query(f"select {allowed('sizes')}, {allowed('landing.s__a')}") == [(True, True)]


def test_a_killed_copy_leaves_the_last(pg, lite, command):
    lite("create table a (id integer); insert into a values (1)")
    write_sheet(pg.folder, sources="source,table,connection\ns,a,lite\n")
    command(pg, "extract")
    lite("update a set id = 2")
    pg.query("""
        create function wait() returns trigger language plpgsql as 'begin perform pg_advisory_xact_lock(1); return null; end';
        create trigger wait after insert on landing.s__a execute function wait()""")
    with closing(pg.engine.connect()) as gate:
        gate.cursor().execute("select pg_advisory_lock(1)")
        with subprocess.Popen(
            [sys.executable, "-m", "generator", "extract", "--project-dir", pg.folder], cwd=ROOT
        ) as copy:
            while not pg.query("select 1 from pg_stat_activity where wait_event = 'advisory' and query like 'copy%'"):
                assert copy.poll() is None
                time.sleep(0.1)
            copy.kill()
    assert rows_of(pg, "s__a") == [(1, None)]


@pytest.mark.parametrize(("source", "zoned", "offset"), [("maria", "timestamp(6) null", ""), ("postgresql", "timestamptz", "+03"), ("lite", "datetime", "+03:00")])  # fmt: skip
def test_a_partial_copy_has_the_rows_from_its_bound_and_those_with_none(source, zoned, offset, request, tmp_path):
    request.getfixturevalue(source)(f"""
        create table t (id int, n bigint, d decimal(9,2), day date, at {zoned});
        insert into t values (1, 9, 1.24, '2026-01-01', '2026-01-02 02:59:59.9{offset}'),
            (2, 10, 1.25, '2026-01-02', '2026-01-02T03:00:00{offset}'), (3, 100, 10, '2026-01-03', '2026-01-02 03:00:01{offset}'),
            (4, null, null, null, null)""")
    bounds = {"n": "10", "d": "1.25", "day": "2026-01-02", "at": "2026-01-01T19:00:00-05:00"}
    with Remote(source, tmp_path).connect() as connection:
        dialect = dialect_of(connection)
        table, query = Source(dialect, sa.table("t")), Source(dialect, "select id, n + 0 as n from t")
        for origin, name in [*((table, name) for name in bounds), (query, "n")]:
            rows = Rows(origin, [Column(*pair) for pair in origin.conversions(["id", name]).items()])
            batches = rows.batches(rows.from_bound(rows.columns[1], bounds[name]))
            assert sorted(row["c0"] for batch in batches for row in batch.to_pylist()) == ["2", "3", "4"], name
        assert rows.from_bound(rows.columns[1], bounds["day"]) is None


def test_a_build_before_the_first_copy_says_to_extract(duck):
    duck.sheet(sources="source,table,connection,kind,key\ns,a,lite,current,id", anchors="name,key_type,feed\na,text,a")
    duck.build(fails="no copy of it. Run `dbt-anchor extract s.a`")


def test_wrong_names_are_refused_before_anything_is_copied(duck, command):
    write_sheet(duck.folder, sources="source,table,connection\ns,a,lite\nt,a,lite\nt,local,\n")
    assert "s.a" in command(duck, "extract", "a", fails=True)
    assert "unknown" in command(duck, "extract", "s.a", "nope", fails=True)
    assert "no `connection`" in command(duck, "extract", "local", fails=True)
    assert not os.path.exists(duck.engine.profile["path"])


@pytest.mark.parametrize(
    ("address", "advice"),
    [
        ("", "Set DBT_ENV_SECRET_SOURCE_SHOP"),
        ("hunter2", "not a SQLAlchemy URL"),
        ("mysql://root:hunter2", "not a SQLAlchemy URL"),
        ("mysql://root:a@hunter2@127.0.0.1:{port}/x", "%40"),
        ("mysql://hunter2:hunter2@127.0.0.1:{port}/x", "Access denied"),
        ("mysql://hunter2@127.0.0.1:{port}/x?password=hunter2", "Access denied"),
        ("nosuch://root:hunter2@127.0.0.1:{port}/x", "install the driver"),
        ("sqlite:///missing.db", "does not exist"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(address, advice, maria_server, monkeypatch, tmp_path):
    monkeypatch.setenv("DBT_ENV_SECRET_SOURCE_SHOP", address.format(port=maria_server[1]))
    with pytest.raises(Refusal, match=advice) as refusal, Remote("shop", tmp_path).connect():
        pass
    assert "hunter2" not in str(refusal.value).replace(str(tmp_path), "")


def test_a_partial_copy_says_so_in_every_row_and_is_never_empty(warehouse, lite, command):
    lite("create table a (id integer, n integer); insert into a values (1, 1), (2, 5)")
    write_sheet(warehouse.folder, sources="source,table,connection,kind,key,increment\ns,a,lite,changes,id,n\n")
    command(warehouse, "extract")
    (feed,) = read_warehouse(Project(warehouse.folder), None).feeds
    for since, rows in [("5", [(2, 5, "5")]), ("6", [(1, 1, None), (2, 5, None)])]:
        Copier(open_landing(warehouse.engine.name), [feed], warehouse.folder, print).copy("lite", [Job(feed, since)])
        DuckDBConnectionManager.close_all_connections()
        assert sorted(rows_of(warehouse, "s__a")) == rows


@everywhere
def test_an_older_copy_never_replaces_a_newer_one(warehouse, lite, command):
    lite("pragma journal_mode = wal; create table a (id integer); insert into a values (1)")
    write_sheet(warehouse.folder, sources="source,table,connection\ns,a,lite\n")
    command(warehouse, "extract")
    (feed,), said = read_warehouse(Project(warehouse.folder), None).feeds, []
    slow = open_landing(warehouse.engine.name)
    # BigQuery has no lock, so the other may even land after this one has looked for it.
    step = "_write" if warehouse.engine.name == "bigquery" else "publish"
    go_on = getattr(slow, step)

    def overtaken(*arguments):
        lite("update a set id = 2")
        Copier(open_landing(warehouse.engine.name), [feed], warehouse.folder, print).copy("lite", [Job(feed)])
        return go_on(*arguments)

    setattr(slow, step, overtaken)
    Copier(slow, [feed], warehouse.folder, said.append).copy("lite", [Job(feed)])
    DuckDBConnectionManager.close_all_connections()
    assert said == ["s.a: a newer copy has landed meanwhile, and stays."]
    assert rows_of(warehouse, "s__a") == [(2, None)]


@pytest.mark.parametrize("source", ["maria", "postgresql", "lite"])
def test_a_connection_is_read_as_of_one_moment_though_a_feed_fails(source, request, tmp_path):
    run = request.getfixturevalue(source)
    run("pragma journal_mode = wal" if source == "lite" else "select 1")
    run("create table a (n int); insert into a values (1)")
    with Remote(source, tmp_path).connect() as connection:
        dialect = dialect_of(connection)
        run("update a set n = 2")
        with pytest.raises(sa.exc.DBAPIError), dialect.attempt():
            Source(dialect, "select nothing_like_it from a")
        assert connection.exec_driver_sql("select n from a").all() == [(1,)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("ssl_ca={ca}", "host"),
        ("ssl_ca={ca}&ssl_verify_cert=true&ssl_verify_identity=true", "host"),
        ("ssl_ca={ca}&ssl_mode=REQUIRED&ssl_disabled=False", "host"),
        ('ssl={{"ca": "{ca}"}}&cursor=dictcursor', "host"),
        ("ssl_verify_cert=true", "host"),
        ("ssl_ca={ca}&ssl_check_hostname=false", "certificate"),
        ("ssl_ca={ca}&ssl_mode=VERIFY_CA", "certificate"),
        ("ssl_disabled=False", "nothing"),
        ("ssl=true", "nothing"),
        ("ssl_mode=VERIFY_IDENTITY&ssl_verify_cert=false", "contradict"),
        ("ssl_ca={ca}&ssl_disabled=true", "contradict"),
        ("ssl_verify_identity=maybe", "true or false"),
        ("ssl_verifycert=true", "unknown"),
        ("ssl_ca=missing.pem", "No such file"),
    ],
)
def test_mysqls_tls_options_check_all_that_they_say(options, expected, maria_server, monkeypatch, tmp_path):
    address = "mysql://root@{}:{}/?".format(*maria_server) + options.format(ca=certifi.where())
    monkeypatch.setenv("DBT_ENV_SECRET_SOURCE_SHOP", address)
    checks = {"host": (True, CERT_REQUIRED), "certificate": (False, CERT_REQUIRED), "nothing": (False, CERT_NONE)}
    # This server has no TLS, and none of these may do without.
    with pytest.raises(Refusal, match="SSL" if expected in checks else expected), Remote("shop", tmp_path).connect():
        pass
    if expected in checks:
        context = tls_arguments(sa.make_url(address).query)["ssl"]
        assert (context.check_hostname, context.verify_mode) == checks[expected]
