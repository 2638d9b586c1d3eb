"""SQLite keeps any value in any column, so a declared type is only a hint."""

import datetime as dt
import re
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from dbt_anchor.extraction.dialects.base import USUAL_SCALE, Conversion, Description, Dialect, ForeignKey, Origin

# The first that a declared type has in it counts, as in SQLite's own rules.
TYPES = {
    "int": "bigint", "char|clob|text|json": "text", "real|floa|doub": "float", "bool": "boolean",
    "datetime|timestamp": "timestamp", "date": "date", "num|dec|money": "numeric",
}  # fmt: skip


class SQLite(Dialect):
    settings = ("pragma query_only = on", "begin", "select count(*) from sqlite_master")

    def __init__(self, connection: sa.Connection) -> None:
        super().__init__(connection)
        # Text that is not UTF-8 must get as far as the row that it is in, to be named.
        driver: Any = connection.connection.driver_connection
        driver.text_factory = lambda text: text.decode(errors="surrogateescape")

    def declared_types(self, table: sa.TableClause) -> dict[str, str]:
        find = sa.text("select name, type from pragma_table_xinfo(:name, :schema) where hidden <> 1")
        found = self.connection.execute(find, {"name": table.name, "schema": table.schema or "main"})
        return {row.name: row.type for row in found}

    def column_names(self, table: sa.TableClause) -> list[str]:
        return list(self.declared_types(table))

    def conversions(self, names: list[str], description: Description, origin: Origin) -> list[Conversion]:
        types = self._query_types(origin) if isinstance(origin, str) else self.declared_types(origin)
        return [_conversion(types.get(name, "").lower()) for name in names]

    def _query_types(self, query: str) -> dict[str, str]:
        """Only a view tells the types of a query. A temporary one is no part of the file."""
        run = self.connection.exec_driver_sql
        run("pragma query_only = off")
        try:
            run("drop view if exists temp._copied_query")
            run(f"create temporary view _copied_query as select * from (\n{query.strip().rstrip(';')}\n)")
        finally:
            run("pragma query_only = on")
        return self.declared_types(sa.table("_copied_query", schema="temp"))

    def foreign_keys(self, table: sa.TableClause) -> list[ForeignKey]:
        """SQLite gives the parent as it was typed: in any case, and maybe with no columns."""
        tables, keys = self.inspector.get_table_names(table.schema), []
        for key in super().foreign_keys(table):
            parent = sa.table(_spelled(key.parent.name, tables), schema=table.schema)
            referenced = [_spelled(name, self.column_names(parent)) for name in key.referenced]
            if not referenced and parent.name in tables:
                referenced = self.inspector.get_pk_constraint(parent.name, parent.schema)["constrained_columns"]
            keys.append(ForeignKey(key.columns, parent, referenced))
        return keys

    def collated_columns(self, table: sa.TableClause) -> set[str]:
        """A parent's key has a unique index, with its collation."""
        find = sa.text("""
            select part.name from pragma_index_list(:name) as list, pragma_index_xinfo(list.name) as part
            where list."unique" and upper(part.coll) <> 'BINARY'""")
        return set(self.connection.scalars(find, {"name": table.name}))

    def from_bound(self, column: sa.ColumnElement[Any], bound: Any) -> sa.ColumnElement[bool]:
        """A time is text here, in any of several spellings that don't sort together."""
        if isinstance(bound, dt.date):
            day = sa.func.julianday(column)
            return (day >= sa.func.julianday(bound.isoformat())) | day.is_(None)
        return super().from_bound(column, float(bound) if isinstance(bound, Decimal) else bound)


def _conversion(declared: str) -> Conversion:
    kind = next((kind for pattern, kind in TYPES.items() if re.search(pattern, declared)), None)
    scale = re.search(r", *(\d\d?) *\)", declared)
    places = min(max(int(scale[1]), USUAL_SCALE), 18) if scale else USUAL_SCALE
    return Conversion(kind, scale=places, is_loose=kind != "text", is_rounded=bool(scale))


def _spelled(name: str, known: list[str]) -> str:
    return name if name in known else next((other for other in known if other.lower() == name.lower()), name)
