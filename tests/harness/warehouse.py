"""A project on an engine, driven as a user would but with dbt in this process."""

import copy
import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
import textwrap
import uuid
from collections import Counter
from pathlib import Path

import yaml
from click.testing import CliRunner
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

from dbt_anchor.cli import cli
from generator.faults import Refusal
from generator.generate import generate
from generator.init import init
from generator.project import Project
from tests.harness import shortcuts
from tests.harness.engines import plain

ROOT = Path(__file__).resolve().parents[2]
DBT = str(Path(sys.executable).with_name("dbt"))
QUICK_DBT = (sys.executable, "-P", shortcuts.__file__)


def uid(key):
    return str(uuid.uuid5(uuid.UUID(int=0), str(key)))


def same(actual, expected):
    have, want = Counter(map(tuple, actual)), Counter(map(tuple, expected))
    assert have == want, f"missing {list(want - have)[:8]}\nunexpected {list(have - want)[:8]}"


def fresh_copy(manifest):
    """A run changes the nodes, but not the thousand macros, which are slow to copy."""
    without_macros = copy.copy(manifest)
    without_macros.macros, without_macros.files = {}, {}
    fresh = without_macros.deepcopy()
    fresh.macros, fresh.files = manifest.macros, manifest.files
    return fresh


def write_sheet(folder, **tabs):
    for tab, text in tabs.items():
        (folder / "sheet" / f"{tab}.csv").write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")


def generator(*arguments, **options):
    command = [sys.executable, "-m", "generator", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False, **options)


class Warehouse:
    def __init__(self, engine, folder):
        self.engine, self.folder = engine, folder
        self.columns, self.manifest = {}, None
        if not (folder / "dbt_project.yml").exists():
            init(folder, workbook=False)
        self.use_profile(engine.profile)
        if os.environ.get("TEST_MATERIALIZED"):
            self.materialize(os.environ["TEST_MATERIALIZED"])

    def materialize(self, default):
        """Sets the var in the project, so that the commands have it too."""
        path = self.folder / "dbt_project.yml"
        settings = yaml.safe_load(path.read_text())
        settings.setdefault("vars", {})["anchor_materialized"] = default
        path.write_text(yaml.safe_dump(settings))
        self.manifest = None

    def use_profile(self, profile, target="dev"):
        name = Project(self.folder).settings["profile"]
        profiles = {name: {"target": target, "outputs": {target: {"threads": 2} | profile}}}
        (self.folder / "profiles.yml").write_text(yaml.safe_dump(profiles))
        self.manifest = None

    def source(self, table, columns, rows=()):
        self.columns[table] = dict(column.strip().rsplit(" ", 1) for column in re.split(r", ", columns))
        self.fill(table, rows)

    def fill(self, table, rows):
        self.engine.put(f'src."{table}"', self.columns[table], list(rows))

    def sheet(self, **tabs):
        """Every source is called src."""
        if "sources" in tabs and self.engine.prefix:
            header, *rows = csv.reader(io.StringIO(textwrap.dedent(tabs["sources"]).strip()))
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(
                [["schema", *header], *([f"{self.engine.prefix}src" * ("ref(" not in str(row)), *row] for row in rows)]
            )
            tabs["sources"] = text.getvalue()
        write_sheet(
            self.folder,
            **{tab: text if tab in ("tables", "fields") else self.engine.qualify(text) for tab, text in tabs.items()},
        )
        generate(Project(self.folder), None)
        self.manifest = None

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(self.engine.qualify(textwrap.dedent(text)), encoding="utf-8")
        self.manifest = None

    def arguments(self, at=None, **variables):
        variables |= {"load_time": f"{at}+00:00" if ":" in at else f"{at} 00:00:00+00:00"} if at else {}
        return ["--project-dir", str(self.folder), "--profiles-dir", str(self.folder), "--vars", json.dumps(variables)]

    def dbt(self, *command, at=None, fails=None, **variables):
        """Returns each node's result by its name. With `fails`, an error must match that pattern."""
        quiet = ["--quiet", "--log-level-file", "none", "--no-write-json"]
        if not self.manifest:
            parsed = dbtRunner().invoke(["parse", *self.arguments(), *quiet])
            assert parsed.success, parsed.exception
            self.manifest = parsed.result
        outcome = dbtRunner(fresh_copy(self.manifest)).invoke([*command, *self.arguments(at, **variables), *quiet])
        DuckDBConnectionManager.close_all_connections()
        finished = getattr(outcome.result, "results", [])
        results = {result.node.name if hasattr(result, "node") else result.unique_id: result for result in finished}
        errors = [f"{name}: {result.message}" for name, result in results.items() if result.status in ("error", "fail")]
        problems = "\n".join([*errors, str(outcome.exception or "")])
        assert outcome.success == (fails is None), problems or "dbt should have failed"
        assert fails is None or re.search(fails, problems), problems
        return results

    def build(self, at=None, *flags, **options):
        return self.dbt("build", *flags, at=at, **options)

    def command(self, line, exits=0, answer=None):
        """What `dbt-anchor` prints, or why it refuses. With `exits=None`, it may end in either way."""
        places = ["--project-dir", str(self.folder), "--profiles-dir", str(self.folder)]
        done = CliRunner().invoke(cli, [*shlex.split(line), *places], input=answer)
        DuckDBConnectionManager.close_all_connections()
        if not isinstance(done.exception, Refusal | SystemExit | None):
            raise done.exception
        output = str(done.exception) if isinstance(done.exception, Refusal) else done.output
        assert exits in (None, done.exit_code), output
        return output

    def planned_build(self, at, fails=None):
        """A build that must take the decisions which `plan` printed. Whether a source has new rows, it can't know."""
        plan = json.loads(self.command("plan --json", exits=1 if fails else 0))
        results = self.build(at, fails=fails)
        # On PostgreSQL a view goes with a column that it reads, and is then created, not redefined.
        alike = {"idle": "load", "define": "create"}
        for decision in plan["decisions"]:
            result = results[decision["model"]]
            if result.status != "skipped":
                assert (result.status == "error") == bool(decision["refusals"]), (decision, result.message)
                assert all(line in result.message for text in decision["refusals"] for line in text.splitlines())
            if result.status == "success":
                planned, taken = decision["action"], result.adapter_response["code"].lower()
                assert alike.get(planned, planned) == alike.get(taken, taken), (decision, taken)
        assert set(self.core_tables()) <= {decision["model"] for decision in plan["decisions"]} or fails
        return plan, results

    def saved_state(self):
        """Keeps the manifest of the present target, and returns the flag that leads to it."""
        self.manifest.write(str(self.folder / "state" / "manifest.json"))
        return "--state", str(self.folder / "state")

    def start(self, at=None, *flags, command=("build",), work=None):
        """dbt as a process of its own."""
        work = str(self.folder / (work or f"target/{uuid.uuid4().hex}"))
        command = [*QUICK_DBT, *command, *self.arguments(at), "--target-path", work, "--log-path", work, *flags]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def query(self, sql, **options):
        return [tuple(map(plain, row)) for row in self.engine.run(sql, **options)]

    def rows(self, table, columns):
        """A table with no schema is in intermediate."""
        names = ", ".join(f'"{name.lstrip("@")}"' for name in columns.split())
        return self.query(f"select {names} from {table if '.' in table else f'intermediate.{table}'}")

    def expect(self, table, columns, *rows):
        """A column written `@name` is given as the business keys of its ids."""
        hashed = [name.startswith("@") for name in columns.split()]
        expected = [
            [uid(v) if is_id and v is not None else v for v, is_id in zip(row, hashed, strict=True)] for row in rows
        ]
        same(self.rows(table, columns), expected)

    def core_tables(self):
        names = [name for (name,) in self.rows("_anchor_model", "table_name")]
        return names + [f"life_{name}" for name, kind in self.rows("_anchor_model", "name type") if kind == "anchor"]

    def snapshot(self, tables=None):
        names = tables or [f"intermediate.{name}" for name in self.core_tables()]
        return {name: Counter(self.query(f"select * from {name}")) for name in names}
