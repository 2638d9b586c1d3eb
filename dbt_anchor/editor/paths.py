"""Paths as they are being typed or renamed, when they may not lead anywhere yet."""

import re
from collections.abc import Callable, Iterator

from dbt_anchor.editor.checking import Checked
from generator.model.entities import Anchor
from generator.model.knots import FIELDS
from generator.model.paths import Crossing, resolve
from generator.sheet.editing import Cells
from generator.sheet.sql import ORDER, Sql, split_list
from generator.sheet.values import items

PATH_COLUMNS = {"marts": ("where", "as_of"), "mappings": ("value", "choose", "filter"), "attributes": ("check",)}


def root_of(tab: str, cells: Cells, checked: Checked) -> Anchor | None:
    """The anchor at which a row's paths start."""
    if tab != "mappings":
        return checked.anchor(cells.get("anchor", ""))
    names = items(cells.get("mart", "").lower())
    marts = checked.warehouse.marts if checked.warehouse else []
    return next((mart.anchor for mart in marts if mart.row.name in names), None)


def crossings(root: Anchor, steps: list[str]) -> tuple[Crossing, ...]:
    """Those of the first steps, as far as they are ties."""
    for count in range(len(steps), 0, -1):
        try:
            return resolve(root, ".".join([*steps[:count], "bk"]), may_jump=True).crossings
        except ValueError:
            continue
    return ()


def next_steps(root: Anchor, steps: list[str]) -> Iterator[tuple[str, str]]:
    """What may follow, each with a word about it. A tie ends with a dot."""
    crossed = crossings(root, steps)
    anchor = crossed[-1].target if crossed else root
    if len(crossed) == len(steps) - 1:
        knots = [item.knot for item in anchor.attributes if item.row.name == steps[-1]]
        yield from ((name, f"of the knot {knot.name}") for knot in knots if knot and knot.values for name in FIELDS)
    if len(crossed) < len(steps):
        return
    yield from ((attribute.row.name, attribute.row.type) for attribute in anchor.attributes)
    yield from (("bk", "business key"), ("id", "id"))
    has_jumped = any(crossing.is_to_many for crossing in crossed)
    for way in [*map(Crossing, anchor.ties), *(Crossing(tie, is_reversed=True) for tie in anchor.incoming)]:
        if not way.is_to_many:
            yield f"{way.role}.", f"one {way.target.name}"
        elif not has_jumped:
            yield f"{way.role}.", f"many of {way.target.name}: needs an aggregate"


def with_paths(cell: str, rewrite: Callable[[str], str]) -> str:
    """A cell of SQL, or a list of it, with each path rewritten and all else as it is."""
    try:
        return ",".join(_item_with_paths(item, rewrite) for item in split_list(cell))
    except ValueError:  # it has a fault, which is shown already
        return cell


def _item_with_paths(item: str, rewrite: Callable[[str], str]) -> str:
    bare = ORDER.fullmatch(item.strip())
    if bare and re.fullmatch(r"\w+", bare[1]):
        return item.replace(bare[1], rewrite(bare[1]), 1)
    sql = Sql.parse(item)
    text = "".join(f"[{rewrite(piece.text)}]" if piece.kind == "column" else piece.text for piece in sql.pieces)
    return item.replace(sql.written, text.rstrip("\n"), 1)
