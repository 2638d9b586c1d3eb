"""Streams a remote table or query, as batches of text."""

import datetime as dt
from collections.abc import Generator, Sequence
from contextlib import closing
from decimal import Decimal
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from dbt_anchor.extraction.columns import TIMES, Column, Misfit, as_text
from dbt_anchor.extraction.dialects.base import Batch, Conversion, Dialect, Origin
from dbt_anchor.extraction.records import ValueRefusal
from dbt_anchor.extraction.spellings import as_parent_spells

ALIAS = "copied"
Condition = sa.ColumnElement[bool]


class Source:
    """A table or a query, and the names of all its columns."""

    def __init__(self, dialect: Dialect, origin: Origin) -> None:
        self.dialect, self.origin = dialect, origin
        if isinstance(origin, str):
            self.clause, self.label = _subquery(origin), "the query"
            with dialect.connection.execute(self.select(sa.text("*")).where(sa.false())) as probe:
                self.names = list(probe.keys())
        else:
            self.clause, self.label = origin.alias(ALIAS), origin.name
            self.names = dialect.column_names(origin)

    def select(self, *values: Any) -> sa.Select[Any]:
        return sa.select(*values).select_from(self.clause)

    def column(self, name: str) -> sa.ColumnElement[Any]:
        return sa.literal_column(self.dialect.quoted(name))

    def conversions(self, names: list[str]) -> dict[str, Conversion]:
        """Looking also keeps the table from being altered or truncated until the connection ends."""
        with self.dialect.connection.execute(self.select(*map(self.column, names)).where(sa.false())) as probe:
            description = list(probe.cursor.description)
        return dict(zip(names, self.dialect.conversions(names, description, self.origin), strict=True))


class Rows:
    def __init__(self, source: Source, columns: list[Column], key: Sequence[str] = ()) -> None:
        """A row that can't be copied is named by its `key`."""
        self.source, self.columns, self.key = source, columns, key
        self.connection = source.dialect.connection
        self.schema = pa.schema([(f"c{number}", pa.string()) for number in range(len(columns))])

    def batches(self, condition: Condition | None = None) -> Generator[pa.RecordBatch]:
        values = map(self._sql, self.columns)
        query = self.source.select(*(value.label(name) for value, name in zip(values, self.schema.names, strict=True)))
        query = query if condition is None else query.where(condition)
        conversions = [column.conversion for column in self.columns]
        with closing(self.source.dialect.batches(query, conversions)) as fetched:
            for found in fetched:
                try:
                    texts = list(map(Column.take, self.columns, found))
                except Misfit as misfit:
                    raise self._refusal(misfit, found) from None
                yield pa.record_batch(texts, self.schema)

    def from_bound(self, increment: Column, since: str) -> Condition | None:
        """Picks the rows whose `increment` is `since` or more, or null. None if the column has changed its type."""
        value = self.source.column(increment.name)
        try:
            if not increment.family:
                increment.take(
                    self.connection.scalars(self.source.select(value).where(value.is_not(None)).limit(1)).all()
                )
            return self.source.dialect.from_bound(value, _bound(since, increment))
        except (ValueError, ArithmeticError, Misfit):
            return None

    def _sql(self, column: Column) -> sa.ColumnElement[Any]:
        dialect, origin = self.source.dialect, self.source.origin
        value = dialect.quoted(column.name)
        if column.is_key and column.family in ("text", None) and not isinstance(origin, str):
            value = as_parent_spells(dialect, origin, column.name, ALIAS)
        return sa.literal_column(column.conversion.sql.format(value))

    def _refusal(self, misfit: Misfit, batch: Batch) -> ValueRefusal:
        row = [found[misfit.index] for found in batch]
        values = {column.name: value for column, value in zip(self.columns, row, strict=True)}
        names = [name for name in self.key if name in values] or list(values)[:1]
        key = " and ".join(f"{name} is {_shown(values[name])}" for name in names)
        return ValueRefusal(
            f"In {self.source.label}, where {key}, {misfit.column} has the value {_shown(values[misfit.column])}, "
            f"which {misfit.problem}. "
            "Mend it in the source, or give the feed a `query` that converts it or leaves it out.",
            f"In {self.source.label}, {misfit.column} has a value that {misfit.problem}.",
        )


def _shown(value: Any) -> str:
    if isinstance(value, pa.Scalar):
        value = value.as_buffer().to_pybytes().decode(errors="surrogateescape") if value.is_valid else None
    if value is None:
        return "null"
    return repr(value[:80]) if isinstance(value, str) else as_text(value)[:80]


def _subquery(query: str) -> sa.FromClause:
    """A colon is escaped, or it would start a parameter's name. The line ends close a last comment."""
    text = query.strip().rstrip(";").replace(":", r"\:")
    return sa.text(f"\n{text}\n").columns().subquery(ALIAS)


def _bound(since: str, column: Column) -> Any:
    """The bound as a value of the column's own type, so that it can use an index."""
    if column.family in TIMES:
        time = dt.datetime.fromisoformat(since)
        if column.family == "date":
            return time.date()
        return time.astimezone(dt.UTC) if time.tzinfo else time
    if column.family in ("bigint", "numeric", "float"):
        number = Decimal(since)
        return int(number) if number == int(number) and abs(number) < 2**63 else number
    return since
