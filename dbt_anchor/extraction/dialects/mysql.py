"""MySQL and MariaDB. Tables are looked up in information_schema, as `show create table` takes more than `select`."""

import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from dbt_anchor.extraction.dialects.base import Batch, Conversion, Description, Dialect, ForeignKey, Origin, decimal
from dbt_anchor.extraction.dialects.packing import can_pack, packed, unpacked

TIME = "if(cast({0} as char) like '0000-00-00%', null, cast({0} as char))"
SHAPE = "concat(if(st_srid({0}) = 0, '', concat('SRID=', st_srid({0}), ';')), st_astext({0}AXES))"
DECIMAL = "cast({0} + 0 as char)"
# By the protocol's numbers for types. Text and binary share theirs, so in a query the values tell those apart.
CONVERSIONS = {
    **dict.fromkeys([1, 2, 3, 8, 9, 13], Conversion("bigint", "{0} + 0")),  # the sum has no zerofill
    4: Conversion("float", "{0} + 0e0", is_single=True),  # as it stands, the server would send only six digits
    5: Conversion("float"),
    7: Conversion("timestamptz", f"concat({TIME}, '+00:00')"),
    10: Conversion("date", TIME),
    11: Conversion("text", "cast({0} as char)"),
    12: Conversion("timestamp", TIME),
    16: Conversion("bigint", "cast({0} as unsigned)"),
    245: Conversion("json", "cast({0} as char)"),
}
DECIMALS, GEOMETRY = (0, 246), 255
OF_TABLE = "table_schema = coalesce(:schema, database()) and table_name = :name"
COLUMNS = f"""
    select column_name as name, data_type as kind, column_type as type, numeric_precision as digits,
        numeric_scale as scale, collation_name as collated, is_nullable = 'NO' as is_required, column_comment as about
    from information_schema.columns where {OF_TABLE} order by ordinal_position"""
KEYS = f"""
    select constraint_name as name, column_name as own, referenced_table_schema as parent_schema,
        referenced_table_name as parent, referenced_column_name as theirs
    from information_schema.key_column_usage where {OF_TABLE} order by constraint_name, ordinal_position"""


class MySQL(Dialect):
    # The server drops a client that is slow to take its rows, by default after a minute.
    settings = (
        "set time_zone = '+00:00', net_write_timeout = 3600, wait_timeout = 28800",
        "set session transaction isolation level repeatable read, read only",
        "start transaction with consistent snapshot",
    )

    def _about(self, table: sa.TableClause, query: str) -> list[Any]:
        return list(self.connection.execute(sa.text(query), {"schema": table.schema, "name": table.name}))

    def declared_columns(self, table: sa.TableClause) -> list[Any]:
        return self._about(table, COLUMNS)

    def column_names(self, table: sa.TableClause) -> list[str]:
        return [column.name for column in self.declared_columns(table)]

    def collated_columns(self, table: sa.TableClause) -> set[str]:
        """Even a binary collation may ignore spaces at the end."""
        return {column.name for column in self.declared_columns(table) if column.collated}

    def checks(self, table: sa.TableClause) -> list[str]:
        """SQLAlchemy misses those that MariaDB shows on a column's own line."""
        name = f"{self.quoted(str(table.schema))}.{self.quoted(table.name)}".replace("%", "%%")
        definition = self.connection.exec_driver_sql(f"show create table {name}").one()[1]
        return re.findall(r"(?m) CHECK \((.*)\),?$", definition)

    def primary_key(self, table: sa.TableClause) -> list[str]:
        return [part.own for part in self._about(table, KEYS) if part.name == "PRIMARY"]

    def foreign_keys(self, table: sa.TableClause) -> list[ForeignKey]:
        keys = []
        for _, group in groupby((part for part in self._about(table, KEYS) if part.parent), lambda part: part.name):
            parts = list(group)
            parent = sa.table(parts[0].parent, schema=parts[0].parent_schema)
            keys.append(ForeignKey([part.own for part in parts], parent, [part.theirs for part in parts]))
        return keys

    def conversions(self, names: list[str], description: Description, origin: Origin) -> list[Conversion]:
        declared = [] if isinstance(origin, str) else self.declared_columns(origin)
        known = {column.name: Conversion("text") for column in declared if _is_text(column)}
        known |= {column.name: decimal(20, 0, DECIMAL) for column in declared if is_past_bigint(column.type)}
        room = self.connection.exec_driver_sql("select @@max_allowed_packet").scalar_one() // len(names)
        conversions = []
        for name, (_, code, _, _, length, scale, *_) in zip(names, description, strict=True):
            conversion = known.get(name) or self._conversion(code, length, scale)
            conversions.append(replace(conversion, is_packed=can_pack(conversion, length, room)))
        return conversions

    def batches(self, query: sa.Select[Any], conversions: list[Conversion]) -> Generator[Batch]:
        with closing(super().batches(packed(query, conversions), conversions)) as fetched:
            for batch in fetched:
                yield unpacked(batch, conversions)

    def _conversion(self, code: int, length: int, scale: int) -> Conversion:
        if code in DECIMALS:
            return decimal(length - 1 - bool(scale), scale, DECIMAL)  # the length counts a sign and a point
        if code == GEOMETRY:  # MySQL, unlike MariaDB, would put a latitude first
            is_mariadb = getattr(self.connection.dialect, "is_mariadb", False)
            return Conversion("text", SHAPE.replace("AXES", "" if is_mariadb else ", 'axis-order=long-lat'"))
        return CONVERSIONS.get(code, Conversion(None))


def _is_text(column: Any) -> bool:
    return column.collated not in (None, "binary")


def is_past_bigint(declared: str) -> bool:
    return declared == "bit(64)" or (declared.startswith("bigint") and "unsigned" in declared)
