"""PostgreSQL gives every value as its own text, in one snapshot."""

from collections.abc import Generator
from contextlib import AbstractContextManager
from typing import Any

import sqlalchemy as sa

from dbt_anchor.extraction.dialects.base import Batch, Conversion, Description, Dialect, Origin, decimal
from dbt_anchor.extraction.dialects.copy_out import copied_out
from generator.faults import Refusal

TYPES = {
    "int2": "bigint", "int4": "bigint", "int8": "bigint", "float4": "float", "float8": "float", "bool": "boolean",
    "date": "date", "timestamp": "timestamp", "timestamptz": "timestamptz", "uuid": "uuid",
    "json": "json", "jsonb": "json",
}  # fmt: skip
TABLE = "to_regclass(concat_ws('.', quote_ident(:schema), quote_ident(:name)))"
COLUMNS = f"select attname::text from pg_attribute where attrelid = {TABLE} and attnum > 0 and not attisdropped"
COLLATED = """
    and has_column_privilege(attrelid, attnum, 'select')
    and (attcollation in (select oid from pg_collation where not collisdeterministic)
        or atttypid in (select own.oid from pg_type as own, pg_type as base
            where base.typname = 'citext' and base.oid in (own.oid, own.typbasetype)))"""
# The function sees the present, and the catalogue sees the snapshot.
HIDDEN_ROWS = f"""
    select row_security_active(oid) as has_policy,
        relfilenode <> 0 and relfilenode <> pg_relation_filenode(oid) as is_rewritten
    from pg_class where oid = {TABLE}"""


class PostgreSQL(Dialect):
    settings = (
        "set transaction isolation level repeatable read, read only",
        "set local idle_in_transaction_session_timeout = 0",
        "set local statement_timeout = 0",
        "set local timezone = 'UTC'",
        "set local datestyle = iso",
        "set local intervalstyle = postgres",
        "set local extra_float_digits = 3",
        "set local client_encoding = 'UTF8'",
        "select 1",
    )
    most_fetched = 10_000  # each fetch is a round trip

    def attempt(self) -> AbstractContextManager[Any]:
        return self.connection.begin_nested()

    def _about(self, table: sa.TableClause, query: str) -> sa.CursorResult[Any]:
        return self.connection.execute(sa.text(query), {"schema": table.schema, "name": table.name})

    def column_names(self, table: sa.TableClause) -> list[str]:
        return list(self._about(table, f"{COLUMNS} order by attnum").scalars())

    def collated_columns(self, table: sa.TableClause) -> set[str]:
        return set(self._about(table, COLUMNS + COLLATED).scalars())

    def check_readable(self, table: sa.TableClause) -> None:
        found = self._about(table, HIDDEN_ROWS).first()
        if found and found.has_policy:
            raise Refusal(
                f"A row policy decides which rows of {table.name} this user sees, and those that it hides would end. "
                "Read as a user with bypassrls or, if only those rows are meant, give the feed a `query` or a view."
            )
        if not found or found.is_rewritten:
            raise Refusal(f"{table.name} was rewritten as the copy began, and might look empty. Extract it again.")

    def conversions(self, names: list[str], description: Description, origin: Origin) -> list[Conversion]:
        find = sa.text("select oid::int8, typname, typcategory::text from pg_type where oid::int8 = any(:oids)")
        found: Any = self.connection.execute(find, {"oids": [column[1] for column in description]})
        types = {oid: (name, category) for oid, name, category in found}
        return [_conversion(*types[column[1]], precision=column[4], scale=column[5]) for column in description]

    def batches(self, query: sa.Select[Any], conversions: list[Conversion]) -> Generator[Batch]:
        """`copy` gives text with no cast, which would cost the server a fifth more."""
        if self.connection.dialect.driver != "psycopg2":  # each driver has its own call for `copy`
            texts: Any = [sa.cast(column, sa.Text).label(name) for name, column in query.selected_columns.items()]
            return super().batches(query.with_only_columns(*texts), conversions)
        cursor: Any = self.connection.connection.cursor()
        compiled = query.compile(self.connection)
        return copied_out(cursor, cursor.mogrify(str(compiled), compiled.params), query.selected_columns.keys())


def _conversion(name: str, category: str, precision: int | None, scale: int | None) -> Conversion:
    if category in ("A", "C") or name in ("record", "_record"):
        return Conversion("json", "to_json({0})")
    if name in ("numeric", "money"):
        return decimal(precision, scale, "cast({0} as numeric)")
    if name == "bytea":
        return Conversion("bytes", "encode({0}, 'hex')")
    if name in TYPES and name != "bool":  # as it stands, a boolean is t or f
        return Conversion(TYPES[name])
    return Conversion(TYPES.get(name, "text"), "cast({0} as text)")
