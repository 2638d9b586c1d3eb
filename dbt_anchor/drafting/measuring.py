"""Reads the columns of another database whose types don't tell. In SQLite that is all: it holds values to no type."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from dbt_anchor.drafting.catalogue import TIMES, SourceColumn, SourceTable
from dbt_anchor.extraction.columns import Column, fits
from dbt_anchor.extraction.dialects.base import Dialect
from dbt_anchor.extraction.dialects.mysql import MySQL
from dbt_anchor.extraction.dialects.sqlite import SQLite
from dbt_anchor.extraction.rows import Rows, Source

# For a declared type, those to try in order.
CANDIDATES: dict[str | None, list[str]] = {
    "bigint": ["bigint", "numeric"],
    "boolean": ["boolean", "bigint"],
    "date": ["date", "timestamp", "timestamptz"],
    "timestamp": ["timestamp", "timestamptz"],
    None: ["bigint", "float"],
}


class Measure:
    """What one column's values have in common."""

    def __init__(self, declared: str | None) -> None:
        self.declared, self.candidates = declared, CANDIDATES.get(declared, [str(declared)])
        self.whole = self.scale = self.count = 0

    def take(self, texts: pa.Array) -> None:
        texts = texts.drop_null()
        if not len(texts):
            return
        self.count += len(texts)
        self.candidates = [kind for kind in self.candidates if fits(texts, kind)]
        if "numeric" in self.candidates:
            digits = pc.utf8_ltrim(texts, "-0")
            whole = pc.replace_substring_regex(digits, r"\..*", "")
            fraction = pc.utf8_rtrim(pc.replace_substring_regex(digits, r"^\d*\.?", "", max_replacements=1), "0")
            self.whole = max(self.whole, pc.max(pc.binary_length(whole)).as_py())
            self.scale = max(self.scale, pc.max(pc.binary_length(fraction)).as_py())

    def retype(self, column: SourceColumn) -> None:
        found = self.candidates[0] if self.candidates and (self.declared or self.count) else "text"
        digits = None if column.is_unsized else re.fullmatch(r"numeric\((\d+),(\d+)\)", column.given_type)
        if found != "numeric":
            column.given_type = found
        elif not digits or self.scale > int(digits[2]) or self.whole > int(digits[1]) - int(digits[2]):
            column.given_type, column.digits = "numeric", (self.whole, self.scale)


def measure_values(dialect: Dialect, clause: sa.TableClause, table: SourceTable) -> None:
    source, columns = Source(dialect, clause), table.columns.values()
    if isinstance(dialect, MySQL):
        _find_zero_dates(source, [column for column in columns if column.is_required and column.type in TIMES])
    names = [c.name for c in columns if c.is_unsized or (isinstance(dialect, SQLite) and c.type != "json")]
    conversions = source.conversions(names or list(table.columns))  # which also shows that the table can be read
    measures = {name: Measure(conversions[name].type) for name in names if conversions[name].type != "text"}
    if measures:
        rows = Rows(source, [Column(name, replace(conversions[name], type="text")) for name in measures], table.key)
        for batch in rows.batches():
            for measure, texts in zip(measures.values(), batch.columns, strict=True):
                measure.take(texts)
    for name, measure in measures.items():
        measure.retype(table.columns[name])


def _find_zero_dates(source: Source, columns: list[SourceColumn]) -> None:
    """They land as null, though the column is `not null`."""
    if columns:
        counts = [sa.func.count(sa.case((sa.func.year(source.column(c.name)) == 0, 1))) for c in columns]
        for column, count in zip(columns, source.dialect.connection.execute(source.select(*counts)).one(), strict=True):
            column.is_required = not count
