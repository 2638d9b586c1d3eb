"""The tool as users get it: installed outside the checkout, with no network, and into projects that they have."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from tests.harness.engines import DuckDB
from tests.harness.warehouse import DBT, ROOT, Warehouse, generator, write_sheet

BIN = Path(sys.executable).parent
SHEET = {
    "sources": "source,table,kind,key\nshop,ref('items'),current,id",
    "anchors": "name,key_type,feed\nitem,integer,items",
    "attributes": "anchor,name,type,historized\nitem,price,integer,yes",
}


def run(*command, cwd, **variables):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as a git repository, with whatever is not committed yet."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("dbt_anchor", "generator", "macros", "models", "seeds"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "dbt_project.yml", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    run("git", "init", "--initial-branch", "main", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Everything", cwd=folder)
    return folder


def add_items(project):
    (project / "seeds").mkdir(exist_ok=True)
    (project / "seeds/items.csv").write_text("id,price\n1,5\n")
    write_sheet(project, **SHEET)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_tool_makes_a_project_and_keeps_its_macros_current(repository, tmp_path, origin):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    if origin == "wheel":
        run(*pip, "wheel", *offline, repository, cwd=tmp_path)
    # The dependencies are this environment's. Its editable copy of the tool is left out, as -S skips .pth files.
    run(
        *pip,
        "install",
        *offline,
        "--target",
        "tool",
        *(tmp_path.glob("*.whl") if origin == "wheel" else [f"git+{repository.as_uri()}"]),
        cwd=tmp_path,
    )
    tool = [sys.executable, "-S", tmp_path / "tool/bin/dbt-anchor"]
    path = {"PYTHONPATH": os.pathsep.join([str(tmp_path / "tool"), sysconfig.get_path("purelib")])}
    project = tmp_path / "My Warehouse"
    run(*tool, "init", project, cwd=tmp_path, **path)
    add_items(project)
    run(*tool, cwd=project, **path)
    run(DBT, "build", cwd=project)
    assert DuckDB(project).run("select item_bk, price from marts.item_now") == [(1, 5)]

    macros = tmp_path / "tool/generator/macros"
    (macros / "sql/keys.sql").rename(macros / "sql/newer.sql")
    assert "vendor/dbt_anchor/sql/newer.sql" in run(*tool, cwd=project, **path)
    for copy in ("vendor", "dbt_packages"):
        assert [(project / copy / "dbt_anchor/sql" / name).exists() for name in ("keys.sql", "newer.sql")] == [
            False,
            True,
        ]


def test_an_existing_project_adopts_the_package_and_keeps_its_ways(repository, tmp_path):
    project = tmp_path / "theirs"
    (project / "transform").mkdir(parents=True)
    (project / "dbt_project.yml").write_text("name: theirs\nprofile: theirs\nmodel-paths: [transform]\n")
    (project / "packages.yml").write_text(
        yaml.safe_dump({"packages": [{"git": repository.as_uri(), "subdirectory": "macros", "revision": "main"}]})
    )
    (project / "transform/own.sql").write_text("select 1 as one")
    (project / "transform/front.md").write_text("{% docs __overview__ %}Ours{% enddocs %}")
    assert generator("init", project).returncode == 0
    add_items(project)
    warehouse = Warehouse(DuckDB(tmp_path), project)
    warehouse.sheet()
    run(DBT, "deps", cwd=project)
    built = warehouse.build()
    assert {result.node.package_name for result in built.values() if result.node.resource_type == "model"} == {"theirs"}
    assert warehouse.query("select price, one from main_marts.item_now, main.own") == [(5, 1)]
    assert not (project / "vendor").exists()


def test_the_workflow_that_init_writes_passes_on_a_fresh_checkout(pg):
    add_items(pg.folder)
    pg.sheet(
        attributes=SHEET["attributes"] + "\nitem,a_rather_long_name_for_a_flag,boolean,no",
        marts="name,anchor,history,where,launch_order\nfct_item,item,daily,[price] > 0,1\ndim_item,item,none,,2",
        mappings="mart,column,value\nfct_item,price,CASE WHEN [price]>1 THEN [price] END",
        kpis="metric_name_en,owner,start_date,cron,sql_query\nn,me,2026-01-01,@daily,\"SELECT max([date]) AS [date], count(*) AS value FROM {{ ref('fct_item') }}\"",
    )
    (pg.folder / "seeds/items.csv").write_text("id,price,a_rather_long_name_for_a_flag\n1,5,true\n")
    shutil.rmtree(pg.folder / "dbt_packages")
    (pg.folder / "profiles.yml").write_text(
        (ROOT / "generator/skeleton/profiles.yml").read_text().replace("PROJECT_NAME", "project")
    )
    server = {"PGHOST": "host", "PGPORT": "port", "PGUSER": "user", "PGDATABASE": "dbname"}
    variables = {name: str(pg.engine.profile[key]) for name, key in server.items()} | {
        "DBT_TARGET": "postgres",
        "DBT_SCHEMA": "pr_12",
        "BIGQUERY_KEYFILE": str(pg.folder / "key.json"),
    }
    steps = yaml.safe_load((pg.folder / ".github/workflows/warehouse.yml").read_text())["jobs"]["build"]["steps"]
    for step in (step for step in steps if step.get("name", "Install") != "Install"):
        run("bash", "-ec", step["run"], cwd=pg.folder, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}", **variables)
    assert pg.query("select count(*) from pr_12_marts.dim_item") == [(1,)]


def test_the_tutorial_does_what_it_says(tmp_path):
    tutorial = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL))
    output = run("bash", "-ec", script, cwd=tmp_path, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    shown = re.findall(r"```text\n(.*?)```", tutorial, re.DOTALL)
    assert shown
    for block in shown:
        assert block in output
