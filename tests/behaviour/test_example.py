"""The repository's own project, against figures computed straight from its seeds."""

import csv
import datetime as dt
import re
import shutil
import statistics
from collections import defaultdict

import pytest

from tests.harness.marks import with_trino_too
from tests.harness.site import run_snippets
from tests.harness.warehouse import ROOT, Warehouse


def seed(name):
    with (ROOT / "seeds" / f"jira_{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def lead_times():
    teams = {team["id"]: team["name"] for team in seed("teams")}
    last_changes = {
        change["issue_key"]: change for change in sorted(seed("changelog"), key=lambda change: change["changed"])
    }
    days = defaultdict(list)
    for issue in seed("issues"):
        last = last_changes[issue["issue_key"]]
        if last["status"] == "Done":
            took = dt.datetime.fromisoformat(last["changed"]) - dt.datetime.fromisoformat(issue["created"])
            days[teams[issue["team_id"]], last["changed"][:8] + "01"].append(took / dt.timedelta(days=1))
    return {group: (len(times), min(times), statistics.median(times), max(times)) for group, times in days.items()}


def status_at(issue, time):
    changes = [change for change in seed("changelog") if change["issue_key"] == issue["issue_key"]]
    return max((change["changed"], change["status"]) for change in changes if change["changed"] <= time)[1]


def open_issues(team_id, time):
    issues = [issue for issue in seed("issues") if issue["team_id"] == team_id and issue["created"] <= time]
    return sum(status_at(issue, time) != "Done" for issue in issues)


def expect_the_past(example):
    teams, then = {team["id"]: team["name"] for team in seed("teams")}, "2026-02-15 00:00:00"
    facts = [
        (row["issue_key"], teams[row["team_id"]], open_issues(row["team_id"], row["created"])) for row in seed("issues")
    ]
    example.expect("marts.fct_issue_created", "issue_key team team_open_issues", *facts)
    time = f"{'timestamp ' * (example.engine.name == 'trino')}'{then}+00'"
    holds = f"{{0}}.valid_from <= {time} and ({{0}}.valid_to is null or {{0}}.valid_to > {time})"
    counts = example.query(f"select team, open_issues from marts.dim_team as teams where {holds.format('teams')}")
    assert dict(counts) == {name: open_issues(team_id, then) for team_id, name in teams.items()}
    joined = example.query(
        "select issue_bk, name from marts.issue_history as issues join marts.team_history as teams using (team_id) "
        f"where {holds.format('issues')} and {holds.format('teams')}"
    )
    assert dict(joined) == {row["issue_key"]: teams[row["team_id"]] for row in seed("issues") if row["created"] <= then}


def copy_example(folder):
    for name in ("macros", "models", "seeds", "sheet", "assets", "dags"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("dbt_project.yml", ".dbtignore", "kpi_ids.lock"):
        shutil.copy(ROOT / name, folder)
    return folder


@with_trino_too
def test_the_example_builds_twice_and_its_lead_times_are_right(engine, tmp_path):
    example = Warehouse(engine, copy_example(tmp_path / "example"))
    example.build()
    rows = example.rows("marts.fct_lead_time", "team finished_month issues least_days median_days greatest_days")
    assert {row[:2]: row[2:] for row in rows} == {
        group: pytest.approx(row, abs=0.00501) for group, row in lead_times().items()
    }
    finished = example.query("select sum(value) from marts.fct_dm_kpi_defined where metric_name_en = 'issues_finished'")
    assert finished == [(sum(row[0] for row in lead_times().values()),)]
    months = example.query(
        "select count(*), min(value) from marts.fct_dm_kpi where kpi_id = 2 and date < date '2026-07-01'"
    )
    assert months == [(6, 0)]
    by_team = example.query("select team, value from marts.fct_kpi_open_issues where date = date '2026-02-14'")
    assert dict(by_team) == {team["name"]: open_issues(team["id"], "2026-02-15") for team in seed("teams")}
    at_month_end = example.query("select team, open_issues from marts.fct_team_monthly where date = date '2026-02-28'")
    assert dict(at_month_end) == {team["name"]: open_issues(team["id"], "2026-03-01") for team in seed("teams")}
    expect_the_past(example)

    answers = run_snippets(example)
    assert [sql for sql, rows in answers.items() if not rows] == []
    at_one_time = [
        rows
        for sql, rows in answers.items()
        if re.match(r"select \* from \S+issue_(as_of|history\nwhere)", sql) and "2026-03-01" in sql
    ]
    assert len(at_one_time) >= (1 if engine.name == "trino" else 2)  # there the two are the same SQL
    assert {len(rows) for rows in at_one_time} == {sum(issue["created"] < "2026-03-01" for issue in seed("issues"))}

    planned = {len(rows) for sql, rows in answers.items() if "as pairs" in sql}
    assert planned == {len(seed("sprint_plans")), sum(plan["added"] < "2026-03-01" for plan in seed("sprint_plans"))}

    before = example.snapshot()
    results = example.build()
    assert {results[table].adapter_response["rows_affected"] for table in example.core_tables()} == {0}
    assert example.snapshot() == before
