"""A source schema's tables, as its database describes them."""

import re
from dataclasses import dataclass, field

from generator.commands.warehouse_query import Connection
from generator.sheet.rows import FORMULA_ERROR
from generator.sheet.types import KEY_TYPES, parse_type

OTHER_SPELLINGS = {
    "utinyint": "integer", "usmallint": "integer", "uinteger": "bigint", "ubigint": "numeric(20,0)",
    "hugeint": "numeric(38,0)", "bignumeric": "numeric", "money": "numeric(19,2)",
    "timestamp_s": "timestamp", "timestamp_ms": "timestamp", "timestamp_ns": "timestamp",
}  # fmt: skip


@dataclass(frozen=True)
class SourceColumn:
    name: str
    given_type: str
    comment: str

    @property
    def type(self) -> str:
        """Text stands in for a type that the sheet lacks, as it loses nothing."""
        try:
            return parse_type(OTHER_SPELLINGS.get(self.given_type.lower(), self.given_type))
        except ValueError:
            return "text"

    @property
    def key_type(self) -> str:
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


def _description(comment: str | None) -> str:
    """The sheet would take a comment such as #N/A for a formula's error."""
    return "" if not comment or FORMULA_ERROR.match(comment.strip()) else comment


def read_catalogue(connection: Connection, schema: str, database: str | None) -> dict[str, SourceTable]:
    answer = connection.ask("give_catalogue", schema=schema, database=database)
    tables: dict[str, SourceTable] = {}
    for name, table_comment, is_view, column, given_type, comment in answer["columns"]:
        table = tables.setdefault(name, SourceTable(name, _description(table_comment), bool(is_view)))
        table.columns[column] = SourceColumn(column, given_type, _description(comment))
    for name, columns, parent_schema, parent, referenced in (row for row in answer["keys"] if row[0] in tables):
        if parent:
            tables[name].foreign_keys.append(ForeignKey(columns, parent_schema, parent, referenced))
        else:
            tables[name].key = columns
    return tables
