"""Paths in mappings, such as `contract.client.name`."""

from dataclasses import dataclass

from generator.faults import choices
from generator.model.entities import Anchor, Tie
from generator.model.names import short


@dataclass(frozen=True)
class Path:
    name: str  # its column in the mart's SQL
    tables: tuple[str, ...]
    description: str
    origin: str


def resolve(root: Anchor, written: str) -> Path:
    """Raises ValueError, with the valid choices, for a path that leads nowhere or to more than one value."""
    *jumps, last = [step.strip() for step in written.lower().split(".")]
    anchor, ties = root, []
    for step in jumps:
        ties.append(_follow(anchor, step, written))
        anchor = ties[-1].second
    tables = tuple(tie.table for tie in ties)
    name = short("__".join(["to", *jumps, last]) if jumps or last == root.id else last)

    attributes = {attribute.row.name: attribute for attribute in anchor.attributes}
    keys = {"id": anchor.id, "bk": anchor.bk}
    if last in keys and last in attributes:
        raise ValueError(
            f"[{written}] could be the key of {anchor.name} or its attribute. "
            f"End it with {keys[last]} for the key, or {attributes[last].journal_column} for the attribute."
        )
    attributes |= {attribute.journal_column: attribute for attribute in anchor.attributes}
    if last in attributes:
        return Path(name, (*tables, attributes[last].table), attributes[last].description, attributes[last].origin)
    if last in ("id", anchor.id):
        return Path(name, tables, f"The id of the {anchor.name}.", ties[-1].origin if ties else anchor.table)
    if last in ("bk", anchor.bk):
        return Path(name, (*tables, anchor.table), f"The business key of the {anchor.name}.", anchor.table)
    valid = [*(item.row.name for item in anchor.attributes), *keys, *(f"{tie.role}.…" for tie in anchor.to_one)]
    raise ValueError(f'in [{written}], {anchor.name} has no attribute "{last}". {choices(valid, near=last)}')


def _follow(anchor: Anchor, step: str, written: str) -> Tie:
    found = [tie for tie in anchor.to_one if tie.role == step] or [t for t in anchor.to_one if t.second.name == step]
    if len(found) == 1:
        return found[0]
    to_many = {name for tie in anchor.ties for name in (tie.role, tie.second.name)}
    to_many |= {name for tie in anchor.incoming for name in (tie.row.role1, tie.first.name)}
    if found:
        problem = f"{anchor.name} has several ties to {step}, so name one by its role."
    elif step in to_many:
        problem = f"one {anchor.name} can have many of {step}, which takes a hand-written model."
    else:
        problem = f'{anchor.name} has no many-to-one tie "{step}".'
    raise ValueError(f"in [{written}], {problem} {choices([tie.role for tie in found or anchor.to_one], near=step)}")
