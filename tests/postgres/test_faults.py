"""Crashes, overlapping runs and partial runs. Afterwards the tables equal those of an undisturbed run."""

import random
import subprocess
import sys

import pytest

from tests.harness.engines import Postgres
from tests.harness.warehouse import ROOT, Warehouse, uid
from tests.postgres.shop import finish, held, wait_for_blocked

AT = "2026-03-02"
TABLES = [
    *(
        f"intermediate.{name}"
        for name in ("jrn_src__clients", "cl_client", "ci_city", "life_client", "cl_nam_client_name")
    ),
    *(f"intermediate.{name}" for name in ("cl_deb_client_debt_his", "cl_ci_client_city_his")),
    "marts.dim_client",
]


def ready_for_second_load(warehouse):
    warehouse.source("clients", "id integer, name text, city text", [(key, "a", "Oslo") for key in range(20)])
    warehouse.source("debts", "id integer, debt integer", [(key, 1) for key in range(10, 30)])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,clients,current,id\nsrc,debts,current,id",
        anchors="name,key_type,feed\nclient,integer,clients\ncity,text,",
        attributes="anchor,name,type,historized,feed\nclient,name,text,no,\nclient,debt,integer,yes,debts",
        ties="anchor1,anchor2,cardinality,historized,value\nclient,city,many-to-one,yes,city",
        marts="name,anchor,history\ndim_client,client,period",
        mappings="mart,column,value\ndim_client,city,[city.bk]\ndim_client,debt,[debt]",
    )
    warehouse.build("2026-03-01")
    warehouse.fill("clients", [(key, "ab"[key % 2], f"city {key % 3}") for key in range(5, 25)])
    warehouse.fill("debts", [(key, key % 2) for key in range(15, 40)])
    return warehouse


@pytest.fixture(scope="module")
def undisturbed(server, tmp_path_factory):
    warehouse = ready_for_second_load(Warehouse(Postgres(server), tmp_path_factory.mktemp("project")))
    warehouse.build(AT)
    return warehouse.snapshot(TABLES)


@pytest.fixture
def live(pg):
    return ready_for_second_load(pg)


def hold_state(table):
    """The table's rows are then written, and not yet committed."""
    return f"select from intermediate._state where name = '{table}' for update"


@pytest.mark.parametrize("how", ["killed", pytest.param("cut off", marks=pytest.mark.slow)])
def test_an_interrupted_load_is_never_seen_and_the_next_finishes_it(live, undisturbed, how):
    before = live.snapshot(TABLES)
    for table in (
        "intermediate.jrn_src__clients",
        "intermediate.cl_client",
        "intermediate.cl_ci_client_city_his",
        "marts.dim_client",
    ):
        with held(live, hold_state(table)):
            run = live.start(AT)
            [backend] = wait_for_blocked(live)
            assert live.snapshot([table]) == {table: before[table]}
            run.kill() if how == "killed" else live.query(f"select pg_terminate_backend({backend})")
            run.communicate()
            assert run.returncode != 0
        assert live.snapshot([table]) == {table: before[table]}
    live.build(AT)
    assert live.snapshot(TABLES) == undisturbed


def test_two_builds_at_once_queue(live, undisturbed):
    with held(live, hold_state("intermediate.jrn_src__clients")):
        runs = [live.start(AT), live.start(AT)]
        wait_for_blocked(live, 2)
    finish(*runs)
    assert live.snapshot(TABLES) == undisturbed


def test_two_feeds_of_one_anchor_load_at_once(live, undisturbed):
    with held(live, hold_state("intermediate.cl_client")):
        runs = [live.start(AT, "--select", f"stg_src__{feed}+") for feed in ("clients", "debts")]
        wait_for_blocked(live, 2)
    finish(*runs)
    live.build(AT)
    assert live.snapshot(TABLES) == undisturbed


@pytest.mark.slow
def test_an_undo_queues_behind_a_load_and_a_killed_erasure_is_finished(live):
    def start(*command):
        places = ["--project-dir", live.folder, "--profiles-dir", live.folder]
        line = [sys.executable, "-m", "generator", *command, "--yes", *places]
        return subprocess.Popen(line, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    with held(live, hold_state("intermediate.jrn_src__clients")):
        runs = [live.start(AT, "--select", "jrn_src__clients")]
        wait_for_blocked(live)
        runs.append(start("undo", "clients", "--since", "2026-03-01"))
        wait_for_blocked(live, 2)
    finish(*runs)
    assert live.query("select count(*) from intermediate.jrn_src__clients where _void_reason is null") == [(0,)]

    live.build(AT)
    with held(live, hold_state("intermediate.cl_deb_client_debt_his")):
        run = start("erase", "client", "15")
        wait_for_blocked(live)
        run.kill()
        run.communicate()
    live.command("erase client 15 --yes")
    assert live.query("select distinct name, debt from marts.client_history where client_bk = 15") == [(None, None)]
    assert live.query(f"select distinct debt from marts.dim_client where client_id = '{uid(15)}'") == [(None,)]


def test_a_source_that_changes_during_a_load_is_read_as_of_one_instant(live, undisturbed):
    with held(live, "lock intermediate.jrn_src__clients in share mode"):
        run = live.start(AT)
        wait_for_blocked(live)
        live.query("update src.clients set name = 'late'")
    finish(run)
    assert live.snapshot(TABLES) == undisturbed
    live.build("2026-03-03")
    assert live.query("select distinct name from marts.client_now") == [("late",)]


def test_any_selection_is_harmless(live, undisturbed):
    chance = random.Random(1)
    models = [table.partition(".")[2] for table in TABLES] + ["jrn_src__debts", "life_city"]
    live.build(AT, "--select", "jrn_src__clients", "cl_client", "cl_ci_client_city_his")
    for _ in range(5):
        live.build(AT, "--select", *chance.sample(models, 4))
    live.build(AT)
    assert live.snapshot(TABLES) == undisturbed


def test_tables_made_before_their_journals_and_anchors_catch_up(live, undisturbed):
    live.query("drop table intermediate.cl_client, intermediate.cl_ci_client_city_his cascade")
    live.query("delete from intermediate._state where name = 'intermediate.cl_client'")
    assert "waits for cl_client" in live.build(AT, "--select", "cl_ci_client_city_his")["cl_ci_client_city_his"].message
    live.build(AT)
    assert live.snapshot(TABLES) == undisturbed
    live.dbt("test")
