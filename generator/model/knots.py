"""Checks the tab knots, and the attributes whose type is a knot."""

import datetime as dt
from dataclasses import dataclass, replace

from generator.faults import Faults, choices, unknown
from generator.model.entities import Anchor, Attribute, Knot
from generator.model.names import Namespace
from generator.sheet.schema import AttributeRow, KnotRow, Sheet
from generator.sheet.types import KNOWN_TYPES, is_type, parse_value

MOST_VALUES = 1000  # each is a literal in the knot's view, its rules and its marts
FIELDS = ("description", "position")  # the other columns of its view, and the ends of its paths


@dataclass(frozen=True)
class Lookup:
    """The end of a path such as `urgency.description`."""

    knot: Knot
    field: str

    @property
    def description(self) -> str:
        return f"The {self.field} of the value in the knot {self.knot.name}."


def lookup_of(anchor: Anchor, name: str, field: str, written: str) -> Lookup | None:
    """None unless `name` is an attribute, and no tie. Raises ValueError if it has no such field."""
    roles = {name for tie in anchor.ties for name in (tie.role, tie.second.name)}
    roles |= {name for tie in anchor.incoming for name in (tie.row.role1, tie.row.role2, tie.first.name)}
    attribute = next((item for item in anchor.attributes if name in (item.row.name, item.journal_column)), None)
    if not attribute or name in roles:
        return None
    if field not in FIELDS:
        ends = [*(FIELDS if attribute.knot else ()), *(["valid_from"] if attribute.is_historized else [])]
        advice = choices(ends, near=field) if ends else "End the path with it."
        raise ValueError(f'in [{written}], the attribute {name} has no "{field}". {advice}')
    if not attribute.knot:
        raise ValueError(f"in [{written}], {name} has no {field}, as its type is no knot. Make it one.")
    if not attribute.knot.values:
        problem = f"the knot {attribute.knot.name} is open, so its values have no {field}"
        raise ValueError(f"in [{written}], {problem}. List them in the tab knots.")
    return Lookup(attribute.knot, field)


def can_name_a_knot(name: str) -> bool:
    return not is_type(name) and name not in FIELDS


def build_knots(rows: list[KnotRow], models: Namespace, faults: Faults) -> dict[str, Knot]:
    groups: dict[str, list[KnotRow]] = {}
    for row in rows:
        groups.setdefault(row.name, []).append(row)
    knots = {}
    for name, group in groups.items():
        place = group[0].at.cell("name")
        if not can_name_a_knot(name):
            taken_by = "a type" if is_type(name) else "another column of a knot's view"
            faults.add(place, f'"{name}" is {taken_by}. Give the knot another name, such as {name}_kind.')
        if not is_type(name):
            type_ = _type_of(group, faults)
            knots[name] = Knot(group, type_, _values(group, type_, faults))
            models.take(knots[name].view, place)
    return knots


def with_stored_types(sheet: Sheet, knots: dict[str, Knot], faults: Faults) -> Sheet:
    """An attribute stores its knot's value itself, so the tables are made from the knot's own type."""

    def stored(row: AttributeRow) -> AttributeRow:
        if row.type in knots:
            return row.model_copy(update={"type": knots[row.type].type})
        if is_type(row.type):
            return row
        faults.add(row.at.cell("type"), unknown("type", row.type, [*KNOWN_TYPES, *knots]))
        return row.model_copy(update={"type": "text"})

    return replace(sheet, attributes=[stored(row) for row in sheet.attributes])


def link_knots(sheet: Sheet, anchors: list[Anchor], knots: dict[str, Knot], faults: Faults) -> None:
    """`sheet` has the types as they were written."""
    named = {row.at: knots.get(row.type) for row in sheet.attributes}
    for attribute in (attribute for anchor in anchors for attribute in anchor.attributes):
        knot = named[attribute.row.at]
        for given in attribute.inputs:
            given.knot = knot
            if named[given.row.at] is not knot:
                other = attribute.row.at.cell("type")
                faults.add(given.row.at.cell("type"), f"{other} says otherwise of the same. Make them agree.")
        if knot:
            knot.attributes.append(attribute)
            _check_accepted_values(attribute, knot, faults)


def _type_of(rows: list[KnotRow], faults: Faults) -> str:
    first, *others = [row for row in rows if row.type] or rows[:1]
    for row in (row for row in others if row.type != first.type):
        faults.add(row.at.cell("type"), f"{first.at.cell('type')} says otherwise of this knot. Make them agree.")
    if first.type == "json":
        faults.add(first.at.cell("type"), "json can't be compared on every engine. Give the knot another type.")
    return "text" if first.type in ("", "json") else first.type


def _values(rows: list[KnotRow], type_: str, faults: Faults) -> dict[str, KnotRow]:
    if len(rows) == 1 and not rows[0].value:
        return {}
    if len(rows) > MOST_VALUES:
        faults.add(rows[MOST_VALUES].at.cell("value"), f"a knot has at most {MOST_VALUES:,} values. Use an anchor.")
    values: dict[str, KnotRow] = {}
    for row in rows[:MOST_VALUES]:
        place = row.at.cell("value")
        if not row.value:
            faults.add(place, f"{row.name} has other rows, so this one needs a value. An open list is one row.")
            continue
        try:
            first = values.setdefault(parse_value(row.value, type_), row)
        except ValueError as error:
            faults.add(place, str(error))
            continue
        if type_ == "timestamptz" and not dt.datetime.fromisoformat(row.value).tzinfo:
            faults.add(place, "this time would be read in each reader's own zone. Add an offset, such as +00:00.")
        if first is not row:
            faults.add(place, f"{first.at.cell('value')} has the same value. Remove one.")
    return values


def _check_accepted_values(attribute: Attribute, knot: Knot, faults: Faults) -> None:
    """An attribute may accept fewer values than its knot lists, but no others."""
    for row in attribute.rows if knot.values else []:
        place = row.at.cell("accepted_values")
        for text in row.accepted_values:
            try:
                if parse_value(text, knot.type) not in knot.values:
                    faults.add(place, f'the knot {knot.name} has no value "{text}". Add it there, or remove it here.')
            except ValueError as error:
                faults.add(place, str(error))
