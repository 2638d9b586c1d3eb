"""The guide on each page that an analyst opens: what its rows are, and SQL to copy."""

from collections.abc import Iterable, Iterator

from generator.files.markup import markdown
from generator.files.nodes import Node
from generator.files.site.freshness import VIEW, Freshness
from generator.files.site.knots import knot_guide, knotted_columns
from generator.files.site.reports import Reports
from generator.files.site.snippets import (
    IN_PLACE_OF_NOW,
    NOT_BETWEEN,
    NOW,
    TIME,
    WITHOUT_FUNCTIONS,
    Snippets,
    block,
    schema_prefix,
)
from generator.files.site.words import Words, begins_at_first_load, keeps_history, known_from, listed, members, table
from generator.model.entities import Anchor, Attribute, Tie
from generator.model.marts import Mart
from generator.model.warehouse import Warehouse
from generator.project import Project

INTERNAL_KINDS = ("staging", "journal", "anchor", "life", "attr", "tie", "links", "wide", "gate", "registry", "log")
MOST_JOINS = 6


def add_guides(nodes: list[Node], warehouse: Warehouse, project: Project) -> None:
    """Also hides the models that only the loads need. Their pages can still be opened from the lineage."""
    guides = {name: "\n\n".join(parts) for name, parts in _Guides(nodes, warehouse, project).by_model()}
    for node in nodes:
        node.guide = guides.get(node.name, "")
        node.is_hidden = node.kind in INTERNAL_KINDS and not node.guide


class _Guides:
    def __init__(self, nodes: list[Node], warehouse: Warehouse, project: Project) -> None:
        self.nodes = {node.name: node for node in nodes}
        self.warehouse, self.project = warehouse, project
        self.words, self.sql = Words(warehouse, project), Snippets(schema_prefix(project), warehouse.pair_views)
        self.freshness = Freshness(self.nodes, warehouse, project, self.sql)
        self.marts_of: dict[Anchor | None, list[Mart]] = {}
        for mart in warehouse.marts:
            self.marts_of.setdefault(mart.anchor, []).append(mart)

    def by_model(self) -> Iterator[tuple[str, Iterable[str]]]:
        for anchor in self.warehouse.anchors:
            yield anchor.perspective("now"), self.now(anchor)
            yield anchor.perspective("history"), self.history(anchor)
            for access in filter(None, anchor.audiences):
                for kind in ("now", "history"):
                    yield anchor.perspective(kind, access), self.restricted(anchor, kind, access)
            yield from ((self.words.pairs(tie), self.pairs(tie)) for tie in anchor.ties if tie.is_many_to_many)
            if anchor.same_as:
                yield anchor.aliases, self.aliases(anchor)
        yield from ((knot.view, knot_guide(knot, self.words, self.sql)) for knot in self.warehouse.knots)
        yield from Reports(self.project, self.words, self.sql, self.freshness).by_model(self.warehouse)
        yield (
            VIEW,
            ["A feed's load reads its source, or the last copy of one in another database.", self.sql.freshness([])],
        )

    def now(self, anchor: Anchor) -> Iterator[str]:
        name = anchor.name
        yield f"One row for each **living** {name}: one that its source has, and has not deleted."
        yield self.sql.now(anchor)
        key = self.nodes[anchor.perspective("now")].columns[anchor.bk]
        yield f"**Find one by `{anchor.bk}`.** {markdown(key.description)} Click any column below for its meaning."
        if anchor.same_as:
            yield (
                f"**Duplicates are merged.** Keys that are the same {name} have one row, under the key that survives, "
                f"at every time. If you can't find a key, look in {self.words.link(anchor.aliases)}."
            )
        yield from knotted_columns(anchor, self.words)
        for access in filter(None, anchor.audiences):
            view, columns = self.words.link(anchor.perspective("now", access)), _columns_of(anchor, access)
            yield f"**Restricted.** Readers with the access `{access}` also have {columns} in {view}."
        yield from self._past(anchor)
        ties = list(dict.fromkeys([*anchor.ties, *anchor.incoming]))
        for tie in ties[:MOST_JOINS]:
            yield f"**{self._relation(tie, anchor)}** {markdown(tie.row.description)}"
            yield self.sql.join(tie)
        if ties[MOST_JOINS:]:
            yield "Its other ties join in the same way:"
            yield "\n".join(f"- {self._relation(tie, anchor)} {self._join_in_words(tie)}" for tie in ties[MOST_JOINS:])
        if ties:
            yield from self._joining_in_the_past(ties)
        if marts := self.marts_of.get(anchor):
            yield f"**Marts** with its joins made: {listed(self.words.link(mart.name) for mart in marts)}."
        yield from self.freshness.guide(anchor.perspective("now"))

    def restricted(self, anchor: Anchor, kind: str, access: str) -> Iterator[str]:
        view = self.words.link(anchor.perspective(kind))
        yield f"As {view}, with {_columns_of(anchor, access)}. Only readers with the access `{access}` can query it."
        yield block(f"select * from {self.sql.view(anchor, kind, access)}")
        yield f"Its schema also has the function `{anchor.perspective('as_of')}(time)`, with these columns."

    def aliases(self, anchor: Anchor) -> Iterator[str]:
        now = self.words.link(anchor.perspective("now"))
        yield f"One row for each key that was merged into another {anchor.name}. {now} shows only the survivor."
        yield self.sql.aliases(anchor)
        yield "A link holds for all time. If it is taken back, the two are apart again, in the past too."

    def _past(self, anchor: Anchor) -> Iterator[str]:
        as_of, history = anchor.perspective("as_of"), self.words.link(anchor.perspective("history"))
        if keeps_history(anchor):
            yield f"**At a past time.** `{as_of}` has the same columns. Each change is in {history}."
        else:
            yield (
                f"**No column keeps its past.** `{as_of}` and {history} tell only when each {anchor.name} was living, "
                "and show today's values."
            )
        yield self.sql.as_of(anchor)
        yield _earliest(anchor)
        if keeps_history(anchor) and not all(member.is_historized for member in members(anchor)):
            yield "A column that keeps no history has its latest value at every time. The history's page lists those."
        yield (
            f"**Before a correction.** `{anchor.perspective('as_known')}(time, known_at)` gives the same from the "
            "loads up to `known_at` only. It needs the right to read the journals." + WITHOUT_FUNCTIONS
        )

    def _relation(self, tie: Tie, anchor: Anchor) -> str:
        is_first = tie.first is anchor
        other = self.words.entity(tie.second if is_first else tie.first)
        role = f", as {'its' if is_first else 'their'} {tie.row.role2}" if tie.row.role2 else ""
        has_many = tie.is_many_to_many or not (is_first or tie.row.cardinality == "one-to-one")
        how_many = f"any number of {other} rows" if has_many else f"at most one {other}"
        return f"Each {anchor.name} has {how_many}{role}."

    def _join_in_words(self, tie: Tie) -> str:
        if tie.is_many_to_many:
            return f"The pairs are in {self.words.link(self.words.pairs(tie))}."
        first, second = tie.first.perspective("now"), tie.second.perspective("now")
        return f"Join `{first}.{tie.column}` to `{second}.{tie.second.id}`."

    def _joining_in_the_past(self, ties: list[Tie]) -> Iterator[str]:
        if static := [_ends(tie) for tie in ties if not tie.is_historized]:
            yield f"**No past is kept** of these ties, so a past time gets today's pairs: {'; '.join(static)}."
        tie = next((tie for tie in ties if tie.is_historized), None)
        if not tie:
            return
        yield "**To join at a past time,** read each side through its `_as_of`, at the same time."
        if not any(feed.row.valid_from for feed in tie.feeds) or begins_at_first_load(tie.first):
            yield self.sql.join(tie, NOW)
            yield f"{IN_PLACE_OF_NOW} The source gives no dates, so there are no pairs before the first load."
            return
        yield self.sql.join(tie, TIME)
        if begins_at_first_load(tie.second):
            yield f"No {tie.second.name} is known before its first load, so this takes today's values of it."

    def history(self, anchor: Anchor) -> Iterator[str]:
        now = self.words.link(anchor.perspective("now"))
        yield f"A new row begins whenever a column changes. For the present, and for joins, see {now}."
        yield self.sql.timeline(anchor)
        yield f"**At one time.** {NOT_BETWEEN}"
        yield self.sql.history_at(anchor)
        yield f"`{anchor.perspective('as_of')}(time)` does that for you. {_earliest(anchor)}"
        groups: dict[str, list[str]] = {}
        for member in members(anchor):
            groups.setdefault(_past_of(member), []).append(f"`{member.column}`")
        if groups:
            yield table(["Columns", "Keep history"], ([", ".join(names), past] for past, names in groups.items()))
        yield "**The earliest time** of which anything is known:"
        yield self.sql.earliest(anchor)

    def pairs(self, tie: Tie) -> Iterator[str]:
        first, second = self.words.entity(tie.first), self.words.entity(tie.second)
        yield f"One row for each pair of {first} and {second}{', and each interval' * tie.is_historized}."
        yield self.sql.join(tie)
        yield f"**Keeps history:** {_past_of(tie)}. {NOT_BETWEEN * tie.is_historized}"
        yield from self.freshness.guide(self.words.pairs(tie))


def _columns_of(anchor: Anchor, access: str) -> str:
    return listed(f"`{attribute.column}`" for attribute in anchor.attributes if attribute.access == access)


def _ends(tie: Tie) -> str:
    return f"{tie.first.name} and {tie.role}"


def _earliest(anchor: Anchor) -> str:
    if begins_at_first_load(anchor):
        return f"{IN_PLACE_OF_NOW} The source gives no dates, so there is no {anchor.name} before the first load."
    return f"A time before the first {anchor.name} gives no rows."


def _past_of(member: Attribute | Tie) -> str:
    if not member.is_historized:
        return "no: the latest is shown for all time"
    return "yes: " + "; or ".join(dict.fromkeys(map(known_from, member.feeds)))
