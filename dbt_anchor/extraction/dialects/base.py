"""What SQLAlchemy can tell of any database."""

from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain
from operator import length_hint
from typing import Any, TypeAlias

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.dialects import mssql

from generator.sheet.types import MOST_DIGITS

Description = Sequence[Sequence[Any]]
Origin = sa.TableClause | str  # a table, or the text of a query
Values: TypeAlias = Sequence[Any] | pa.Array  # some of a column's: the driver's objects, or the server's own text
Batch = list[Values]
BATCH_BYTES = 4_000_000
VALUE_BYTES = 40  # about what Python takes for one, beside its content
USUAL_SCALE = 9
# In order: a type comes before the one that it is a kind of. Oracle's NUMBER is both a Numeric and an Integer.
SQLALCHEMY_TYPES: list[tuple[Any, str]] = [
    (sa.Boolean, "boolean"), (sa.Float, "float"), (sa.Numeric | mssql.MONEY | mssql.SMALLMONEY, "numeric"),
    (sa.Integer, "bigint"), (mssql.DATETIMEOFFSET, "timestamptz"), (sa.DateTime, "timestamp"), (sa.Date, "date"),
    (sa.Uuid, "uuid"), (sa.String, "text"), (sa.Time, "text"),
]  # fmt: skip


@dataclass(frozen=True)
class Conversion:
    """The SQL that reads a column, which stands as {0}, and the type that it gives if that is known."""

    type: str | None
    sql: str = "{0}"
    scale: int = USUAL_SCALE  # of a numeric
    is_loose: bool = False  # the source doesn't hold its values to that type
    is_rounded: bool = False  # a float that stands for a decimal, whose last digits are noise
    is_single: bool = False  # a float of four bytes, which SQL has widened
    is_packed: bool = False  # MySQL sends its text in one value with the row's other short columns


@dataclass(frozen=True)
class ForeignKey:
    columns: list[str]
    parent: sa.TableClause
    referenced: list[str]


def decimal(precision: int | None, scale: int | None, sql: str = "{0}") -> Conversion:
    if precision and scale is not None and 0 <= scale <= precision <= MOST_DIGITS:
        return Conversion("numeric", sql, scale)
    places = scale if scale is not None and 0 <= scale < USUAL_SCALE else USUAL_SCALE
    return Conversion("numeric", sql, places, is_loose=True)


def family_of(declared: Any) -> str | None:
    family = next((name for kind, name in SQLALCHEMY_TYPES if isinstance(declared, kind)), None)
    has_zone = family == "timestamp" and (declared.timezone or getattr(declared, "local_timezone", False))
    return "timestamptz" if has_zone else family


def digits_of(declared: Any) -> tuple[int | None, int | None]:
    """A numeric's precision and scale."""
    if isinstance(declared, mssql.MONEY | mssql.SMALLMONEY):
        return 19, 4
    return (declared.precision, declared.scale or 0) if declared.precision else (None, declared.scale)


class Dialect:
    settings: tuple[str, ...] = ()
    most_fetched = 30  # rows at once, all of which may turn out to be long

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        for setting in self.settings:
            connection.exec_driver_sql(setting)
        self.inspector = sa.inspect(connection)

    def attempt(self) -> AbstractContextManager[Any]:
        """A failure inside leaves the connection as it was, at the same moment."""
        return nullcontext()

    def quoted(self, name: str) -> str:
        """SQLAlchemy shows the upper-case names of Oracle and its like in lower case."""
        dialect = self.connection.dialect
        name = str(dialect.denormalize_name(name)) if dialect.requires_name_normalize else name
        quote = dialect.identifier_preparer.final_quote
        return dialect.identifier_preparer.initial_quote + name.replace(quote, quote * 2) + quote

    def column_names(self, table: sa.TableClause) -> list[str]:
        """Those that `select *` leaves out too. Empty if there is no such table."""
        if not self.inspector.has_table(table.name, table.schema):
            return []
        return [column["name"] for column in self.inspector.get_columns(table.name, table.schema)]

    def check_readable(self, table: sa.TableClause) -> None:
        """Refuses a table of which this connection would see only a part."""

    def conversions(self, names: list[str], description: Description, origin: Origin) -> list[Conversion]:
        declared = [] if isinstance(origin, str) else self.inspector.get_columns(origin.name, origin.schema)
        types = {column["name"]: column["type"] for column in declared}
        return [self.conversion_of(types.get(name)) for name in names]

    @classmethod
    def conversion_of(cls, declared: Any) -> Conversion:
        family = family_of(declared)
        return decimal(*digits_of(declared)) if family == "numeric" else Conversion(family)

    def foreign_keys(self, table: sa.TableClause) -> list[ForeignKey]:
        found = self.inspector.get_foreign_keys(table.name, table.schema, postgresql_ignore_search_path=True)
        return [
            ForeignKey(
                key["constrained_columns"],
                sa.table(key["referred_table"], schema=key["referred_schema"] or table.schema),
                key["referred_columns"],
            )
            for key in found
        ]

    def checks(self, table: sa.TableClause) -> list[str]:
        """The SQL of those that every row passes."""
        found = self.inspector.get_check_constraints(table.name, table.schema)
        return [check["sqltext"] for check in found if not check.get("dialect_options", {}).get("not_valid")]

    def collated_columns(self, table: sa.TableClause) -> set[str]:
        """The columns in which two spellings may be one value."""
        columns = self.inspector.get_columns(table.name, table.schema)
        return {column["name"] for column in columns if getattr(column["type"], "collation", None)}

    def from_bound(self, column: sa.ColumnElement[Any], bound: Any) -> sa.ColumnElement[bool]:
        return (column >= sa.literal(bound)) | column.is_(None)

    def batches(self, query: sa.Select[Any], conversions: list[Conversion]) -> Generator[Batch]:
        """Of about BATCH_BYTES each."""
        rows: list[sa.Row[Any]] = []
        count, held = 1, 0
        options = {"stream_results": True, "max_row_buffer": 1}
        with self.connection.execute(query, execution_options=options) as result:
            while fetched := result.fetchmany(count):
                values = list(chain.from_iterable(fetched))
                size = sum(map(length_hint, values)) + VALUE_BYTES * len(values)
                count = max(1, min(count * 4, count * BATCH_BYTES // size, self.most_fetched))
                rows += fetched
                held += size
                if held >= BATCH_BYTES:
                    yield list(zip(*rows, strict=True))
                    rows, held = [], 0
        if rows:
            yield list(zip(*rows, strict=True))


class Oracle(Dialect):
    settings = ("set transaction read only",)
    INSTANT = "to_char(sys_extract_utc({0}), 'YYYY-MM-DD HH24:MI:SS.FF6\"Z\"')"  # the driver would drop the zone

    @classmethod
    def conversion_of(cls, declared: Any) -> Conversion:
        conversion = super().conversion_of(declared)
        return Conversion("timestamptz", cls.INSTANT) if conversion.type == "timestamptz" else conversion
