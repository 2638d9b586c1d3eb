"""A source schema's tables, as its database describes them."""

import re
from dataclasses import dataclass, field
from typing import Any

from dbt_anchor.connection import Connection
from generator.faults import Refusal
from generator.sheet.rows import FORMULA_ERROR
from generator.sheet.types import KEY_TYPES, MOST_DIGITS, parse_type

OTHER_SPELLINGS = {
    "utinyint": "integer", "usmallint": "integer", "uinteger": "bigint", "ubigint": "numeric(20,0)",
    "hugeint": "numeric(38,0)", "money": "numeric(19,2)",
    "timestamp_s": "timestamp", "timestamp_ms": "timestamp", "timestamp_ns": "timestamp",
}  # fmt: skip
USUAL_SCALE = 9


def numeric_for(whole: int, scale: int, least_scale: int = USUAL_SCALE) -> str:
    """A type for numbers with those digits before the point and after it, with room for more to come."""
    if whole + scale > MOST_DIGITS:
        return "text"
    return f"numeric({MOST_DIGITS},{max(scale, min(least_scale, MOST_DIGITS - whole))})"


@dataclass(frozen=True)
class Place:
    """Where a source's tables are."""

    source: str
    schema: str
    database: str = ""
    connection: str = ""
    own_schema: str | None = None  # the connection's, if it has tables: the sheet need not name it


@dataclass
class SourceColumn:
    name: str
    given_type: str
    comment: str
    digits: tuple[int, int] | None = None  # the most that its values have, before the point and after it

    @property
    def is_unsized(self) -> bool:
        """Whether it is a number whose type allows more digits than the sheet's types do."""
        number = re.fullmatch(r"(?:big)?numeric(?:\((\d+),(-?\d+)\))?", self.given_type.lower())
        return bool(number and not (number[1] and 0 <= int(number[2]) <= int(number[1]) <= MOST_DIGITS))

    @property
    def type(self) -> str:
        """Text stands in for a type that the sheet lacks, as it loses nothing."""
        if self.digits:
            return numeric_for(*self.digits)
        try:
            return parse_type(OTHER_SPELLINGS.get(self.given_type.lower(), self.given_type))
        except ValueError:
            return "text"

    @property
    def key_type(self) -> str:
        if self.digits:
            return "bigint" if self.digits[0] <= 18 and not self.digits[1] else "text"
        if whole := re.fullmatch(r"numeric\((\d+),0\)", self.type):
            return "bigint" if int(whole[1]) <= 18 else "text"
        return self.type if self.type in KEY_TYPES else "text"


@dataclass(frozen=True)
class ForeignKey:
    columns: list[str]
    schema: str
    table: str
    referenced: list[str]


@dataclass
class SourceTable:
    name: str
    comment: str
    is_view: bool
    columns: dict[str, SourceColumn] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    inherits: str | None = None


def description(comment: str | None) -> str:
    """The sheet would take a comment such as #N/A for a formula's error."""
    return "" if not comment or FORMULA_ERROR.match(comment.strip()) else comment


class WarehouseCatalogue:
    """A schema that the dbt profile reaches."""

    def __init__(self, connection: Connection, source: str, schema: str, database: str | None) -> None:
        self.connection = connection
        self.place = Place(source, schema, database or "")

    def tables(self) -> dict[str, SourceTable]:
        answer = self._ask("give_catalogue")
        tables: dict[str, SourceTable] = {}
        for name, table_comment, is_view, column, given_type, comment in answer["columns"]:
            table = tables.setdefault(name, SourceTable(name, description(table_comment), bool(is_view)))
            table.columns[column] = SourceColumn(column, given_type, description(comment))
        for name, columns, parent_schema, parent, referenced in (row for row in answer["keys"] if row[0] in tables):
            if parent:
                tables[name].foreign_keys.append(ForeignKey(columns, parent_schema, parent, referenced))
            else:
                tables[name].key = columns
        for name, parent in (row for row in answer["heirs"] if row[0] in tables):
            tables[name].inherits = parent
        if not tables:
            raise Refusal(
                f'The schema "{self.place.schema}" has no tables that this profile can see. '
                "Check --schema and --target, or give --connection if they are in another database."
            )
        return tables

    def measure(self, tables: list[SourceTable]) -> None:
        """Sizes the columns whose types don't tell, from their values."""
        unsized = {table.name: [c.name for c in table.columns.values() if c.is_unsized] for table in tables}
        unsized = {name: columns for name, columns in unsized.items() if columns}
        found = self._ask("give_digits", tables=unsized) if unsized else {}
        for table in tables:
            for name, (whole, scale) in found.get(table.name, {}).items():
                table.columns[name].digits = (whole, max(scale, 0))

    def _ask(self, macro: str, **arguments: Any) -> Any:
        return self.connection.ask(macro, schema=self.place.schema, database=self.place.database, **arguments)
