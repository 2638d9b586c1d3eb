"""Which files the generator writes, and which it leaves alone."""

import os
import re
import shutil

import pytest

from generator.sheet.schema import TABS, columns
from tests.generator.test_faults import GOOD
from tests.harness.warehouse import ROOT, generator, write_sheet


def times(project):
    return {path: path.stat().st_mtime_ns for path in project.rglob("*") if path.is_file()}


def test_a_run_reports_its_changes_and_a_rerun_touches_nothing(project):
    write_sheet(project, **GOOD)
    stale = generator("--project-dir", project, "--check")
    assert (stale.returncode, (project / "dags").exists()) == (1, False)
    assert "added:" in generator("--project-dir", project).stdout

    before = times(project)
    for seed in "12":
        assert (
            generator("--project-dir", project, env=os.environ | {"PYTHONHASHSEED": seed}).stdout
            == "The files are up to date.\n"
        )
    assert times(project) == before

    write_sheet(project, attributes="anchor,name,type")
    assert "1 removed:\n  models/intermediate/core/cl_cit_client_city.sql" in generator("--project-dir", project).stdout
    assert generator("--project-dir", project, "--check").returncode == 0
    assert generator("--no-such-option").returncode == 2


def test_the_users_files_are_never_overwritten_or_removed(project):
    copy = shutil.copy(project / "models/intermediate/_log.sql", project / "models/my_copy.sql")
    (project / "dags").mkdir()
    (project / "dags/dag_am_crm.py").write_text("mine")
    write_sheet(project, **GOOD)
    assert "dags/dag_am_crm.py: the sheet needs this path" in generator("--project-dir", project).stderr
    assert (project / "dags/dag_am_crm.py").read_text() == "mine"
    (project / "dags/dag_am_crm.py").unlink()
    assert generator("--project-dir", project).returncode == 0
    assert copy.exists()


@pytest.mark.parametrize(("date", "due"), [
    ("2026-02-02", "weekdays either"),
    ("2026-02-07", "tag:nothing_is_due"),
    ("2026-02-08", "wrapping"),
    ("2026-02-15", "either wrapping"),
    ("2026-02-28", "month_end thirtieth"),
    ("2026-05-30", "thirtieth"),
])  # fmt: skip
def test_due_follows_the_calendar(project, date, due):
    marts = ["weekdays,Mon-Fri,", "either,1,15", "month_end,,last", "thirtieth,,30", "wrapping,вс,8-9"]
    write_sheet(project, marts="name,week_day,month_day,source\n" + "".join(f"{mart},a.b\n" for mart in marts))
    assert generator("due", "--project-dir", project, "--date", date).stdout == due + "\n"


def test_the_reference_has_every_column_as_the_schema_describes_it():
    reference = (ROOT / "docs/sheet.md").read_text(encoding="utf-8")
    for tab in TABS:
        section = re.search(rf"\n## {tab}\n(.*?)(?=\n## |\Z)", reference, re.DOTALL)[1]
        rows = [f"| {'**' * c.is_required}{c.name}{'**' * c.is_required} | {c.note} |" for c in columns(tab).values()]
        assert [line for line in section.splitlines() if line.startswith("| ")][2:] == rows
