"""Which files the generator writes, and which it leaves alone."""

import os
import re
import resource
import shutil

import pytest

from generator.faults import Refusal
from generator.files.writer import write_all
from generator.generate import generate
from generator.project import Project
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


def test_no_link_leads_a_write_out_of_the_project(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "mine.sql").write_text("mine")
    (project / "models/anchor_overview.md.new~").symlink_to(outside / "mine.sql")
    shutil.rmtree(project / "dbt_packages/dbt_anchor/core")
    (project / "dbt_packages/dbt_anchor/core").symlink_to(outside)
    (project / "models/staging").symlink_to(outside)
    write_sheet(project, **GOOD)
    with pytest.raises(Refusal, match="models/staging: this is a link that leads out"):
        generate(Project(project), None)
    (project / "models/staging").unlink()
    generate(Project(project), None)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"mine.sql": "mine"}


def test_a_failed_write_names_its_file_and_changes_nothing(project):
    write_sheet(project, **GOOD)
    before = times(project)
    done = generator("--project-dir", project, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900)))
    assert re.fullmatch(rf"{project}/\S+\w can't be written: File too large.\n", done.stderr)
    assert times(project) == before


def test_a_rewritten_file_keeps_its_permissions(tmp_path):
    (tmp_path / "sheet.xlsx").touch(0o600)
    write_all({tmp_path / "sheet.xlsx": b"new"})
    assert (tmp_path / "sheet.xlsx").stat().st_mode & 0o777 == 0o600


def test_what_was_taken_for_notes_is_named_in_one_line(project):
    write_sheet(project, ideas="a", anchors='name,key_type,"To\ndo",,\na,text,,,soon')
    first_line = generator("--project-dir", project).stdout.splitlines()[0]
    assert (
        first_line
        == 'Taken for notes, and not read: the tab "ideas.csv", anchors!C1 "to_do", anchors!E:E (no heading).'
    )
