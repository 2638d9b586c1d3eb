"""Mappings with an aggregate, whose paths jump to many keys."""

from dataclasses import dataclass

from generator.faults import Faults
from generator.model.entities import Anchor
from generator.model.paths import Crossing, Path, resolve
from generator.sheet.schema import MappingRow

NOT_NUMBERS = ("text", "date", "timestamp", "timestamptz", "uuid", "json")


@dataclass(frozen=True)
class Aggregate:
    jump: tuple[Crossing, ...]
    paths: dict[str, Path]  # by how they are written


def check_aggregate_cells(mapping: MappingRow, faults: Faults) -> None:
    if mapping.filter and not mapping.aggregate:
        faults.add(mapping.at.cell("filter"), "filter needs an aggregate. To drop a mart's rows, use where in marts.")
    if mapping.choose and mapping.aggregate != "first":
        faults.add(mapping.at.cell("choose"), "choose is the order for the aggregate first. Set that, or clear this.")


def build_aggregate(anchor: Anchor, mapping: MappingRow, faults: Faults) -> Aggregate | None:
    cells = [("value", mapping.value), ("filter", mapping.filter), *(("choose", sql) for sql, _ in mapping.choose)]
    places = {written: mapping.at.cell(column) for column, sql in reversed(cells) if sql for written in sql.columns}
    paths = {}
    for written in (written for _, sql in cells if sql for written in sql.columns):
        try:
            paths[written] = resolve(anchor, written, may_jump=True)
        except ValueError as error:
            faults.add(places[written], str(error))
            return None

    only = paths.get(mapping.value.only_column or "")
    if only and mapping.aggregate in ("sum", "avg") and only.type in NOT_NUMBERS:
        problem = f"{mapping.aggregate} needs a number, not {only.type}. Cast it, or use another aggregate."
        faults.add(mapping.at.cell("value"), problem)

    leader = next((written for written, path in paths.items() if path.jump), None)
    if leader is None:
        problem = f"no path of this mapping leads from one {anchor.name} to many keys. Write one, or clear this."
        faults.add(mapping.at.cell("aggregate"), problem)
        return None
    jump = paths[leader].jump
    for written, path in paths.items():
        if path.jump and path.jump != jump:
            problem = f"[{written}] and [{leader}] lead to different sets of keys. Give each a mapping of its own."
            faults.add(places[written], problem)
        elif path.crossings[: len(jump) - 1] != jump[:-1]:
            start = ".".join(crossing.role for crossing in jump[:-1])
            faults.add(places[written], f"[{written}] must start with {start}, where [{leader}] jumps to many keys.")
    return Aggregate(jump, paths)
