"""Runs dbt or dbt-anchor for a task. Arguments reach it as a list, with no shell or template on the way."""

import importlib
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .places import files_in_force, project_folder


def run_dbt(
    stage: str, command: Sequence[str], select: Sequence[str], variables: dict[str, str] | None = None, target: str = ""
) -> None:
    """`variables` go in the environment, as a change of --vars makes dbt parse the whole project again."""
    project = project_folder()
    files, work = files_in_force(project), work_folder(stage)
    arguments = [*command, "--no-use-colors", "--project-dir", str(files)]
    arguments += ["--target-path", str(work), "--log-path", str(work), "--select", *select]
    arguments += ["--target", target] if target else []
    _forget_parse_of_other_files(work, files)
    _run([_dbt(), *arguments], variables or {})


def run_anchor(stage: str, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
    program = os.environ.get("DBT_ANCHOR_CLI") or os.path.join(os.path.dirname(_dbt()), "dbt-anchor")
    work = str(work_folder(stage))
    _run([program, *arguments], {"DBT_TARGET_PATH": work, "DBT_LOG_PATH": work, **variables})


def _dbt() -> str:
    return os.environ.get("DBT_ANCHOR_DBT", "dbt")


def work_folder(stage: str) -> Path:
    """Each `stage` has a target folder of its own, so that runs don't share files and each keeps its parse."""
    return project_folder() / os.environ.get("DBT_ANCHOR_WORK_DIR", "target/airflow") / stage


def _forget_parse_of_other_files(work: Path, files: Path) -> None:
    """A saved parse holds the folder of each seed, and `sync` removes its old copies."""
    work.mkdir(parents=True, exist_ok=True)
    note = work / "parsed_from"
    if not note.exists() or note.read_bytes() != bytes(files):
        (work / "partial_parse.msgpack").unlink(missing_ok=True)
        note.write_bytes(bytes(files))


def _run(command: list[str], variables: Mapping[str, str]) -> None:
    with subprocess.Popen(
        command,
        cwd=project_folder(),
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or []:
                print(line, end="")
        except BaseException:  # the task was stopped or timed out
            process.terminate()
            raise
    if process.returncode:
        raise RuntimeError(
            f"{Path(command[0]).name} {command[1]} exited with {process.returncode}. Its output is above."
        )


def report_failure(context: Any) -> None:
    """The user's callback is imported only when needed, so that a fault in it can't break a DAG."""
    module, _, function = os.environ.get("DBT_ANCHOR_ON_FAILURE", "").rpartition(".")
    if function:
        getattr(importlib.import_module(module), function)(context)
