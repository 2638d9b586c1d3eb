"""Checks the tabs marts and mappings."""

import re
from dataclasses import dataclass, field

from generator.faults import Faults, unknown
from generator.model.aggregates import Aggregate, build_aggregate, check_aggregate_cells
from generator.model.core import SYSTEM_COLUMNS, Core
from generator.model.entities import PUBLIC, Anchor, schema_of
from generator.model.names import LONGEST, Namespace, ref_target, short
from generator.model.paths import Path, resolve
from generator.model.purity import is_pure
from generator.project import Project
from generator.sheet.schema import MappingRow, MartRow, Sheet
from generator.sheet.sql import Sql

CALENDARS = {"daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter", "yearly": "year"}
TIME_COLUMNS = {"none": [], "period": ["valid_from", "valid_to"]}
TIME_COLUMNS |= {history: ["date", "valid_from", "valid_to"] for history in CALENDARS}


@dataclass(eq=False)
class Mart:
    row: MartRow
    anchor: Anchor | None
    mappings: list[MappingRow] = field(default_factory=list)
    paths: dict[str, Path] = field(default_factory=dict)  # by how they are written
    as_of_paths: dict[str, Path] = field(default_factory=dict)
    aggregates: dict[str, Aggregate] = field(default_factory=dict)  # by column
    after: list[str] = field(default_factory=list)

    @property
    def anchors(self) -> list[Anchor]:
        """Its own, and those whose keys it aggregates."""
        members = [aggregate.jump[-1].target for aggregate in self.aggregates.values()]
        return list(dict.fromkeys(filter(None, [self.anchor, *members])))

    @property
    def calendar(self) -> str | None:
        """The period for whose last day it has a row, if it is such a mart."""
        return CALENDARS.get(self.row.history)

    @property
    def cells(self) -> list[Sql]:
        cells = [self.row.where, self.row.as_of]
        for mapping in self.mappings:
            cells += [mapping.value, mapping.filter, *(sql for sql, _ in mapping.choose)]
        return [sql for sql in cells if sql]

    @property
    def is_pure(self) -> bool:
        """Whether a key's rows can change only when its paths do."""
        return all(map(is_pure, self.cells))

    @property
    def access(self) -> str:
        """Empty if every reader may see it."""
        return "" if self.row.access == PUBLIC else self.row.access

    @property
    def name(self) -> str:
        return self.row.name if self.is_hand_written else short(self.row.name)

    @property
    def is_hand_written(self) -> bool:
        return not self.row.anchor and not self.row.source

    @property
    def source_ref(self) -> str | None:
        return ref_target(self.row.source)

    @property
    def source_parts(self) -> list[str]:
        """The database, if given, the schema and the name of a view that is no ref."""
        if not self.row.source or self.source_ref:
            return []
        return [part.strip(' "`') for part in self.row.source.split(".")]

    @property
    def schema(self) -> str:
        return schema_of(self.access) if self.access else self.row.schema_name or "marts"

    @property
    def table(self) -> str:
        return self.row.alias or self.name

    @property
    def domain(self) -> str:
        return self.row.domain or (self.anchor.row.domain if self.anchor else "core")


def build_marts(sheet: Sheet, core: Core, project: Project, faults: Faults) -> list[Mart]:
    marts: dict[str, Mart] = {}
    locations = Namespace(faults, _occupied(core, project))
    for row in sheet.marts:
        mart = Mart(row, core.anchor_in(row, "anchor") if row.anchor else None)
        _check_cells(mart, project, faults)
        if row.name in marts:
            faults.add(row.at.cell("name"), f"this mart is also in {marts[row.name].row.at.cell('name')}. Remove one.")
        elif not mart.is_hand_written and core.models.take(mart.name, row.at.cell("name")):
            location, place = f"{mart.schema}.{mart.table}".lower(), row.at.cell("alias" if row.alias else "name")
            # The database that is named may be the target's own.
            is_foreign = row.database and locations.owners.get(location, "marts!").startswith("marts!")
            locations.take(f"{row.database.lower()}.{location}" if is_foreign else location, place)
        marts.setdefault(row.name, mart)
        mart.paths |= _paths_in(mart, row.where, row.at.cell("where"), faults)
        mart.as_of_paths |= _paths_in(mart, row.as_of, row.at.cell("as_of"), faults)

    for mapping in sheet.mappings:
        check_aggregate_cells(mapping, faults)
        for name in mapping.mart:
            if name in marts and marts[name].row.anchor:
                _add_mapping(marts[name], mapping, faults)
            else:
                mapped = [name for name, mart in marts.items() if mart.row.anchor]
                faults.add(mapping.at.cell("mart"), unknown("mapped mart", name, mapped))
    for mart in marts.values():
        if mart.anchor:
            ours = [mart.anchor.id, *TIME_COLUMNS[mart.row.history], *SYSTEM_COLUMNS]
            columns = Namespace(faults, dict.fromkeys(ours, f"a column that {mart.name} has anyway"))
            for mapping in mart.mappings:
                columns.take(short(mapping.column_name), mapping.at.cell("column"))
    return list(marts.values())


def _occupied(core: Core, project: Project) -> dict[str, str]:
    """The tables and views that a mart must not replace, as `schema.name`."""
    names = {*core.models.owners, *project.models}
    taken = {f"{schema}.{name}".lower(): "a model" for schema in ("staging", "intermediate", "marts") for name in names}
    for anchor in core.anchors.values():
        for schema in map(schema_of, anchor.audiences):
            taken |= {f"{schema}.{anchor.perspective(kind)}": "a model" for kind in ("now", "history")}
    for feed in (feed for feed in core.feeds.values() if not feed.ref):
        taken[f"{feed.schema}.{feed.row.table}".lower()] = f"the source table of {feed.row.at.cell('table')}"
    return taken


def _check_cells(mart: Mart, project: Project, faults: Faults) -> None:
    row, parts = mart.row, mart.source_parts
    is_own_source = [part.lower() for part in parts[-2:]] == [mart.schema.lower(), mart.table.lower()] and (
        parts[:-2] == [row.database] or (not parts[:-2] and not row.database)
    )
    problems = [
        ("source", row.anchor and row.source, "a mart has an anchor or a source, not both. Clear one."),
        ("history", row.history != "none" and not row.anchor, "only a mart with an anchor has a history."),
        ("where", row.where and not row.anchor, "only a mart with an anchor has a where."),
        ("since", row.since and row.history == "none", "since needs a history, such as period or monthly."),
        ("as_of", row.as_of and not row.anchor, "only a mart with an anchor has an as_of."),
        ("as_of", row.as_of and row.history != "none", "as_of makes a fact table, which needs a history of none."),
        (
            "backdate",
            row.backdate and not row.since,
            "backdate needs a since, and a history such as period or monthly.",
        ),
        (
            "source",
            parts and (len(parts) not in (2, 3) or not all(parts)),
            "write ref('model'), schema.view or project.dataset.view.",
        ),
        ("source", is_own_source, "the mart would replace its own source. Give it another schema or alias."),
        ("alias", len(row.alias.encode()) > LONGEST, f"a table's name has at most {LONGEST} bytes."),
    ]
    is_ours = mart.schema.lower() == "intermediate" and re.match(r"_|kpi_\d|jrn_|reset_", mart.table.lower())
    problems.append(("alias", is_ours, "dbt-anchor keeps such names in the intermediate schema. Choose another."))
    for column, value in (("schema", row.schema_name), ("database", row.database), ("alias", row.alias)):
        problems.append((column, value and mart.is_hand_written, "a hand-written model sets this in its own config."))
        problems.append((column, set(value) & set("\"`'\\{}/"), "this can't hold quotes, braces or slashes."))
    if mart.is_hand_written and row.name not in project.models:
        advice = unknown("hand-written model", row.name, project.models)
        problems.append(("name", True, f"{advice} For a generated mart, give an anchor or a source."))
    for column, is_wrong, message in problems:
        if is_wrong:
            faults.add(row.at.cell(column), message)


def _add_mapping(mart: Mart, mapping: MappingRow, faults: Faults) -> None:
    mart.mappings.append(mapping)
    if not mapping.aggregate:
        mart.paths |= _paths_in(mart, mapping.value, mapping.at.cell("value"), faults)
    elif mart.anchor and (aggregate := build_aggregate(mart.anchor, mapping, faults)):
        mart.aggregates[mapping.column_name] = aggregate


def _paths_in(mart: Mart, sql: Sql | None, place: str, faults: Faults) -> dict[str, Path]:
    if not sql or not mart.anchor:
        return {}
    paths = {}
    for written in sql.columns:
        try:
            paths[written] = resolve(mart.anchor, written)
        except ValueError as error:
            faults.add(place, str(error))
    return paths
