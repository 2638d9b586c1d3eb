"""A schema's tables in another database, for the command `add`."""

import re
import warnings
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql
from sqlalchemy.engine import ObjectKind

from dbt_anchor.drafting.catalogue import ForeignKey, Place, SourceColumn, SourceTable, description
from dbt_anchor.extraction.columns import Column
from dbt_anchor.extraction.dialects import dialect_of, family_of
from dbt_anchor.extraction.remote import Remote, schemas_to_try
from dbt_anchor.extraction.rows import Rows
from generator.faults import Refusal, choices

HEIRS = """
    select heir.relname, parent.relname
    from pg_inherits
    join pg_class as heir on heir.oid = inhrelid
    join pg_class as parent on parent.oid = inhparent and parent.relnamespace = heir.relnamespace
    where heir.relnamespace = to_regnamespace(quote_ident(:schema))
"""


class RemoteCatalogue:
    def __init__(self, name: str, folder: Path, source: str, schema: str | None) -> None:
        self.remote = Remote(name, folder)
        with self.remote.connect() as connection:
            inspector = sa.inspect(connection)
            schemas = inspector.get_schema_names()

            def has_tables(one: str | None) -> bool:
                return one in schemas and bool(inspector.get_table_names(one) or inspector.get_view_names(one))

            wanted = [schema] if schema else schemas_to_try(connection, source)
            filled = list(filter(has_tables, wanted))
            if not filled:
                raise Refusal(
                    f'The connection "{name}" shows no tables in the schema {" or ".join(wanted)}. '
                    f"Give --schema. {choices(schemas)}"
                )
            own = inspector.default_schema_name
            self.place = Place(source, filled[0], connection=name, own_schema=own if has_tables(own) else None)

    def tables(self) -> dict[str, SourceTable]:
        schema = self.place.schema
        with self.remote.connect() as connection, warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)  # of types that it doesn't know, which become text
            inspector, dialect = sa.inspect(connection), connection.dialect
            stored = inspector.get_multi_pk_constraint(schema)
            comments = inspector.get_multi_table_comment(schema) if dialect.supports_comments else {}
            views = {*inspector.get_view_names(schema), *_materialized_views(inspector, schema)}
            tables = {}
            for (_, name), columns in sorted(inspector.get_multi_columns(schema, kind=ObjectKind.ANY).items()):
                comment = comments[schema, name]["text"] if (schema, name) in comments else None
                table = tables[name] = SourceTable(name, description(comment), name in views)
                for column in columns:
                    given = _given_type(column["type"], dialect.name)
                    table.columns[column["name"]] = SourceColumn(
                        column["name"], given, description(column.get("comment"))
                    )
                table.key = stored[schema, name]["constrained_columns"] if (schema, name) in stored else []
            found = inspector.get_multi_foreign_keys(schema, postgresql_ignore_search_path=True)
            for (_, name), keys in found.items():
                foreign = [self._foreign_key(key, tables) for key in keys]
                order = list(tables[name].columns)
                tables[name].foreign_keys = sorted(foreign, key=lambda key: order.index(key.columns[0]))
            heirs: Any = connection.execute(sa.text(HEIRS), {"schema": schema}) if dialect.name == "postgresql" else []
            for name, parent in (row for row in heirs if row[0] in tables):
                tables[name].inherits = parent
        # PostgreSQL repeats a foreign key for each partition of the table that it points to.
        for table in tables.values():
            table.foreign_keys = [key for key in table.foreign_keys if not _is_repeat(key, table, tables)]
        return tables

    def _foreign_key(self, key: Any, tables: dict[str, SourceTable]) -> ForeignKey:
        """SQLite gives the parent as it was typed: in any case, and maybe with no columns."""
        schema, name, referenced = (
            key["referred_schema"] or self.place.schema,
            key["referred_table"],
            key["referred_columns"],
        )
        if schema == self.place.schema and (parent := tables.get(_spelled(name, list(tables)))):
            name = parent.name
            referenced = [_spelled(column, list(parent.columns)) for column in referenced] or parent.key
        return ForeignKey(key["constrained_columns"], schema, name, referenced)

    def measure(self, tables: list[SourceTable]) -> None:
        """Reads the columns whose types don't tell: in SQLite that is all, as it holds values to no type."""
        with self.remote.connect() as connection:
            dialect, is_loose = dialect_of(connection), connection.dialect.name == "sqlite"
            for table in tables:
                names = [c.name for c in table.columns.values() if c.is_unsized or (is_loose and c.type != "json")]
                if names:
                    rows = Rows(dialect, sa.table(table.name, schema=self.place.schema), only=names)
                    for _ in rows.batches():
                        pass
                    for found in rows.columns:
                        _retype(table.columns[found.name], found)


def _retype(column: SourceColumn, found: Column) -> None:
    landed = found.type or "text"
    if found.is_number and not _holds(column, found):
        column.given_type, column.digits = "numeric", (found.whole, found.scale)
    elif not found.is_number:
        column.given_type = landed


def _holds(column: SourceColumn, found: Column) -> bool:
    digits = re.fullmatch(r"numeric\((\d+),(\d+)\)", column.given_type)
    if column.is_unsized or not digits:
        return False
    return found.scale <= int(digits[2]) and found.whole <= int(digits[1]) - int(digits[2])


def _spelled(name: str, known: list[str]) -> str:
    return name if name in known else next((other for other in known if other.lower() == name.lower()), name)


def _is_repeat(key: ForeignKey, table: SourceTable, tables: dict[str, SourceTable]) -> bool:
    whole = tables[key.table].inherits if key.table in tables else None
    return any(other.table == whole and other.columns == key.columns for other in table.foreign_keys)


def _materialized_views(inspector: sa.Inspector, schema: str) -> list[str]:
    try:
        return inspector.get_materialized_view_names(schema)
    except NotImplementedError:
        return []


def _given_type(declared: Any, dialect: str) -> str:
    if isinstance(declared, postgresql.DOMAIN):
        return _given_type(declared.data_type, dialect)
    if isinstance(declared, sa.ARRAY | sa.JSON):
        return "json"
    if isinstance(declared, postgresql.MONEY):
        return "money"
    if isinstance(declared, mysql.TIMESTAMP):
        return "timestamptz"
    if isinstance(declared, mysql.YEAR):
        return "integer"
    if isinstance(declared, mysql.BIT):
        return "ubigint" if declared.length == 64 else "bigint"
    family = family_of(declared)
    if family == "numeric" and declared.precision:
        return f"numeric({declared.precision},{declared.scale or 0})"
    if family == "bigint":
        is_unsigned = getattr(declared, "unsigned", False)
        if isinstance(declared, sa.BigInteger):
            return "ubigint" if is_unsigned else "bigint"
        is_small = isinstance(declared, sa.SmallInteger | mysql.TINYINT | mysql.MEDIUMINT)
        return "bigint" if dialect in ("sqlite", "oracle") or (is_unsigned and not is_small) else "integer"
    return family or "text"
