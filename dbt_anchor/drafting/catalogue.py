"""A source schema's tables, as its database describes them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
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
TIMES = ("date", "timestamp", "timestamptz")


def numeric_for(whole: int, scale: int) -> str:
    """A type for numbers with those digits before the point and after it, with room for more to come."""
    if whole + scale > MOST_DIGITS:
        return "text"
    return f"numeric({MOST_DIGITS},{max(scale, min(USUAL_SCALE, MOST_DIGITS - whole))})"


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
    is_required: bool = False
    type_name: str = ""  # of an enum that has one
    is_collated: bool = False  # two spellings may be one value, and no copy evens them out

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


@dataclass(eq=False)
class SourceTable:
    name: str
    comment: str
    is_view: bool
    columns: dict[str, SourceColumn] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    inherits: str | None = None
    checks: list[str] = field(default_factory=list)
    failure: str = ""  # why it can't be read


def description(comment: str | None) -> str:
    """The sheet would take a comment such as #N/A for a formula's error."""
    return "" if not comment or FORMULA_ERROR.match(comment.strip()) else comment


class Catalogue(ABC):
    place: Place
    dbt: Connection

    @abstractmethod
    def tables(self, names: Sequence[str] = ()) -> dict[str, SourceTable]:
        """All of the schema's. Given `names`, the others may lack their columns."""

    @abstractmethod
    def measure(self, tables: list[SourceTable]) -> None:
        """Sizes the columns whose types don't tell, from their values."""

    @abstractmethod
    def rows(self, query: str) -> list[list[str | None]]:
        """The result of a query in standard SQL, as text."""

    @abstractmethod
    def quoted(self, name: str) -> str: ...

    def relation(self, table: str, schema: str = "") -> str:
        return ".".join(map(self.quoted, filter(None, [self.place.database, schema or self.place.schema, table])))


class WarehouseCatalogue(Catalogue):
    """A schema that the dbt profile reaches."""

    def __init__(self, dbt: Connection, source: str, schema: str, database: str | None) -> None:
        self.dbt, self.place = dbt, Place(source, schema, database or "")
        self._quote = '"'

    def quoted(self, name: str) -> str:
        return self._quote + name.replace(self._quote, self._quote * 2) + self._quote

    def rows(self, query: str) -> list[list[str | None]]:
        return list(self.dbt.ask("give_rows", query=query))

    def tables(self, names: Sequence[str] = ()) -> dict[str, SourceTable]:
        answer = self._ask("give_catalogue")
        self._quote = answer["quote"]
        tables: dict[str, SourceTable] = {}
        for name, table_comment, is_view, column, given_type, comment, is_required, enum, is_collated in answer[
            "columns"
        ]:
            table = tables.setdefault(name, SourceTable(name, description(table_comment), bool(is_view)))
            table.columns[column] = SourceColumn(
                column, given_type, description(comment), None, bool(is_required), enum or "", bool(is_collated)
            )
        for name, check in (row for row in answer["checks"] if row[0] in tables):
            tables[name].checks.append(check)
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
        unsized = {table.name: [c.name for c in table.columns.values() if c.is_unsized] for table in tables}
        unsized = {name: columns for name, columns in unsized.items() if columns}
        found = self._ask("give_digits", tables=unsized) if unsized else {}
        for table in tables:
            for name, (whole, scale) in found.get(table.name, {}).items():
                table.columns[name].digits = (whole, max(scale, 0))

    def _ask(self, macro: str, **arguments: Any) -> Any:
        return self.dbt.ask(macro, schema=self.place.schema, database=self.place.database, **arguments)
