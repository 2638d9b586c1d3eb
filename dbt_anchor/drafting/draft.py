"""Decides what each table is: an anchor, its parent's history, or a link between two anchors."""

import re
from collections.abc import Collection

from dbt_anchor.drafting.catalogue import TIMES, SourceTable
from dbt_anchor.drafting.names import as_sql, in_expression, is_audit
from dbt_anchor.drafting.periods import Period, Timeline, period_of
from dbt_anchor.drafting.rows import Entity, Origin, Parent, RowWriter
from dbt_anchor.names import identifier
from generator.faults import Refusal

DELETED = re.compile(r"(is_?)?deleted(_?(at|on|date|time|ts|flag))?|date_deleted|delet(e|ion)_(date|time|flag)")
HISTORY = re.compile(r"(\w+_)?(hist|history|versions?)")


class Drafter:
    def __init__(self, writer: RowWriter) -> None:
        self.writer, self.guesses, self.notes = writer, writer.draft.guesses, writer.draft.notes

    def add_tables(self, tables: list[SourceTable]) -> None:
        """A table that another points to is an anchor whatever its shape."""
        pointed_to = {foreign.table for table in self.writer.found.values() for foreign in table.foreign_keys}
        dependent = [table for table in tables if table.name not in pointed_to and _may_be_dependent(table)]
        anchors = {table: self.writer.name_anchor(table) for table in tables if table not in dependent}
        # An anchor's own columns get their names before those of its histories.
        for table, entity in anchors.items():
            self._add_anchor(table, entity)
        for table in dependent:
            if not self._add_dated(table) and not self._add_link(table, None):
                self._add_anchor(table, self.writer.name_anchor(table))

    def _add_anchor(self, table: SourceTable, entity: Entity) -> None:
        self.writer.draft.rows["anchors"].append({
            "name": entity.name, "key_type": ", ".join(table.columns[part].key_type for part in table.key),
            "feed": self._add_feed(table, as_sql(table.key), None),
            "domain": identifier(self.writer.source), "description": table.comment,
        })  # fmt: skip
        deleted = _deleted(table)
        self.writer.add_members(entity, Origin(table), (name for name in table.columns if name not in deleted))

    def _add_feed(self, table: SourceTable, key: str, timeline: Timeline | None) -> str:
        cells, guess = timeline.cells() if timeline else ({}, "")
        if guess:
            self.guesses.append(guess)
        for name, test in _deleted(table).items():
            cells |= {"filter": f"not coalesce({test}, false)"} if timeline else {"deleted": test}
            effect = "is not read" if timeline else "ends its key"
            self.guesses.append(f"{table.name}.{name} marks a deleted row, by its name, so such a row {effect}.")
        return self.writer.add_feed(table, key, cells)

    def _add_dated(self, table: SourceTable) -> bool:
        period = period_of(table)
        if not period:
            return False
        try:
            return self._add_history(table, period) or self._add_dated_link(table, period)
        except Refusal as failure:
            self.notes.append(f"{table.name} may be a history, but its dates can't be read. {failure}")
            return False

    def _add_history(self, table: SourceTable, period: Period) -> bool:
        rest = set(table.key) - set(period.columns)
        parents = [parent for parent in map(self.writer.parent, table.foreign_keys) if parent]
        if period.start in table.key and (whole := [parent for parent in parents if set(parent.columns) == rest]):
            reason = f"its key is that of {whole[0].entity.name} and a date"
            return self._add_to_parent(table, whole[0], self._timeline(table, period, whole[0].columns), reason)

        if _is_numbered_history(table, period):
            owners = parents
        elif (period.end and period.start in table.key) or (period.is_named_so and self._link_ends(table, period)):
            owners = [parent for parent in parents if set(parent.columns) < rest]
            owners.sort(key=lambda parent: table.key.index(parent.columns[0]))
        else:
            return False
        timelines = [(parent, self._timeline(table, period, parent.columns)) for parent in owners]
        fitting = [pair for pair in timelines if pair[1].found.is_one_at_a_time and not pair[1].found.untimed]
        if not fitting:
            return False
        # If neither side has two rows at a time, the history is of the one whose rows follow each other.
        parent, timeline = max(fitting, key=lambda pair: pair[1].found.followed > 0)
        reason = f"no two of its {timeline.found.rows:,} rows overlap for one key of {parent.entity.name}"
        return self._add_to_parent(table, parent, timeline, reason)

    def _add_to_parent(self, table: SourceTable, parent: Parent, timeline: Timeline, reason: str) -> bool:
        own_number = table.key if len(table.key) == 1 else []
        spent = {*parent.columns, *timeline.period.columns, *own_number, *_deleted(table)}
        columns = [name for name in table.columns if name not in spent and not is_audit(name)]
        if not columns:
            return False
        self.guesses.append(f"{table.name} is a history of {parent.entity.name}, and no anchor: {reason}.")
        feed = self._add_feed(table, self.writer.key_sql(parent), timeline)
        self.writer.add_members(parent.entity, Origin(table, feed, is_dated=True), columns)
        if twice := [name for name in columns if name in self._columns_of(parent)]:
            self.notes.append(
                f"{parent.foreign.table} has {', '.join(twice)} too, so {table.name} may hold only the past. To make "
                "each one attribute or tie, give its two rows one name or role, and a `priority`."
            )
        if unused := [name for name in table.columns if name not in spent and name not in columns] + own_number:
            self.notes.append(f"{table.name} became a history, which has no need of {', '.join(unused)}.")
        return True

    def _columns_of(self, parent: Parent) -> Collection[str]:
        table = self.writer.found.get(parent.foreign.table)
        return table.columns if table else ()

    def _add_dated_link(self, table: SourceTable, period: Period) -> bool:
        ends = self._link_ends(table, period)
        if not ends or not period.is_named_so:
            return False
        timeline = self._timeline(table, period, ends[0].columns + ends[1].columns)
        return not timeline.found.untimed and self._add_link(table, timeline)

    def _add_link(self, table: SourceTable, timeline: Timeline | None) -> bool:
        period = timeline.period if timeline else None
        ends = self._link_ends(table, period)
        spent = {*table.key, *(period.columns if period else []), *_deleted(table)}
        others = [name for name in table.columns if name not in spent]
        if not ends or not all(map(is_audit, others)):
            return False
        first, second = ends
        reason = "its key is two foreign keys, and it says nothing else"
        if timeline:
            reason = (
                "the rows of each side overlap in time" if timeline.found.rows else "it has no rows to show otherwise"
            )
        self.guesses.append(
            f"{table.name} is a many-to-many tie of {first.entity.name} and {second.entity.name}: {reason}."
        )
        feed = self._add_feed(table, ", ".join(map(self.writer.key_sql, ends)), timeline)
        historized = "yes" if timeline or self.writer.historized else ""
        cells = {"cardinality": "many-to-many", "feed": feed, "historized": historized, "description": table.comment}
        self.writer.add_tie(first.entity, second, feed, cells)
        if others:
            self.notes.append(f"{table.name} became a tie, which has no place for {', '.join(others)}.")
        return True

    def _link_ends(self, table: SourceTable, period: Period | None) -> list[Parent]:
        """The two anchors whose keys are the table's, but for its dates. Empty if it is not so."""
        key = [name for name in table.key if not period or name not in period.columns]
        parents = (self.writer.parent(foreign) for foreign in table.foreign_keys if set(foreign.columns) <= set(key))
        ends = sorted(filter(None, parents), key=lambda parent: key.index(parent.columns[0]))
        return ends if len(ends) == 2 and sorted(ends[0].columns + ends[1].columns) == sorted(key) else []

    def _timeline(self, table: SourceTable, period: Period, key: list[str]) -> Timeline:
        return Timeline(self.writer.catalogue, table, period, key)


def _may_be_dependent(table: SourceTable) -> bool:
    period = period_of(table)
    has_parent_in_key = any(set(foreign.columns) < set(table.key) for foreign in table.foreign_keys)
    return has_parent_in_key or bool(period and _is_numbered_history(table, period))


def _is_numbered_history(table: SourceTable, period: Period) -> bool:
    """A table with a number of its own and two dates may as well be of contracts, so a name must say that it is."""
    foreign = {name for key in table.foreign_keys for name in key.columns}
    says_so = HISTORY.fullmatch(identifier(table.name)) or re.match("valid|effective", identifier(period.start))
    return bool(says_so and period.end and foreign and len(table.key) == 1 and table.key[0] not in foreign)


def _deleted(table: SourceTable) -> dict[str, str]:
    """The column that marks a row as deleted, if there is one, with its test."""
    for name, column in table.columns.items():
        if name in table.key or not DELETED.fullmatch(identifier(name)):
            continue
        is_time = column.type in TIMES or (column.type == "text" and identifier(name).endswith("_at"))
        if column.type == "boolean":
            return {name: in_expression(name)}
        if column.type in ("integer", "bigint"):
            return {name: f"{in_expression(name)} <> 0"}
        if is_time and not column.is_required:
            return {name: f"{in_expression(name)} is not null"}
    return {}
