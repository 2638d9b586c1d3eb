"""Paths in mappings, such as `contract.client.name`."""

from dataclasses import dataclass, replace

from generator.faults import choices
from generator.model.entities import Anchor, Tie
from generator.model.knots import Lookup, lookup_of
from generator.model.names import short


@dataclass(frozen=True)
class Crossing:
    """A tie, followed in one direction."""

    tie: Tie
    is_reversed: bool = False

    @property
    def target(self) -> Anchor:
        return self.tie.first if self.is_reversed else self.tie.second

    @property
    def role(self) -> str:
        return (self.tie.row.role1 or self.target.name) if self.is_reversed else self.tie.role

    @property
    def is_to_many(self) -> bool:
        return self.is_reversed or self.tie.is_many_to_many


@dataclass(frozen=True)
class Path:
    name: str  # its column in the mart's SQL
    tables: tuple[str, ...]
    description: str
    origin: str
    crossings: tuple[Crossing, ...]
    lookup: Lookup | None = None  # what to show in place of a knotted attribute's value
    is_start: bool = False  # it gives when the attribute's value began
    type: str = ""  # where the sheet gives it

    @property
    def jump(self) -> tuple[Crossing, ...]:
        """The crossings up to and including the one towards many keys, if there is one."""
        return next((self.crossings[:n] for n, last in enumerate(self.crossings, 1) if last.is_to_many), ())


def resolve(root: Anchor, written: str, may_jump: bool = False) -> Path:
    """Raises ValueError, with the valid choices, for a path that leads nowhere or to more values than it may."""
    *steps, last = [step.strip() for step in written.lower().split(".")]
    anchor = root
    crossings: tuple[Crossing, ...] = ()
    for number, step in enumerate(steps, 1):
        if number == len(steps) and last == "valid_from":
            return _start_of(anchor, steps, written, crossings)
        if number == len(steps) and (lookup := lookup_of(anchor, step, last, written)):
            return replace(
                resolve(root, ".".join(steps), may_jump), lookup=lookup, description=lookup.description, type=""
            )
        has_jumped = any(crossing.is_to_many for crossing in crossings)
        crossings += (_follow(anchor, step, written, may_jump and not has_jumped),)
        anchor = crossings[-1].target
    tables = tuple(crossing.tie.table for crossing in crossings)
    name = short("__".join(["to", *steps, last]) if steps or last == root.id else last)

    attributes = {attribute.row.name: attribute for attribute in anchor.attributes}
    keys = {"id": anchor.id, "bk": anchor.bk}
    if last in keys and last in attributes:
        raise ValueError(
            f"[{written}] could be the key of {anchor.name} or its attribute. "
            f"End it with {keys[last]} for the key, or {attributes[last].journal_column} for the attribute."
        )
    attributes |= {attribute.journal_column: attribute for attribute in anchor.attributes}
    if attribute := attributes.get(last):
        return Path(
            name,
            (*tables, attribute.table),
            attribute.description,
            attribute.origin,
            crossings,
            type=attribute.row.type,
        )
    if last in ("id", anchor.id):
        origin = crossings[-1].tie.origin if crossings else anchor.table
        return Path(name, tables, f"The id of the {anchor.name}.", origin, crossings)
    if last in ("bk", anchor.bk):
        return Path(name, (*tables, anchor.table), f"The business key of the {anchor.name}.", anchor.table, crossings)
    valid = [*(item.row.name for item in anchor.attributes), *keys, *(f"{tie.role}.…" for tie in anchor.to_one)]
    raise ValueError(f'in [{written}], {anchor.name} has no attribute "{last}". {choices(valid, near=last)}')


def _start_of(anchor: Anchor, steps: list[str], written: str, crossings: tuple[Crossing, ...]) -> Path:
    historized = [attribute for attribute in anchor.attributes if attribute.is_historized]
    for attribute in historized:
        if steps[-1] in (attribute.row.name, attribute.journal_column):
            name = short("__".join(["to", *steps, "valid_from"]))
            tables = (*(crossing.tie.table for crossing in crossings), attribute.table)
            description = f"When the {anchor.name}'s {attribute.row.name} took the value that it has in this row."
            return Path(name, tables, description, attribute.origin, crossings, is_start=True, type="timestamptz")
    offered = choices([attribute.row.name for attribute in historized], near=steps[-1])
    raise ValueError(f"in [{written}], valid_from must follow a historized attribute of {anchor.name}. {offered}")


def _follow(anchor: Anchor, step: str, written: str, may_jump: bool) -> Crossing:
    every = [*map(Crossing, anchor.ties), *(Crossing(tie, is_reversed=True) for tie in anchor.incoming)]
    to_one = [crossing for crossing in every if not crossing.is_to_many]
    to_many = [crossing for crossing in every if crossing.is_to_many]
    open_ways = [to_one, to_many] if may_jump else [to_one]
    found = _named(open_ways, step)
    if len(found) == 1:
        return found[0]
    if found:
        problem = f"{anchor.name} has several ties to {step}, so name one by its role."
    elif _named([to_many], step):
        raise ValueError(
            f"in [{written}], one {anchor.name} can have many of {step}. "
            "That takes a mapping with an aggregate, which may cross one such tie, or a hand-written model."
        )
    else:
        problem = f'{anchor.name} has no {"tie" if may_jump else "many-to-one tie"} "{step}".'
    offered = found or [crossing for way in open_ways for crossing in way]
    roles = [(found and crossing.tie.row.role2) or crossing.role for crossing in offered]
    raise ValueError(f"in [{written}], {problem} {choices(roles, near=step)}")


def _named(ways: list[list[Crossing]], step: str) -> list[Crossing]:
    """The best matches: by the role of the far end, then by its anchor, then by the role of the near end."""
    matches = [[crossing for crossing in way if crossing.role == step] for way in ways]
    matches += [[crossing for crossing in way if crossing.target.name == step] for way in reversed(ways)]
    matches += [[crossing for crossing in way if crossing.tie.row.role2 == step] for way in ways]
    return next(filter(None, matches), [])
