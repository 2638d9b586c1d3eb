"""The sheet's quality rules, as dbt data tests on each anchor's `_now` view."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from generator.faults import Faults, unknown
from generator.files.markup import Code, inert_argument, ref, string
from generator.files.nodes import Node
from generator.model.entities import Anchor, Attribute, Knot, Tie
from generator.model.names import short
from generator.sheet.schema import AttributeRow
from generator.sheet.sql import Sql
from generator.sheet.types import parse_value

# A check with any other word may depend on the time or on another table, so every build reads it.
PLAIN_WORDS = frozenset(
    "and or not is null true false in between like case when then else end distinct from".split()  # noqa: SIM905
) | {"abs", "coalesce", "length", "lower", "upper", "trim"}
MOVING_TIMES = re.compile(r"'\s*(now|today|tomorrow|yesterday)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Rule:
    name: str
    test: str
    says: str
    severity: str
    arguments: dict[str, Any]
    reads: list[Attribute | Tie] | None  # None if more than the anchor's tables can change the outcome
    access: str = ""  # that of the restricted attributes that it reads


def add_rules(anchors: list[Anchor], nodes: list[Node], faults: Faults) -> list[Node]:
    """Gives the `_now` views their tests, and returns the model that those need."""
    views = {node.name: node for node in nodes}
    rules = [(anchor, rule) for anchor in anchors for rule in _rules_of(anchor, faults)]
    names: set[str] = set()
    for anchor, rule in rules:
        name = short(rule.name)
        while name in names:
            name = short(f"{name}_again")
        names.add(name)
        views[anchor.perspective("now", rule.access)].tests.append(_test(name, anchor, rule))
    sql = "{{ config(materialized='ephemeral') }}\nselect 1 as one\n"
    note = "Every quality rule depends on this and no model does, so that a broken rule stops no model."
    return [Node("_rules", PurePosixPath("intermediate"), "gate", sql, note, "the sheet")] if rules else []


def _test(name: str, anchor: Anchor, rule: Rule) -> dict[str, Any]:
    life = anchor.life_for(rule.access)
    tables = [] if rule.reads is None else [anchor.table, life, *(member.table for member in rule.reads)]
    arguments = {"key": anchor.bk, **rule.arguments, "rule": inert_argument(rule.says), "tables": tables}
    config = {"severity": rule.severity, "tags": ["rule"]}
    return {
        f"dbt_anchor.{rule.test}": {"name": name, "description": rule.says, "arguments": arguments, "config": config}
    }


def _rules_of(anchor: Anchor, faults: Faults) -> Iterator[Rule]:
    """Rows that give one attribute or tie may repeat a rule, which then counts once."""
    rules = [
        replace(rule, access=rule.access or attribute.access)
        for attribute in anchor.attributes
        for row in attribute.rows
        for rule in _attribute_rules(attribute, row, faults)
    ]
    rules += [
        _knot_rule(attribute, attribute.knot)
        for attribute in anchor.attributes
        if attribute.knot and attribute.knot.values and not attribute.row.accepted_values
    ]
    rules += [_tie_rule(tie, row.severity) for tie in anchor.ties for row in tie.rows if row.required]
    yield from {(rule.name, rule.says, rule.severity): rule for rule in rules}.values()


def _attribute_rules(attribute: Attribute, row: AttributeRow, faults: Faults) -> Iterator[Rule]:
    if not (row.required or row.unique or row.accepted_values or row.check):
        return
    anchor, name = attribute.anchor.name, row.name
    column = {"column": attribute.column}
    if row.type == "json" and (row.unique or row.accepted_values):
        place = row.at.cell("unique" if row.unique else "accepted_values")
        faults.add(place, "json can't be compared on every engine. Put this rule on an attribute of another type.")
    if row.required:
        says = f"Every {anchor} must have a value for {name}."
        yield Rule(f"{anchor}_{name}_is_required", "required", says, row.severity, column, [attribute])
    if row.unique:
        says = f"No two keys of {anchor} may have the same {name}."
        yield Rule(f"{anchor}_{name}_is_unique", "unique_value", says, row.severity, column, [attribute])
    if row.accepted_values:
        says = f"The {name} of every {anchor} must be one of: {', '.join(row.accepted_values)}."
        arguments = column | {"type": row.type, "values": list(map(inert_argument, _accepted_values(row, faults)))}
        yield Rule(f"{anchor}_{name}_is_accepted", "accepted", says, row.severity, arguments, [attribute])
    if row.check:
        says = f"For every {anchor}, this must not be false: {' '.join(row.check.written.split())}."
        condition = {"condition": _condition(row.check, attribute.anchor, row.at.cell("check"), faults)}
        reads = _members_read(row.check, attribute.anchor)
        access = _access_of(row.check, attribute, row.at.cell("check"), faults)
        yield Rule(f"{anchor}_{name}_passes_check", "holds", says, row.severity, condition, reads, access)


def _knot_rule(attribute: Attribute, knot: Knot) -> Rule:
    anchor, row, access = attribute.anchor.name, attribute.row, attribute.access
    says = f"The {row.name} of every {anchor} must be a value of the knot {knot.name}."
    arguments = {"column": attribute.column, "type": knot.type, "values": list(map(inert_argument, knot.values))}
    return Rule(f"{anchor}_{row.name}_is_accepted", "accepted", says, row.severity, arguments, [attribute], access)


def _tie_rule(tie: Tie, severity: str) -> Rule:
    name, says = f"{tie.first.name}_{tie.role}_is_required", f"Every {tie.first.name} must have a tie to {tie.role}."
    if not tie.is_many_to_many:
        return Rule(name, "required", says, severity, {"column": tie.column}, [tie])
    arguments = {"id": tie.first.id, "tie": ref(tie.table), "tie_id": tie.first_column, "historized": tie.is_historized}
    return Rule(name, "required_tie", says, severity, arguments, [tie])


def _accepted_values(row: AttributeRow, faults: Faults) -> Iterator[str]:
    for text in row.accepted_values:
        try:
            yield parse_value(text, row.type)
        except ValueError as error:
            faults.add(row.at.cell("accepted_values"), str(error))


def _members(anchor: Anchor) -> dict[str, Attribute | Tie]:
    members: list[Attribute | Tie] = [*anchor.attributes, *anchor.to_one]
    return {member.column: member for member in members}


def _condition(check: Sql, anchor: Anchor, place: str, faults: Faults) -> Code:
    known = [anchor.id, anchor.bk, *_members(anchor)]
    for name in check.columns:
        if short(name.lower()) not in known:
            faults.add(place, unknown("attribute", name, known))
    pieces = [
        f"{{{{ adapter.quote({string(short(piece.text.lower()))}) }}}}" if piece.kind == "column" else piece.text
        for piece in check.pieces
    ]
    # The brackets keep dbt from taking the whole for a call of `ref` or `var`.
    return Code(f"({''.join(pieces)}\n)")


def _text_and_words(check: Sql) -> tuple[str, set[str]]:
    """Its text without the names in brackets, and all its words with them."""
    text = "".join(piece.text if piece.kind == "text" else " " for piece in check.pieces)
    words = set(re.findall(r"[^\W\d]\w*", re.sub(r"'[^']*'", " ", text.lower())))
    return text, words | {short(name.lower()) for name in check.columns}


def _access_of(check: Sql, attribute: Attribute, place: str, faults: Faults) -> str:
    """A check is run on the one view that has all its columns."""
    words = _text_and_words(check)[1]
    names = sorted({item.access for item in attribute.anchor.attributes if item.access and item.column in words})
    if len(names) > 1:
        problem = f"this reads attributes for {' and for '.join(names)}, and no view has them all."
        faults.add(place, f"{problem} Write it as a dbt test on their tables.")
    return names[0] if names else ""


def _members_read(check: Sql, anchor: Anchor) -> list[Attribute | Tie] | None:
    members = _members(anchor)
    text, words = _text_and_words(check)
    if words - PLAIN_WORDS - members.keys() - {anchor.id, anchor.bk} or "{" in text or MOVING_TIMES.search(text):
        return None
    return [member for name, member in members.items() if name in words]
