"""Backups made with pg_dump, and restored whole or a table at a time."""

import os
import subprocess

import pytest

from tests.harness.engines import Postgres
from tests.harness.warehouse import Warehouse
from tools.postgres import binaries

JOURNAL, CITIES = "intermediate.jrn_src__clients", "intermediate.cl_cit_client_city_his"
MOVES = [("Oslo", "2026-03-01", "2026-03-02"), ("Bern", "2026-03-02", "2026-03-03"), ("Riga", "2026-03-03", None)]


@pytest.fixture
def clients(pg):
    pg.source("clients", "id integer, city text")
    pg.sheet(
        sources="source,table,kind,key\nsrc,clients,current,id",
        anchors="name,key_type,feed\nclient,integer,clients",
        attributes="anchor,name,type,historized\nclient,city,text,yes",
        marts="name,anchor,history\ndim_client,client,period",
        mappings="mart,column,value\ndim_client,city,[city]",
    )
    return pg


@pytest.fixture
def run(server):
    def run_program(program, *arguments, given=None):
        return subprocess.run(
            [binaries() / program, *arguments], input=given, env=os.environ | server, stdout=subprocess.PIPE, check=True
        ).stdout

    return run_program


def move(clients, city, at, *flags):
    """The source repeats its row, and a journal that is counted after a restore must not seem to lack one."""
    clients.fill("clients", [(1, city)] * 2)
    return clients.build(at, *flags)


def expect_moves(clients, moves=MOVES, views=("marts.client_history",)):
    for table in (CITIES, "marts.dim_client", *views):
        clients.expect(table, "city valid_from valid_to", *moves)


def test_a_backup_goes_on_in_a_database_of_another_name(clients, server, run):
    move(clients, "Oslo", "2026-03-01")
    move(clients, "Bern", "2026-03-02", "--exclude", "dim_client")
    restored = Warehouse(Postgres(server), clients.folder)
    restored.columns = clients.columns
    backup = run("pg_dump", "--format=custom", clients.engine.database)
    run("pg_restore", "--exit-on-error", "--dbname", restored.engine.database, given=backup)

    move(restored, "Riga", "2026-03-03")
    expect_moves(restored)
    assert restored.query("select city from marts.client_as_of('2026-03-02 12:00+00')") == [("Bern",)]
    restored.engine.drop()


def test_any_one_table_restored_alone_loses_nothing(clients, run):
    def back_up():
        return run("pg_dump", "--format=custom", clients.engine.database)

    def restore(table, backup):
        clients.query(f"truncate {table}")
        schema, name = table.split(".")
        run("pg_restore", "--data-only", "-n", schema, "-t", name, "--dbname", clients.engine.database, given=backup)

    move(clients, "Oslo", "2026-03-01")
    early = back_up()
    move(clients, "Bern", "2026-03-02")
    move(clients, "Riga", "2026-03-03")
    late = back_up()

    for table, flags in [
        ("intermediate._state", []),
        ("intermediate._state", ["--full-refresh"]),
        ("intermediate.jrn_records", []),
        (CITIES, []),
        ("marts.dim_client", []),
    ]:
        restore(table, early)
        clients.build("2026-03-04", *flags)
        expect_moves(clients)

    restore(JOURNAL, early)
    clients.build("2026-03-04", "--full-refresh", fails="only copy.*Restore the journal")
    clients.build("2026-03-04", "--full-refresh", "--exclude", "jrn_src__clients")
    expect_moves(clients, views=())  # a view shows its journal as that is
    # With the state gone back too, only the core table knows better.
    restore("intermediate._state", early)
    clients.build("2026-03-04", fails="only copy.*Restore the journal")
    expect_moves(clients, views=())
    restore(JOURNAL, late)
    clients.build("2026-03-04")
    expect_moves(clients)

    restore(JOURNAL, early)
    clients.build("2026-03-05", accept=["clients"])
    expect_moves(clients, [("Oslo", "2026-03-01", "2026-03-05"), ("Riga", "2026-03-05", None)])
