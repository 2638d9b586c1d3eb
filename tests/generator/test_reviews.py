"""What git is told of a project's files."""

import subprocess
from pathlib import PurePosixPath

from generator.generate import generate
from generator.project import Project
from tests.generator.test_faults import GOOD, KPIS
from tests.harness.warehouse import write_sheet


def folded(project):
    def git(*arguments, **options):
        return subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True, text=True, **options)

    git("init")
    answer = git("check-attr", "--stdin", "linguist-generated", input=git("ls-files", "--others").stdout).stdout
    return {PurePosixPath(line.partition(":")[0]) for line in answer.splitlines() if line.endswith(": set")}


def test_a_review_folds_every_generated_file_and_no_other(project):
    write_sheet(project, **GOOD, kpis=KPIS + "a,me,2026-01-01,@daily,select 1,,")
    generate(Project(project), None)
    for mine in ("models/marts/core/dim_mine.sql", "models/staging/crm/stg_crm__mine.sql", "dags/dag_mine.py"):
        (project / mine).write_text("-- mine")
    assert folded(project) == set(Project(project).generated)


def test_a_folders_own_attributes_are_left_alone(project):
    (project / "models/.gitattributes").write_text("*.sql text\n")
    generate(Project(project), None)
    assert (project / "models/.gitattributes").read_text() == "*.sql text\n"
