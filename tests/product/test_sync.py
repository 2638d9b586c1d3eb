"""Analysts' edits, taken up with no deployment."""

import datetime as dt
import os
import shutil

import pytest
from click.testing import CliRunner
from dbt.adapters.duckdb.connections import DuckDBConnectionManager

from dbt_anchor.airflow_support.places import files_in_force
from dbt_anchor.cli import cli
from generator.faults import Refusal
from generator.generate import generate
from generator.project import Project
from tests.harness.marks import everywhere
from tests.harness.warehouse import Warehouse, write_sheet

MARTS = "name,anchor\nitems,item\n"
MAPPINGS = "mart,column,value\nitems,price,[price]\n"
YESTERDAY = dt.datetime.now(dt.UTC).date() - dt.timedelta(days=1)
KPIS = "metric_name_en,owner,start_date,cron,sql_query\n"


def kpi(name, value="sum(price)", mart="items"):
    query = f"select cast('{{end_date}}' as date) as date, {value} as value from {{{{ ref('{mart}') }}}}"
    return f'{name},me,{YESTERDAY},@daily,"{query}"\n'


def turn_on(folder):
    settings = folder / "dbt_project.yml"
    settings.write_text(settings.read_text().replace("vars:\n", "vars:\n  sync: true\n"))


def deploy(warehouse):
    turn_on(warehouse.folder)
    warehouse.source("items", "id integer, price integer", [(1, 10), (2, 20)])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,items,current,id",
        anchors="name,key_type,feed\nitem,integer,items",
        attributes="anchor,name,type\nitem,price,integer",
        marts=MARTS,
        mappings=MAPPINGS,
        kpis=KPIS + kpi("total"),
    )


def sync(folder, **tabs):
    """What it says, and why it fails if it does."""
    write_sheet(folder, **tabs)
    done = CliRunner().invoke(cli, ["sync", "--project-dir", str(folder), "--profiles-dir", str(folder)])
    DuckDBConnectionManager.close_all_connections()
    if done.exception and not isinstance(done.exception, Refusal):
        raise done.exception
    return done.output, str(done.exception or "")


def contents(folder):
    return {path: (folder / path).read_bytes() for path in Project(folder).source_files()}


@everywhere
def test_good_edits_are_taken_up_and_bad_ones_named_by_cell(warehouse):
    deploy(warehouse)
    warehouse.build()
    folder, deployed = warehouse.folder, contents(warehouse.folder)

    marts, mappings = MARTS + "doubled,item\n", MAPPINGS + "doubled,twice,[price] * 2\n"
    kpis = KPIS + kpi("twice", "sum(twice)", "doubled") + kpi("total")
    said, left_out = sync(folder, marts=marts, mappings=mappings, kpis=kpis)
    assert left_out == ""
    assert "Took up marts!A3 (a new row), mappings!A3 (a new row), kpis!A2 (a new row).\nBuilt doubled" in said
    good = files_in_force(folder)
    assert contents(folder) == deployed
    assert sync(folder) == ("There is nothing new to take up.\n", "")

    broken = "mart,column,value\nitems,cost,[price]\ndoubled,twice,no_such([price])\n"
    left_out = sync(folder, mappings=broken, kpis=kpis + "bare,me,2026-01-01,@daily,select 1 as one\n")[1]
    assert "mappings!C3: the SQL of doubled fails" in left_out
    assert "kpis!E3: the edits break kpi_total" in left_out
    assert "kpis!E4: the SQL of kpi_bare fails. It must return the columns date and value" in left_out
    assert "kpi_twice" not in left_out
    assert files_in_force(folder) == good

    shutil.copy(folder / "profiles.yml", good)
    Warehouse(warehouse.engine, good).build(None, "--select", "dim_kpi", "kpi_twice")
    assert warehouse.query("select value from marts.fct_dm_kpi_defined where metric_name_en = 'twice'") == [(60,)]


def test_a_build_of_the_deployed_files_leaves_the_analysts_kpis_alone(duck):
    def build_synced(kpis):
        assert sync(duck.folder, kpis=KPIS + kpis)[1] == ""
        shutil.copy(duck.folder / "profiles.yml", files_in_force(duck.folder))
        Warehouse(duck.engine, files_in_force(duck.folder)).build(None, "--select", "dim_kpi+")

    deploy(duck)
    duck.build()
    build_synced(kpi("total", "2 * sum(price)") + kpi("theirs", "count(*)"))
    duck.build()
    versions = ("marts.dim_kpi", "metric_name_en version is_actual", ("total", 1, False), ("total", 2, True))
    duck.expect(*versions, ("theirs", 1, True))
    duck.expect("marts.fct_dm_kpi", "value", (60,), (2,))
    build_synced(kpi("total", "2 * sum(price)"))
    duck.expect(*versions, ("theirs", 1, False))


def test_the_last_good_files_stay_through_faults_and_deployments(duck):
    folder = duck.folder
    assert "sync is off" in sync(folder)[1]
    deploy(duck)
    constant = "one,me,2026-01-01,@daily,\"select date '2026-01-01' as date, {} as value\"\n"
    attributes = "anchor,name,type,historized\nitem,price,integer,yes"
    said, left_out = sync(folder, kpis=KPIS + kpi("total") + constant.format(1), attributes=attributes)
    assert said == "Took up kpis!A3 (a new row).\n"
    assert left_out == "Edits of attributes wait for an engineer to deploy them: attributes!D2."
    first, before = files_in_force(folder), contents(files_in_force(folder))
    assert not list(first.rglob("*price_his.sql"))

    assert (
        "kpis!E3: the SQL of kpi_one fails" in sync(folder, kpis=KPIS + kpi("total") + constant.format("{{ no() }}"))[1]
    )
    assert 'marts!B2: anchor "itm" is unknown' in sync(folder, marts="name,anchor\nitems,itm")[1]
    assert "marts!A1: no row names the columns" in sync(folder, marts="")[1]
    assert files_in_force(folder) == first
    assert CliRunner().invoke(cli, ["due", "--project-dir", str(folder)]).output == "items\n"

    old_copy = folder / ".sync/old-copy"
    old_copy.mkdir()
    os.utime(old_copy, (0, 0))
    os.utime(first, (0, 0))
    duck.write("models/mine.sql", "select 1 as one")
    assert sync(folder)[0] == "Took up the deployed files.\n"
    assert {"kpi_one.sql", "mine.sql"} <= {path.name for path in contents(files_in_force(folder))}
    assert (contents(first), old_copy.exists()) == (before, False)

    (folder / "models/intermediate/_log.sql").unlink()
    assert "The deployed files are stale" in sync(folder)[1]


@pytest.mark.parametrize("order", [("a", "b"), ("b", "a"), ("b",)])
def test_a_new_kpi_gets_one_id_wherever_it_is_generated(project_with_sync, order):
    write_sheet(project_with_sync, kpis=KPIS + "".join(f"{name},me,2026-01-01,@daily,select 1\n" for name in order))
    generate(Project(project_with_sync), None)
    assert Project(project_with_sync).kpi_ids[0]["b"] == 225248098  # a later version must give it too


@pytest.fixture
def project_with_sync(duck):
    turn_on(duck.folder)
    return duck.folder


def test_what_is_restricted_is_left_to_an_engineer(duck):
    deploy(duck)
    marts = "name,anchor,access\nitems,item,buying\n"
    duck.sheet(attributes="anchor,name,type,access\nitem,price,integer,buying", marts=marts, kpis=KPIS)

    _, left_out = sync(duck.folder, marts=marts.replace("buying", "public"), kpis=KPIS + kpi("dearest", "max(price)"))
    assert "Edits of marts with an access wait for an engineer to deploy them: marts!C2." in left_out
    assert "kpis!E2: the SQL of kpi_dearest fails. It reads items, and what is restricted" in left_out
    assert not list(files_in_force(duck.folder).glob("models/**/kpi_dearest.sql"))
    assert list(files_in_force(duck.folder).glob("models/marts_buying/*/items.sql"))
