"""The columns that say when a table's rows held, and what its data shows of their intervals."""

import datetime as dt
import re
from collections import Counter
from dataclasses import dataclass

from dbt_anchor.drafting.catalogue import TIMES, Catalogue, SourceTable
from dbt_anchor.drafting.names import as_sql, in_expression
from dbt_anchor.names import identifier

SUFFIX = r"(_?(date|dt|day|at|on|time|ts|timestamp|utc))*"
START = re.compile(rf"(\w+_|valid|date)?(from|start|started|starts|begin|began|since|effective){SUFFIX}")
END = re.compile(rf"(\w+_|valid|date)?(to|end|ended|ends|until|till|thru|through|expiry|expires|expiration){SUFFIX}")
STEPS = {"day": dt.timedelta(days=1), "second": dt.timedelta(seconds=1)}
MOST_GAPS = 1000


@dataclass(frozen=True)
class Period:
    start: str
    end: str | None

    @property
    def columns(self) -> list[str]:
        return [self.start, self.end] if self.end else [self.start]

    @property
    def is_named_so(self) -> bool:
        """A date in a key may as well be an event's."""
        return bool(START.fullmatch(identifier(self.start)))


@dataclass(frozen=True)
class Succession:
    """Counts of the rows, each beside the next of the same key."""

    rows: int
    untimed: int
    followed: int
    same_start: int
    overlaps: int
    meets: int  # it ends as the next starts
    empty: int  # it ends as it starts

    @property
    def is_one_at_a_time(self) -> bool:
        return self.rows > 0 and not self.overlaps


def period_of(table: SourceTable) -> Period | None:
    foreign = {name for key in table.foreign_keys for name in key.columns}
    times = [name for name, column in table.columns.items() if column.type in TIMES and name not in foreign]
    ends = [name for name in times if END.fullmatch(identifier(name))]
    starts = [name for name in times if name in table.key and name not in ends]
    starts = starts or [name for name in times if START.fullmatch(identifier(name))]
    if len(starts) != 1:
        return None
    has_end = len(ends) == 1 and Period(starts[0], None).is_named_so
    return Period(starts[0], ends[0] if has_end else None)


class Timeline:
    """A dated table's rows, taken by one `key`."""

    def __init__(self, catalogue: Catalogue, table: SourceTable, period: Period, key: list[str]) -> None:
        self.catalogue, self.table, self.period, self.key = catalogue, table, period, key
        start, end = catalogue.quoted(period.start), catalogue.quoted(period.end or period.start)
        self._pairs = f"""(
            select {start} as starts, {end} as ends, lead({start}) over (
                partition by {", ".join(map(catalogue.quoted, key))}
                order by {start}, case when {end} is null then 1 else 0 end, {end}
            ) as next_starts
            from {catalogue.relation(table.name)} dated
        ) pairs"""
        overlaps = "next_starts is not null and (ends is null or ends > next_starts)"
        tests = ["1 = 1", "starts is null", "next_starts is not null", "starts = next_starts"]
        tests += [overlaps if period.end else "starts = next_starts", "ends = next_starts", "ends = starts"]
        counts = ", ".join(f"count(case when {test} then 1 end) as count_{n}" for n, test in enumerate(tests))
        (row,) = catalogue.rows(f"select {counts} from {self._pairs}")
        self.found = Succession(*(int(count or 0) for count in row))

    def cells(self) -> tuple[dict[str, str], str]:
        """Those of a history feed, and what was guessed of its end."""
        cells = {"kind": "history", "valid_from": as_sql([self.period.start])}
        if not (end := self.period.end):
            return cells, ""
        step, reason = self._step()
        cells["valid_to"] = as_sql([end])
        if step:
            column = in_expression(end)  # a day after the last that an engine has would be an error
            cells["valid_to"] = (
                f"case when cast({column} as date) < date '9999-01-01' then {column} + interval '1' {step} end"
            )
        if self.found.same_start:
            cells["choose"] = f"{in_expression(end)} desc nulls first"
            reason += ". Of rows that start together, the one that ends last counts"
        meaning = f"inclusive, so valid_to is a {step} later" if step else "exclusive"
        return cells, f"{self.table.name}.{end} is {meaning}: {reason}."

    def _step(self) -> tuple[str | None, str]:
        """The unit that an inclusive end lacks, if it is one, and why."""
        found = self.found
        gaps = found.followed - found.overlaps - found.meets
        if gaps > found.meets:
            sample = self._gaps()
            step, count = max(((name, sample[name]) for name in STEPS), key=lambda pair: pair[1])
            if count * gaps > found.meets * sample.total():
                return (
                    step,
                    f"in {count:,} of {sample.total():,} gaps that were read, the next row starts a {step} after it",
                )
        if found.meets:
            return None, f"in {found.meets:,} of {found.followed:,} rows that have a next, that starts just then"
        if found.empty and self.table.columns[str(self.period.end)].type == "date":
            return "day", f"{found.empty:,} rows end on the day that they start"
        return None, "no row follows straight on another, so check this"

    def _gaps(self) -> Counter[str | None]:
        numbered = "select ends, next_starts, row_number() over (order by ends) as place"
        query = f"select ends, next_starts from ({numbered} from {self._pairs} where ends < next_starts) gaps"
        steps = Counter[str | None]()
        for end, start in self.catalogue.rows(f"{query} where place <= {MOST_GAPS}"):
            try:
                gap = dt.datetime.fromisoformat(str(start)) - dt.datetime.fromisoformat(str(end))
            except (ValueError, TypeError):  # such as a date of 0
                continue
            # An end may be the last millisecond.
            steps["day" if gap == STEPS["day"] else "second" if gap <= STEPS["second"] else None] += 1
        return steps
