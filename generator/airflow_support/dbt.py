"""Runs dbt for a task. Arguments reach it as a list, with no shell or template on the way."""

import importlib
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def run_dbt(
    stage: str, command: Sequence[str], select: Sequence[str], variables: dict[str, str] | None = None, target: str = ""
) -> None:
    """Each `stage` has a target folder of its own, so that runs don't share files and each keeps its parse."""
    project = Path(os.environ.get("DBT_ANCHOR_PROJECT_DIR") or Path(__file__).resolve().parents[2])
    work = Path(os.environ.get("DBT_ANCHOR_WORK_DIR") or project / "target" / "airflow") / stage
    arguments = [os.environ.get("DBT_ANCHOR_DBT", "dbt"), *command, "--no-use-colors", "--target-path", str(work)]
    arguments += ["--log-path", str(work), "--select", *select]
    arguments += ["--vars", json.dumps(variables)] if variables else []
    arguments += ["--target", target] if target else []
    with subprocess.Popen(arguments, cwd=project, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as dbt:
        try:
            for line in dbt.stdout or []:
                print(line, end="")
        except BaseException:  # the task was stopped or timed out
            dbt.terminate()
            raise
    if dbt.returncode:
        raise RuntimeError(f"dbt {command[0]} exited with {dbt.returncode}. Its output is above.")


def report_failure(context: Any) -> None:
    """The user's callback is imported only when needed, so that a fault in it can't break a DAG."""
    module, _, function = os.environ.get("DBT_ANCHOR_ON_FAILURE", "").rpartition(".")
    if function:
        getattr(importlib.import_module(module), function)(context)
