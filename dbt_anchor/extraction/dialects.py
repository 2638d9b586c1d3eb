"""How each kind of database is asked for exact values. Any that has no class here is read through its driver."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar

import sqlalchemy as sa

Description = Sequence[Sequence[Any]]
# In order: a type comes before the one that it is a kind of.
SQLALCHEMY_TYPES: list[tuple[type, str]] = [
    (sa.Boolean, "boolean"), (sa.Integer, "bigint"), (sa.Float, "float"), (sa.Numeric, "numeric"),
    (sa.DateTime, "timestamp"), (sa.Date, "date"), (sa.Uuid, "uuid"), (sa.String, "text"), (sa.Time, "text"),
]  # fmt: skip


@dataclass(frozen=True)
class Conversion:
    """The SQL that reads a column, which stands as {0}, and the type that it gives if that is known."""

    type: str | None
    sql: str = "{0}"
    scale: int | None = None
    is_single: bool = False  # a float of four bytes, which SQL has widened


def family_of(declared: Any) -> str | None:
    family = next((name for kind, name in SQLALCHEMY_TYPES if isinstance(declared, kind)), None)
    return "timestamptz" if family == "timestamp" and declared.timezone else family


class Dialect:
    settings: tuple[str, ...] = ()

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        for setting in self.settings:
            connection.exec_driver_sql(setting)

    def conversions(self, description: Description, table: sa.TableClause | None) -> list[Conversion]:
        declared = [] if table is None else sa.inspect(self.connection).get_columns(table.name, table.schema)
        types = {column["name"].lower(): column["type"] for column in declared}
        found = [types.get(name.lower()) for name, *_ in description]
        return [Conversion(family_of(kind), scale=getattr(kind, "scale", None)) for kind in found]

    def from_bound(self, column: sa.ColumnElement[Any], bound: Any) -> sa.ColumnElement[bool]:
        return (column >= sa.literal(bound)) | column.is_(None)


class SQLite(Dialect):
    settings = ("pragma query_only = on",)

    def from_bound(self, column: sa.ColumnElement[Any], bound: Any) -> sa.ColumnElement[bool]:
        """A time is text here, in any of several spellings that don't sort together."""
        if isinstance(bound, dt.date):
            day = sa.func.julianday(column)
            return (day >= sa.func.julianday(bound.isoformat())) | day.is_(None)
        return super().from_bound(column, float(bound) if isinstance(bound, Decimal) else bound)


class PostgreSQL(Dialect):
    settings = (
        "set transaction read only",
        "set local timezone = 'UTC'",
        "set local datestyle = iso",
        "set local intervalstyle = postgres",
        "set local extra_float_digits = 3",
        "set local client_encoding = 'UTF8'",
    )
    TYPES: ClassVar = {
        "int2": "bigint", "int4": "bigint", "int8": "bigint", "float4": "float", "float8": "float", "bool": "boolean",
        "date": "date", "timestamp": "timestamp", "timestamptz": "timestamptz", "uuid": "uuid",
        "json": "json", "jsonb": "json",
    }  # fmt: skip

    def conversions(self, description: Description, table: sa.TableClause | None) -> list[Conversion]:
        find = sa.text("select oid::int8, typname, typcategory::text from pg_type where oid::int8 = any(:oids)")
        found: Any = self.connection.execute(find, {"oids": [column[1] for column in description]})
        types = {oid: (name, category) for oid, name, category in found}
        return [self._conversion(*types[column[1]], scale=column[5]) for column in description]

    def _conversion(self, name: str, category: str, scale: int | None) -> Conversion:
        if category in ("A", "C") or name in ("record", "_record"):
            return Conversion("json", "cast(to_json({0}) as text)")
        if name in ("numeric", "money"):
            return Conversion("numeric", "cast(cast({0} as numeric) as text)", scale)
        if name == "bytea":
            return Conversion("bytes")
        return Conversion(self.TYPES.get(name, "text"), "cast({0} as text)")


class MySQL(Dialect):
    # The server drops a client that is slow to take its rows, by default after a minute.
    settings = (
        "set time_zone = '+00:00', net_write_timeout = 3600",
        "set session transaction read only",
    )
    TIME = "if(cast({0} as char) like '0000-00-00%', null, cast({0} as char))"
    SHAPE = "concat(if(st_srid({0}) = 0, '', concat('SRID=', st_srid({0}), ';')), st_astext({0}))"
    # By the protocol's numbers for types. Text and binary share theirs, so the values tell those apart.
    CONVERSIONS: ClassVar = {
        **dict.fromkeys([1, 2, 3, 8, 9, 13], Conversion("bigint")),
        4: Conversion("float", "{0} + 0e0", is_single=True),  # as it stands, the server would send only six digits
        5: Conversion("float"),
        7: Conversion("timestamptz", f"concat({TIME}, '+00:00')"),
        10: Conversion("date", TIME),
        11: Conversion("text", "cast({0} as char)"),
        12: Conversion("timestamp", TIME),
        16: Conversion("bigint", "cast({0} as unsigned)"),
        245: Conversion("json", "cast({0} as char)"),
        255: Conversion("text", SHAPE),
    }
    DECIMALS = (0, 246)

    def conversions(self, description: Description, table: sa.TableClause | None) -> list[Conversion]:
        return [
            Conversion("numeric", "cast({0} + 0 as char)", scale)
            if code in self.DECIMALS
            else self.CONVERSIONS.get(code, Conversion(None))
            for _, code, _, _, _, scale, *_ in description
        ]


def dialect_of(connection: sa.Connection) -> Dialect:
    known = {"sqlite": SQLite, "postgresql": PostgreSQL, "mysql": MySQL, "mariadb": MySQL}
    return known.get(connection.dialect.name, Dialect)(connection)
