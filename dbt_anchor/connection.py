"""Runs dbt in this process, through the user's own profile."""

import io
import json
import os
import re
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from generator.faults import Refusal
from generator.project import Project

MARK = "dbt_anchor answer: "
# What dbt puts before a macro's own message.
PREAMBLE = re.compile(r"^[\d:]*\s*(Encountered an error[^\n]*?:\s*)?((Database|Runtime|Compilation) Error[^\n]*\n)?")

# And what it puts after.
MACRO_STACK = re.compile(r"(?m)^\s*> (in|called by) macro .*$")


@dataclass
class Connection:
    project: Project
    profiles_dir: Path | None
    target: str | None
    _manifest: Any = field(default=None, init=False)

    def ask(self, macro: str, **arguments: Any) -> Any:
        """The answer is taken from dbt's events: its output has stars wherever a name contains a password."""
        events = self.run("run-operation", f"dbt_anchor.{macro}", "--args", json.dumps(arguments, ensure_ascii=False))
        answer = next(event.info.msg for event in events if event.info.msg.startswith(MARK))
        return json.loads(answer.removeprefix(MARK))

    def run(self, *command: str, shared: dict[str, Any] | None = None) -> list[Any]:
        """Returns dbt's events. The macros find what is `shared` in dbt's `graph`."""
        if self._manifest is None:
            self._manifest = self._invoke(["parse"], [])
        graph, events = self._manifest.flat_graph, list[Any]()
        for name in [name for name in graph if name.startswith("dbt_anchor")]:
            del graph[name]
        graph.update(shared or {})
        self._invoke(list(command), events)
        return events

    def _invoke(self, command: list[str], events: list[Any]) -> Any:
        from dbt.cli.main import dbtRunner  # slow to import, and most commands have no need of it

        command += ["--quiet", "--no-use-colors", "--log-level-file", "none", "--no-write-json", "--project-dir", "."]
        command += ["--profiles-dir", str(self.profiles_dir.resolve())] if self.profiles_dir else []
        command += ["--target", self.target] if self.target else []
        with chdir(self.project.root), redirect_stdout(io.StringIO()) as output:
            done = dbtRunner(self._manifest, [events.append]).invoke(command)
        if not done.success:
            raise Refusal(plain_error(output.getvalue().strip() or str(done.exception)))
        return done.result


def plain_error(text: str) -> str:
    """A message of dbt's without its preamble, its indentation or any secret."""
    for name, secret in os.environ.items():
        if name.startswith("DBT_ENV_SECRET") and secret.strip():
            text = text.replace(secret, "*****")
    lines = MACRO_STACK.sub("", PREAMBLE.sub("", text)).splitlines()
    return "\n".join(line.removeprefix("  ") for line in lines).strip()
