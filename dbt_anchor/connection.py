"""Runs dbt in this process, through the user's own profile. It prints nothing, and changes no directory."""

import json
import os
import re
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
    """As with dbt itself, a relative path in the profile starts in the current directory."""

    project: Project
    profiles_dir: Path | None
    target: str | None
    files: Path | None = None  # a copy of the project, to run in its place with the same profile
    _manifest: Any = field(default=None, init=False)

    def ask(self, macro: str, **arguments: Any) -> Any:
        """The answer is taken from dbt's events: its output has stars wherever a name contains a password."""
        events = self.run("run-operation", f"dbt_anchor.{macro}", "--args", json.dumps(arguments, ensure_ascii=False))
        answer = next(event.info.msg for event in events if event.info.msg.startswith(MARK))
        return json.loads(answer.removeprefix(MARK))

    def run(self, *command: str, shared: dict[str, Any] | None = None) -> list[Any]:
        """Returns dbt's events. The macros find what is `shared` in dbt's `graph`."""
        self.forget()
        self.manifest.flat_graph.update(shared or {})
        events: list[Any] = []
        self._invoke(list(command), events)
        return events

    def forget(self) -> None:
        """What the macros have noted of the warehouse."""
        graph = self._manifest.flat_graph if self._manifest else {}
        for name in [name for name in graph if name.startswith("dbt_anchor")]:
            del graph[name]

    @property
    def manifest(self) -> Any:
        if self._manifest is None:
            self._manifest = self._invoke(["parse"], [])
        return self._manifest

    def _invoke(self, command: list[str], events: list[Any]) -> Any:
        from dbt.cli.main import dbtRunner  # slow to import, and most commands have no need of it

        command += ["--log-level", "none", "--log-level-file", "none", "--no-use-colors", "--no-write-json"]
        command += ["--project-dir", str((self.files or self.project.root).resolve())]
        command += ["--profiles-dir", str(self.profiles_folder)]
        command += ["--target", self.target] if self.target else []
        done = dbtRunner(self._manifest, [events.append]).invoke(command)
        if not done.success:
            errors = "\n".join(event.info.msg for event in events if event.info.level == "error")
            raise Refusal(plain_error(errors.strip() or str(done.exception)))
        return done.result

    @property
    def profiles_folder(self) -> Path:
        """Where dbt would look if it were started in the project."""
        root = self.project.root.resolve()
        if self.profiles_dir:
            return self.profiles_dir.resolve()
        if named := os.environ.get("DBT_ENGINE_PROFILES_DIR") or os.environ.get("DBT_PROFILES_DIR"):
            return root / named
        return root if (root / "profiles.yml").exists() else Path.home() / ".dbt"


def plain_error(text: str) -> str:
    """A message of dbt's without its preamble, its indentation or any secret."""
    for name, secret in os.environ.items():
        if name.startswith("DBT_ENV_SECRET") and secret.strip():
            text = text.replace(secret, "*****")
    lines = MACRO_STACK.sub("", PREAMBLE.sub("", text)).splitlines()
    return "\n".join(line.removeprefix("  ") for line in lines).strip()
