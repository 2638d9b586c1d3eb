"""A schema's tables in another database. Each is asked about alone, so that none can stop another's draft."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from dbt_anchor.connection import Connection
from dbt_anchor.drafting.catalogue import Catalogue, ForeignKey, Place, SourceColumn, SourceTable, description
from dbt_anchor.drafting.measuring import measure_values
from dbt_anchor.drafting.names import matching
from dbt_anchor.extraction.columns import as_text
from dbt_anchor.extraction.dialects import dialect_of
from dbt_anchor.extraction.dialects.base import Dialect, digits_of, family_of
from dbt_anchor.extraction.dialects.mysql import MySQL, is_past_bigint
from dbt_anchor.extraction.remote import Remote, schemas_to_try
from generator.faults import Refusal, choices

HEIRS = """
    select heir.relname, parent.relname
    from pg_inherits
    join pg_class as heir on heir.oid = inhrelid
    join pg_class as parent on parent.oid = inhparent and parent.relnamespace = heir.relnamespace
    where heir.relnamespace = to_regnamespace(quote_ident(:schema))
"""
MYSQL_TYPES = {
    "tinyint": "integer", "smallint": "integer", "mediumint": "integer", "int": "integer", "year": "integer",
    "bigint": "bigint", "bit": "bigint", "float": "float", "double": "float", "json": "json",
    "date": "date", "datetime": "timestamp", "timestamp": "timestamptz", "uuid": "uuid",
}  # fmt: skip


class RemoteCatalogue(Catalogue):
    def __init__(self, dbt: Connection, name: str, source: str, schema: str | None) -> None:
        self.dbt, self.remote = dbt, Remote(name, dbt.project.root)
        with self._dialect() as dialect:
            inspector = dialect.inspector
            schemas = inspector.get_schema_names()

            def has_tables(one: str | None) -> bool:
                return one in schemas and bool(inspector.get_table_names(one) or inspector.get_view_names(one))

            wanted = [schema] if schema else schemas_to_try(dialect.connection, source)
            filled = list(filter(has_tables, wanted))
            if not filled:
                raise Refusal(
                    f'The connection "{name}" shows no tables in the schema {" or ".join(wanted)}. '
                    f"Give --schema. {choices(schemas)}"
                )
            own = inspector.default_schema_name
            self.place = Place(source, filled[0], connection=name, own_schema=own if has_tables(own) else None)
            self._quoted = dialect.quoted

    @contextmanager
    def _dialect(self) -> Iterator[Dialect]:
        with self.remote.connect() as connection, warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)  # of types that it doesn't know, which become text
            yield dialect_of(connection)

    def quoted(self, name: str) -> str:
        return self._quoted(name)

    def tables(self, names: Sequence[str] = ()) -> dict[str, SourceTable]:
        schema = self.place.schema
        with self._dialect() as dialect:
            views = {*dialect.inspector.get_view_names(schema), *_materialized_views(dialect.inspector, schema)}
            foreign: list[str] = getattr(dialect.inspector, "get_foreign_table_names", lambda _: [])(schema)
            every = sorted({*dialect.inspector.get_table_names(schema), *foreign, *views})
            tables = {name: SourceTable(name, "", name in views) for name in every}
            asked = [tables[matching(name, tables, "table")] for name in names]
            for table in asked or [table for table in tables.values() if not table.is_view]:
                try:
                    with self.remote.explained(), dialect.attempt():
                        self._describe(dialect, table)
                except Refusal as refusal:
                    table.columns, table.failure = {}, str(refusal)
            # A table that may be a link or a history is an anchor after all if another points to it.
            if any(set(key.columns) <= set(table.key) for table in asked for key in table.foreign_keys):
                for other in (table for table in tables.values() if table not in asked and not table.is_view):
                    with suppress(sa.exc.SQLAlchemyError), dialect.attempt():
                        other.foreign_keys = self._foreign_keys(dialect, other)
            if dialect.connection.dialect.name == "postgresql":
                heirs: Any = dialect.connection.execute(sa.text(HEIRS), {"schema": schema})
                for name, parent in (row for row in heirs if row[0] in tables):
                    tables[name].inherits = parent
        # PostgreSQL repeats a foreign key for each partition of the table that it points to.
        for table in tables.values():
            table.foreign_keys = [key for key in table.foreign_keys if not _is_repeat(key, table, tables)]
        return tables

    def _describe(self, dialect: Dialect, table: SourceTable) -> None:
        inspector, schema = dialect.inspector, self.place.schema
        if isinstance(dialect, MySQL):
            clause = sa.table(table.name, schema=schema)
            columns, table.key = list(map(_mysql_column, dialect.declared_columns(clause))), dialect.primary_key(clause)
        else:
            engine = dialect.connection.dialect.name
            columns = [reflected_column(column, engine) for column in inspector.get_columns(table.name, schema)]
            table.key = inspector.get_pk_constraint(table.name, schema)["constrained_columns"]
        table.columns = {column.name: column for column in columns}
        keys = (key for key in self._foreign_keys(dialect, table) if set(key.columns) <= set(table.columns))
        table.foreign_keys = sorted(keys, key=lambda key: list(table.columns).index(key.columns[0]))
        # A draft can do without these, and MySQL shows them only to one who may read the whole table.
        with suppress(NotImplementedError, sa.exc.SQLAlchemyError), dialect.attempt():
            table.checks = [] if table.is_view else dialect.checks(sa.table(table.name, schema=schema))
        with suppress(NotImplementedError, sa.exc.SQLAlchemyError), dialect.attempt():
            table.comment = description(inspector.get_table_comment(table.name, schema)["text"])

    def _foreign_keys(self, dialect: Dialect, table: SourceTable) -> list[ForeignKey]:
        keys = dialect.foreign_keys(sa.table(table.name, schema=self.place.schema))
        return [ForeignKey(key.columns, str(key.parent.schema), key.parent.name, key.referenced) for key in keys]

    def measure(self, tables: list[SourceTable]) -> None:
        with self._dialect() as dialect:
            for table in (table for table in tables if not table.failure):
                try:
                    with self.remote.explained(), dialect.attempt():
                        measure_values(dialect, sa.table(table.name, schema=self.place.schema), table)
                except Refusal as refusal:
                    table.failure = str(refusal)

    def rows(self, query: str) -> list[list[str | None]]:
        with self._dialect() as dialect:
            found = dialect.connection.execute(sa.text(query.replace(":", r"\:")))
            return [[None if value is None else as_text(value) for value in row] for row in found]


def _is_repeat(key: ForeignKey, table: SourceTable, tables: dict[str, SourceTable]) -> bool:
    whole = tables[key.table].inherits if key.table in tables else None
    return any(other.table == whole and other.columns == key.columns for other in table.foreign_keys)


def _materialized_views(inspector: sa.Inspector, schema: str) -> list[str]:
    try:
        return inspector.get_materialized_view_names(schema)
    except NotImplementedError:
        return []


def _mysql_column(column: Any) -> SourceColumn:
    given = MYSQL_TYPES.get(column.kind, "text")
    if column.kind == "decimal":
        given = f"numeric({column.digits},{column.scale})"
    elif column.kind == "enum":
        given = column.type
    elif is_past_bigint(column.type):
        given = "ubigint"
    elif column.kind == "int" and "unsigned" in column.type:
        given = "bigint"
    return SourceColumn(column.name, given, description(column.about), is_required=bool(column.is_required))


def reflected_column(column: Any, engine: str) -> SourceColumn:
    declared = column["type"]
    while isinstance(declared, postgresql.DOMAIN):
        declared = declared.data_type
    found = SourceColumn(column["name"], _given_type(declared, engine), description(column.get("comment")))
    found.is_required = not column["nullable"]
    found.type_name = str(declared.name or "") if isinstance(declared, sa.Enum) else ""
    return found


def _given_type(declared: Any, engine: str) -> str:
    if isinstance(declared, sa.ARRAY | sa.JSON):
        return "json"
    if isinstance(declared, postgresql.MONEY):
        return "money"
    if isinstance(declared, sa.Enum):
        return "enum({})".format(",".join("'" + value.replace("'", "''") + "'" for value in declared.enums))
    family = family_of(declared)
    if family == "numeric" and digits_of(declared)[0]:
        return "numeric({},{})".format(*digits_of(declared))
    if family == "bigint" and not isinstance(declared, sa.BigInteger) and engine not in ("sqlite", "oracle"):
        return "integer"
    return family or "text"
