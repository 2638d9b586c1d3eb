"""A dbt model or source table as the generator describes it, and the YAML for a folder of them."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from generator.files.markup import Code, Verbatim, without_html, without_jinja, yaml_text
from generator.sheet.sql import find_refs

GUIDE_RULE = "\n\n* * * * *\n\n"  # the macro `plain_text` keeps what follows this out of the database


@dataclass
class Column:
    description: str
    origin: str = ""


@dataclass(eq=False)
class Node:
    name: str
    folder: PurePosixPath  # under the models folder
    kind: str
    sql: str | None  # None for a hand-written model or a source table
    description: str = ""
    origin: str = ""
    columns: dict[str, Column] = field(default_factory=dict)
    has_all_columns: bool = True
    dag_id: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    tests: list[dict[str, Any] | Verbatim] = field(default_factory=list)
    column_tests: dict[str, list[Verbatim]] = field(default_factory=dict)
    column_configs: dict[str, dict[str, Any]] = field(default_factory=dict)
    hooks: dict[str, Code] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
    location: str = ""  # schema.table, for a mart or a source table
    guide: str = ""  # Markdown and Jinja for the docs site, below the description
    is_hidden: bool = False  # from the site's tree and search

    @property
    def refs(self) -> set[str]:
        """Those in the macro's arguments, and in the sheet's SQL, which stands in blocks before the call."""
        blocks, end, call = (self.sql or "").rpartition("{% endset %}")
        return {*find_refs(blocks + end), *re.findall(r'\bref\("([^"\\]+)"\)', call)}

    def properties(self) -> dict[str, Any]:
        defaults = {"generator_type": self.kind, "generator_name": "dbt-anchor", "dag_name": self.dag_id}
        labels = {f"label {name}": value for name, value in (defaults | self.labels).items()}
        description = without_jinja(without_html(self.description))
        return {
            "name": self.name,
            "description": Code(description + GUIDE_RULE + self.guide if self.guide else description),
            "config": {
                "meta": {"origin": self.origin, **labels, **self.meta},
                "docs": {"show": False} if self.is_hidden else None,
                **self.hooks,
                **self.config,
            },
            "data_tests": self.tests,
            "columns": [
                {
                    "name": name,
                    "description": without_html(column.description),
                    "config": self._column_config(name),
                    "data_tests": self.column_tests.get(name),
                }
                for name, column in self.columns.items()
            ],
        }

    def _column_config(self, name: str) -> dict[str, Any]:
        own, origin = self.column_configs.get(name, {}), self.columns[name].origin
        meta = ({"origin": origin} if origin else {}) | own.get("meta", {})
        return own | {"meta": meta} if meta else own


def schema_file(nodes: list[Node]) -> str:
    return yaml_text({"version": 2, "models": [node.properties() for node in nodes]})
