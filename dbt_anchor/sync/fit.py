"""Whether a draft of the project parses, and its edited SQL fits the warehouse. The check builds nothing."""

import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dbt_anchor.connection import Connection


class Misfit(Exception):
    def __init__(self, problems: dict[str, str]) -> None:
        self.problems = problems  # by model, or by "" if dbt names none


class Dbt:
    """dbt on a copy of the project, with the deployed one's profile. It leaves no files in the copy."""

    def __init__(self, connection: Connection, copy: Path, work: str) -> None:
        self._options = ["--project-dir", str(copy), "--target-path", work, "--log-path", work, "--no-write-json"]
        self._options += ["--log-level", "none", "--no-use-colors", "--log-level-file", "none"]
        self._options += ["--profiles-dir", str(connection.profiles_folder)]
        self._options += ["--target", connection.target] if connection.target else []
        self.manifest: Any = None

    def parse(self) -> None:
        self.manifest = self.run("parse")

    def run(self, *command: str) -> Any:
        from dbt.cli.main import dbtRunner  # slow to import

        events: list[Any] = []
        done = dbtRunner(self.manifest, [events.append]).invoke([*command, *self._options])
        if not done.success:
            message = str(
                done.exception or "\n".join(event.info.msg for event in events if event.info.level == "error")
            )
            named = re.search(r"(?:in model |'model\.\w+\.)(\w+)", message)
            raise Misfit({named[1] if named else "": message})
        return done.result


@contextmanager
def dbt_on(connection: Connection, copy: Path) -> Iterator[Dbt]:
    with tempfile.TemporaryDirectory() as work:
        yield Dbt(connection, copy, work)


def check_fit(dbt: Dbt, edited: Collection[str], marts: Collection[str], kpis: Mapping[str, list[str]]) -> list[str]:
    """Tries the edited models and those that read them. Returns what must be built before the edited ones can run.

    `kpis` has the columns that each must return.
    """
    from dbt.adapters.factory import get_adapter_by_type
    from dbt_common.exceptions import DbtRuntimeError

    nodes = _compiled(dbt, edited, marts, kpis)
    adapter = get_adapter_by_type(dbt.manifest.metadata.adapter_type)  # type: ignore[no-untyped-call]
    unbuilt: dict[str, Any] = {}  # the models whose tables don't show their new SQL yet
    inputs: dict[str, dict[str, Any]] = {}
    problems: dict[str, str] = {}
    for node in nodes:
        read = [other.name for other in unbuilt.values() if other.relation_name in node.compiled_code]
        needed = {name for other in read for name in [other, *inputs[other]]}
        inputs[node.name] = {name: other for name, other in unbuilt.items() if name in needed}
        is_affected = node.name in edited or not needed.isdisjoint(edited)
        with adapter.connection_named("sync"):
            exists = adapter.get_relation(node.database, node.schema, node.alias)
            if node.name not in kpis and (is_affected or not exists):
                unbuilt[node.name] = node
            if is_affected and needed.isdisjoint(problems):
                try:
                    _try(adapter, node, list(inputs[node.name].values()), kpis.get(node.name, []))
                except (DbtRuntimeError, ValueError) as error:
                    problems[node.name] = str(error)
    if problems:
        raise Misfit(problems)
    return sorted({name for model in edited for name in inputs.get(model, [])})


def _compiled(dbt: Dbt, edited: Collection[str], marts: Collection[str], kpis: Collection[str]) -> list[Any]:
    """The edited models, and those above and below them that may read a mart, each after those that it reads."""
    dbt.manifest.build_parent_and_child_maps()
    models = {key: node for key, node in dbt.manifest.nodes.items() if node.resource_type == "model"}

    def walk(start: Collection[str], links: dict[str, list[str]]) -> list[str]:
        """Each comes after all that it links to."""
        found: dict[str, None] = {}

        def visit(key: str) -> None:
            if key in models and key not in found:
                for other in links.get(key, []):
                    visit(other)
                found[key] = None

        for key in start:
            visit(key)
        return list(found)

    def keys_of(names: Collection[str]) -> list[str]:
        return [key for key, node in models.items() if node.name in names]

    # A KPI's table has the same columns whatever its query, so nothing below it can break.
    children = dbt.manifest.child_map | {key: [] for key in keys_of(kpis)}
    below_marts = set(walk(keys_of([*marts, *kpis]), children))
    keys = [key for key in walk(walk(keys_of(edited), children), dbt.manifest.parent_map) if key in below_marts]
    keys = [key for key in keys if models[key].language == "sql" and not models[key].is_ephemeral]
    results = dbt.run("compile", "--select", *(".".join(models[key].fqn) for key in keys)) if keys else []
    compiled = {result.node.unique_id: result.node for result in results}
    return [compiled[key] for key in keys]


def _try(adapter: Any, node: Any, inputs: list[Any], columns: list[str]) -> None:
    """Asks for none of the model's rows, with the new SQL of its `inputs` in place of their tables."""

    def query(model: Any) -> str:
        sql = re.sub(r"\{(start|end)_date\}", "2000-01-01", model.compiled_code)
        for other in inputs:
            sql = sql.replace(other.relation_name, adapter.quote(other.alias))
        return sql

    if not inputs and re.search(r"\bwith\s+recursive\b", node.compiled_code, re.IGNORECASE):
        adapter.validate_sql(query(node))  # BigQuery takes no such query inside another
        return
    steps = ",\n".join(f"{adapter.quote(other.alias)} as (\n{query(other)}\n)" for other in inputs)
    sql = f"{'with' * bool(steps)} {steps}\nselect * from (\n{query(node)}\n) as tried where false limit 0"
    names = adapter.execute(sql, fetch=True)[1].column_names
    if not set(columns) <= {name.lower() for name in names}:
        raise ValueError(f"It must return the columns {' and '.join(columns)}, but returns {', '.join(names)}.")
