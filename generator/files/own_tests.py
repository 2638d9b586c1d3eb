"""Users' own dbt tests, meta, tags and config on the models that the generator describes.

dbt allows a model one YAML entry, so they come from a file that dbt doesn't read and are copied into that entry.
"""

from pathlib import PurePosixPath
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from generator.faults import Faults, unknown
from generator.files.markup import Verbatim
from generator.files.nodes import Column, Node
from generator.project import Project

OWN_TESTS = PurePosixPath("model_tests.yml")
PLACING = ("materialized", "schema", "dataset", "database", "project", "alias")
OUR_META = ("lives", "copies", "restricted", "restricted_to", "restricted_marts", "readers")


class Config(BaseModel):
    model_config = ConfigDict(extra="allow")
    meta: dict[str, Any] = {}
    tags: str | list[str] = []


class Tested(Config):
    model_config = ConfigDict(extra="forbid")
    name: str
    data_tests: list[str | dict[str, Any]] = Field([], validation_alias=AliasChoices("data_tests", "tests"))
    config: Config = Config()

    @property
    def all_meta(self) -> dict[str, Verbatim]:
        return {name: Verbatim(value) for name, value in (self.meta | self.config.meta).items()}

    @property
    def other_config(self) -> dict[str, Verbatim]:
        """dbt now wants tags under config, and a hook's name with an underscore."""
        tags = [
            tag for given in (self.tags, self.config.tags) for tag in ([given] if isinstance(given, str) else given)
        ]
        extras = {name.replace("-hook", "_hook"): value for name, value in (self.config.model_extra or {}).items()}
        return {name: Verbatim(value) for name, value in (extras | ({"tags": tags} if tags else {})).items()}


class TestedModel(Tested):
    columns: list[Tested] = []


class TestsFile(BaseModel):
    model_config = ConfigDict(extra="forbid")
    version: int = 2
    models: list[TestedModel] = []


def add_own_tests(nodes: list[Node], project: Project, faults: Faults) -> None:
    known = {node.name: node for node in nodes}
    for entry in _read(project, faults):
        place = f"{OWN_TESTS} ({entry.name})"
        if entry.name in known:
            _configure(known[entry.name], entry, place, faults)
            _add(known[entry.name], entry, place, faults)
        elif entry.name in project.models:
            faults.add(place, "the sheet says nothing of this model. Give it its tests in a YAML file beside it.")
        else:
            faults.add(place, unknown("model", entry.name, known))


def _read(project: Project, faults: Faults) -> list[TestedModel]:
    try:
        return TestsFile.model_validate(project.read_yaml(OWN_TESTS)).models
    except ValidationError as error:
        for problem in error.errors():
            place = f"{OWN_TESTS} ({'.'.join(map(str, problem['loc']))})"
            advice = "A model and each of its columns take name, data_tests, meta, tags and config."
            faults.add(place, f"{problem['msg'].lower()}. {advice}")
        return []


def _configure(node: Node, entry: TestedModel, place: str, faults: Faults) -> None:
    """A KPI has no cell for its access, so here it can be called public."""
    config = entry.other_config
    takes_access = node.kind in ("kpi", "hand-written") and "access" not in node.meta
    ours = [name for name in config if name in PLACING and (node.sql or name in node.config)]
    ours += [f"meta.{name}" for name in entry.all_meta if name in OUR_META or (name == "access" and not takes_access)]
    if ours:
        faults.add(place, f"the sheet decides {' and '.join(ours)} for this model. Remove that here.")
    for name in [name for name in node.hooks if name in config]:
        hooks = config[name].value
        config[name] = Verbatim([node.hooks[name].text, *(hooks if isinstance(hooks, list) else [hooks])])
    node.meta = node.meta | entry.all_meta
    node.config = node.config | config


def _add(node: Node, entry: TestedModel, place: str, faults: Faults) -> None:
    node.tests += map(Verbatim, entry.data_tests)
    for column in entry.columns:
        if node.has_all_columns and column.name not in node.columns:
            faults.add(place, unknown("column", column.name, node.columns))
        node.columns = node.columns | {column.name: node.columns.get(column.name, Column(""))}
        node.column_tests.setdefault(column.name, []).extend(map(Verbatim, column.data_tests))
        node.column_configs[column.name] = {**column.other_config, "meta": column.all_meta}
