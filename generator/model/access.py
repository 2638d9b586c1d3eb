"""Checks who may read what: the column access, and the tab readers."""

import re
from collections.abc import Iterator

from generator.faults import Faults, unknown
from generator.model.entities import PUBLIC, Anchor, schema_of
from generator.model.marts import Mart
from generator.model.names import Namespace
from generator.sheet.schema import AttributeRow, MartRow, Sheet

LONGEST_NAME = 30  # it is part of a schema's name


def name_restricted_models(anchors: list[Anchor], models: Namespace) -> None:
    for anchor in anchors:
        places = {item.access: item.row.at.cell("access") for item in reversed(anchor.attributes) if item.access}
        names = {life: anchor.row.at.cell("name") for life in anchor.narrower_lives}
        for access, place in places.items():
            names |= dict.fromkeys(anchor.restricted_models(access), place)
        for name, place in names.items():
            models.take(name, place)


def check_access(sheet: Sheet, anchors: list[Anchor], marts: list[Mart], faults: Faults) -> None:
    every: list[AttributeRow | MartRow] = [*sheet.attributes, *sheet.marts]
    rows = [row for row in every if row.access not in ("", PUBLIC)]
    for row in (row for row in rows if len(row.access) > LONGEST_NAME):
        faults.add(row.at.cell("access"), f"an access name has at most {LONGEST_NAME} characters.")
    names = {row.access for row in rows}
    _check_readers(sheet, names, faults)

    restricted = {mart.name: (mart.name, mart.access) for mart in marts if mart.access}
    restricted |= {schema_of(name): (schema_of(name), name) for name in names}
    for anchor in anchors:
        for item in (item for item in anchor.attributes if item.access):
            restricted[item.table] = (f"{anchor.name}.{item.row.name}", item.access)
            restricted |= {model: (model, item.access) for model in anchor.restricted_models(item.access)}
    for mart in marts if restricted else []:
        _check_mart(mart, dict(restricted[name] for name in _read_by(mart) if name in restricted), faults)


def _check_readers(sheet: Sheet, names: set[str], faults: Faults) -> None:
    places: dict[str, str] = {}
    for row in sheet.readers:
        place = row.at.cell("role")
        if re.search(r"""["'`\\{},;\x00-\x1f]""", row.role):
            faults.add(place, "write one role in each row, with no quotes, braces or backslashes.")
        if places.setdefault(row.role, place) != place:
            faults.add(place, f"{places[row.role]} has this role too. List all its access names in one row.")
        for name in (name for name in row.access if name not in (*names, PUBLIC)):
            faults.add(row.at.cell("access"), f"{unknown('access', name, names)} An attribute or a mart must have it.")


def _read_by(mart: Mart) -> Iterator[str]:
    """The models that its cells reach, and the schema of a view that it copies."""
    groups = [mart.paths, mart.as_of_paths, *(aggregate.paths for aggregate in mart.aggregates.values())]
    yield from (table for paths in groups for path in paths.values() for table in path.tables)
    yield from (name for sql in mart.cells for name in sql.refs)
    yield from filter(None, [mart.source_ref, *(part.lower() for part in mart.source_parts[-2:])])


def _check_mart(mart: Mart, read: dict[str, str], faults: Faults) -> None:
    """`read` has the access of each restricted thing that it reads."""
    row = mart.row
    if mart.access and row.schema_name not in ("", mart.schema):
        faults.add(row.at.cell("schema"), f"a mart with this access is in the schema {mart.schema}. Clear this cell.")
    if row.access == PUBLIC or set(read.values()) <= {mart.access}:
        return
    things = " and ".join(f"{name}, which is for {access}" for name, access in read.items())
    needed = set(read.values())
    advice = f"Write {needed.pop()} here" if len(needed) == 1 else "Make a mart for each access"
    faults.add(row.at.cell("access"), f"{row.name} reads {things}. {advice}, or write public if all may see its rows.")
