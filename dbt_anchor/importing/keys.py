"""Chooses an entity's business key from the routes that its model gives."""

from dbt_anchor.importing.model import Attribute, Entity, Knot, Role, Stop
from dbt_anchor.importing.types import key_type, sheet_type

Key = list[tuple[str, str]]  # each part's column in the source, and its type


def choose_key(entity: Entity, columns: dict[Attribute | Role, str]) -> tuple[Key, list[Attribute], list[str]]:
    """The key if any route can be one, the attributes that the others make unique, and a note of each other.

    `columns` has the source's column for each of the entity's own values.
    """
    key: Key = []
    unique, notes = [], []
    for _, stops in sorted(entity.routes.items()):
        stops = sorted(stops, key=lambda stop: stop.number)
        obstacle = _obstacle(stops)
        if not key and not obstacle:
            key = list(dict.fromkeys(_parts(stops, columns)))
            continue
        parts = ", ".join(stop.part.name for stop in stops if _data_range(stop.part) is not None)
        note = f"The key ({parts}) of {entity.name} is not its business key, as {obstacle or 'it has one already'}."
        only = stops[0].part
        if (
            len(stops) == 1
            and isinstance(only, Attribute)
            and only.owner is entity
            and sheet_type(only.data_range) != "json"
        ):
            unique.append(only)
            note += " It became the rule `unique`."
        notes.append(note)
    return key, unique, notes


def _data_range(part: Attribute | Role) -> str | None:
    """None for a role that only leads on."""
    if isinstance(part, Attribute):
        return part.data_range
    return part.player.data_range if isinstance(part.player, Knot) else None


def _obstacle(stops: list[Stop]) -> str | None:
    for part in (stop.part for stop in stops):
        data_range = _data_range(part)
        if part.is_historized:
            return f"{part.name} can change, and a new key is a new entity"
        if data_range is not None and not key_type(data_range):
            return f"the type of {part.name} can't be a key's"
    ends = {stop.branch: stop.part for stop in stops}
    if any(_data_range(part) is None for part in ends.values()):
        return "its route ends in no attribute"
    return None


def _parts(stops: list[Stop], columns: dict[Attribute | Role, str]) -> Key:
    key: Key = []
    last_roles: dict[str, Role] = {}  # by branch
    for stop in stops:
        part, data_range = stop.part, _data_range(stop.part)
        if data_range is None and isinstance(part, Role):
            last_roles[stop.branch] = part
            continue
        role = last_roles.pop(stop.branch, None)
        if role and isinstance(part, Attribute):
            column = f"{role.name}_{part.name}"
        elif isinstance(part, Attribute):
            column = columns.get(part, f"{part.owner.name}_{part.name}")
        else:
            column = columns.get(part, part.name)
        key.append((column, key_type(data_range or "") or "text"))
    return key
