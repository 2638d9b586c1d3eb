"""Knots for the columns whose values a source lists, in an enum or a check."""

import re

from dbt_anchor.drafting.catalogue import SourceColumn, SourceTable
from dbt_anchor.drafting.names import unused
from dbt_anchor.names import identifier
from generator.model.knots import MOST_VALUES, can_name_a_knot
from generator.sheet.cells import as_text
from generator.sheet.rows import FORMULA_ERROR

STRING = r"'(?:[^'\\]|'')*'"
ITEM = rf"{STRING}|-?\d+"
LIST = rf"(?:{ITEM})(?: ?, ?(?:{ITEM}))*"
# What a database adds to a check as it stores it: casts, character sets and brackets.
NOISE = re.compile(
    rf"""({STRING}|"[^"]*"|`[^`]*`)|::(?:character varying|\w+)(?:\[\])?|\b_\w+(?=')|\barray\[|[()\[\]]""", re.I
)
IN_LIST = re.compile(rf"""(?:"([^"]+)"|`([^`]+)`|(\w+)) (?:in|= any) ({LIST})""", re.IGNORECASE)


def listed_values(table: SourceTable, column: SourceColumn) -> list[str]:
    """Empty unless a sheet's cells can hold them all as they are."""
    enum = re.fullmatch(rf"enum\(({LIST})\)", column.given_type, re.IGNORECASE)
    lists = [enum[1]] if enum else []
    for check in table.checks:
        bare = " ".join(filter(None, re.findall(rf"(?:{STRING}|\S)+", NOISE.sub(lambda found: found[1] or " ", check))))
        found = IN_LIST.fullmatch(bare)
        if found and (found[1] or found[2] or found[3]).lower() == column.name.lower():
            lists.append(found[4])
    items = re.findall(ITEM, lists[0]) if lists and column.type in ("text", "integer", "bigint") else []
    values = list(dict.fromkeys(item[1:-1].replace("''", "'") if item[0] == "'" else item for item in items))
    if column.type != "text" and (set(values) <= {"0", "1"} or not all(re.fullmatch(r"-?\d+", v) for v in values)):
        return []  # a flag
    is_plain = all(value and as_text(value) == value and not FORMULA_ERROR.match(value) for value in values)
    return values if is_plain and len(values) <= MOST_VALUES else []


class Knots:
    def __init__(self, known: dict[str, tuple[str, list[str]]], models: set[str]) -> None:
        """`known` has the type and values of each of the sheet's."""
        self.known, self.rows = known, list[dict[str, str]]()
        self.taken = {model.removesuffix("_values") for model in models if model.endswith("_values")}

    def name_for(self, column: SourceColumn, values: list[str], anchor: str) -> str:
        """Columns of one name and one list share a knot."""
        own = identifier(column.type_name or column.name)
        for name in (own, f"{anchor}_{own}"):
            if self.known.get(name) == (column.type, values):
                return name
        name = unused(own, {*self.known, *self.taken, *([] if can_name_a_knot(own) else [own])}, anchor)
        self.known[name] = (column.type, values)
        self.rows += [{"name": name, "type": column.type, "value": value} for value in values]
        return name
