"""Asks the warehouse something, through the user's own dbt profile."""

import io
import json
from contextlib import chdir, redirect_stdout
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
        """The answer is taken from dbt's events: its output has stars wherever a name contains a password."""
        from dbt.cli.main import dbtRunner  # slow to import, and most commands have no need of it

        command = ["run-operation", f"dbt_anchor.{macro}", "--args", json.dumps(arguments, ensure_ascii=False)]
        command += ["--quiet", "--no-use-colors", "--log-level-file", "none", "--project-dir", "."]
        command += ["--profiles-dir", str(self.profiles_dir.resolve())] if self.profiles_dir else []
        command += ["--target", self.target] if self.target else []
        events: list[Any] = []
        with chdir(self.project.root), redirect_stdout(io.StringIO()) as output:
            done = dbtRunner(callbacks=[events.append]).invoke(command)
        if not done.success:
            raise Refusal(f"dbt could not read the warehouse:\n{output.getvalue().strip() or done.exception}")
        answer = next(event.info.msg for event in events if event.info.msg.startswith(MARK))
        return json.loads(answer.removeprefix(MARK))
