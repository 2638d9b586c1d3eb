"""Streams a remote table or query, as batches of text."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from dbt_anchor.extraction.columns import TIMES, Column
from dbt_anchor.extraction.dialects import Dialect
from generator.faults import Refusal, unknown

BATCH_BYTES = 4_000_000
MOST_VALUES = 100_000
Condition = sa.ColumnElement[bool]


class Rows:
    def __init__(self, dialect: Dialect, origin: sa.TableClause | str, only: list[str] | None = None) -> None:
        """`origin` is a table or the text of a query. Of its columns, `only` those are read if it is given."""
        self.dialect, self.connection = dialect, dialect.connection
        self.source = _subquery(origin) if isinstance(origin, str) else origin
        with self.connection.execute(sa.select(sa.text("*")).select_from(self.source).where(sa.false())) as probe:
            description = list(probe.cursor.description)
            names = list(probe.keys())
        conversions = dialect.conversions(description, None if isinstance(origin, str) else origin)
        columns = map(Column, names, conversions)
        self.columns = [column for column in columns if only is None or column.name in only]
        self.schema = pa.schema([(f"c{number}", pa.string()) for number in range(len(self.columns))])

    def batches(self, condition: Condition | None = None) -> Iterator[pa.RecordBatch]:
        values = [self._sql(column, column.conversion.sql) for column in self.columns]
        query = sa.select(*(value.label(name) for value, name in zip(values, self.schema.names, strict=True)))
        query = query.select_from(self.source)
        query = query if condition is None else query.where(condition)
        options = {"stream_results": True, "max_row_buffer": 1}
        with self.connection.execute(query, execution_options=options) as result:
            size = 16
            while rows := result.fetchmany(size):
                texts = map(Column.take, self.columns, zip(*rows, strict=True))
                batch = pa.record_batch(list(texts), self.schema)
                yield batch
                size = max(1, min(size * 4, size * BATCH_BYTES // batch.nbytes, MOST_VALUES // len(self.columns)))

    def from_bound(self, increment: str, since: str) -> Condition | None:
        """Picks the rows whose `increment` is `since` or more, or null. None if the column has changed its type."""
        column = self._named(increment)
        value = self._sql(column)
        if not column.declared:
            sample = sa.select(value).select_from(self.source).where(value.is_not(None)).limit(1)
            column.take(self.connection.scalars(sample).all())
        try:
            return self.dialect.from_bound(value, _bound(since, column))
        except (ValueError, ArithmeticError):
            return None

    def _named(self, name: str) -> Column:
        found = [column for column in self.columns if column.name == name]
        if not found:
            raise Refusal(unknown("The increment's column", name, (column.name for column in self.columns)))
        return found[0]

    def _sql(self, column: Column, template: str = "{0}") -> sa.ColumnElement[Any]:
        preparer = self.connection.dialect.identifier_preparer
        name = self.connection.dialect.denormalize_name(column.name) if _folds_up(self.connection) else column.name
        quote = preparer.final_quote
        return sa.literal_column(template.format(preparer.initial_quote + str(name).replace(quote, quote * 2) + quote))


def _folds_up(connection: sa.Connection) -> bool:
    """SQLAlchemy shows the upper-case names of Oracle and its like in lower case."""
    return bool(getattr(connection.dialect, "requires_name_normalize", False))


def _subquery(query: str) -> sa.FromClause:
    """A colon is escaped, or it would start a parameter's name. The line ends close a last comment."""
    text = query.strip().rstrip(";").replace(":", r"\:")
    return sa.text(f"\n{text}\n").columns().subquery("copied")


def _bound(since: str, column: Column) -> Any:
    """The bound as a value of the column's own type, so that it can use an index."""
    if column.declared in TIMES:
        time = dt.datetime.fromisoformat(since)
        if column.declared == "date":
            return time.date()
        return time.astimezone(dt.UTC) if time.tzinfo else time
    if column.declared in ("bigint", "numeric", "float"):
        number = Decimal(since)
        return int(number) if number == int(number) and abs(number) < 2**63 else number
    return since
