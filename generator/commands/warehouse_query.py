"""Asks the warehouse something, through the user's own dbt profile."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from generator.faults import Refusal
from generator.project import Project

MARK = "dbt_anchor answer: "


@dataclass(frozen=True)
class Connection:
    project: Project
    profiles_dir: Path | None
    target: str | None

    def ask(self, macro: str, **arguments: Any) -> Any:
        command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", "run-operation", f"dbt_anchor.{macro}"]
        command += ["--quiet", "--no-use-colors", "--args", json.dumps(arguments, ensure_ascii=False)]
        command += ["--profiles-dir", str(self.profiles_dir.resolve())] if self.profiles_dir else []
        command += ["--target", self.target] if self.target else []
        with tempfile.TemporaryDirectory() as logs:
            done = subprocess.run(
                [*command, "--log-path", logs, "--project-dir", "."],
                cwd=self.project.root,
                env=os.environ | {"PYTHONUTF8": "1"},
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
        if done.returncode or MARK not in done.stdout:
            raise Refusal(f"dbt could not read the warehouse:\n{(done.stdout + done.stderr).strip()}")
        return json.loads(done.stdout.partition(MARK)[2].partition("\n")[0])
