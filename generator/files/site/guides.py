"""The guide on each page that an analyst opens: what its rows are, and SQL to copy."""

import re
from collections.abc import Iterable, Iterator

from generator.files.markup import markdown
from generator.files.nodes import Node
from generator.files.site.knots import knot_guide, knotted_columns
from generator.files.site.snippets import Snippets, schema_prefix
from generator.files.site.words import Words, grain, is_timed_by_load, known_from, listed, table
from generator.model.entities import Anchor, Attribute, Tie
from generator.model.kpis import Kpi
from generator.model.marts import Mart
from generator.model.warehouse import Warehouse
from generator.project import Project

INTERNAL_KINDS = ("staging", "journal", "anchor", "life", "attr", "tie", "wide", "gate", "registry")
MOST_JOINS = 6
NOT_BETWEEN = (
    "Don't write `between valid_from and valid_to`: it loses each row that still holds, whose `valid_to` is null, "
    "and counts a key twice at the instant of a change."
)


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
        self.words, self.sql = Words(warehouse, project), Snippets(schema_prefix(project))
        self.marts_of: dict[Anchor | None, list[Mart]] = {}
        for mart in warehouse.marts:
            self.marts_of.setdefault(mart.anchor, []).append(mart)

    def by_model(self) -> Iterator[tuple[str, Iterable[str]]]:
        for anchor in self.warehouse.anchors:
            yield anchor.perspective("now"), self.now(anchor)
            yield anchor.perspective("history"), self.history(anchor)
            yield from ((tie.table, self.pairs(tie)) for tie in anchor.ties if tie.is_many_to_many)
        yield from ((knot.view, knot_guide(knot, self.words, self.sql)) for knot in self.warehouse.knots)
        yield from ((mart.name, self.mart(mart)) for mart in self.warehouse.marts)
        yield from ((kpi.model, self.kpi(kpi)) for kpi in self.warehouse.kpis)
        yield "fct_dm_kpi", ["Every KPI's values, by its name:", self.sql.named_kpis()]
        yield "fct_dm_kpi_history", ["What the KPIs showed at a past time:", self.sql.kpis_as_shown()]
        yield "_log", ["When each table was last loaded:", self.sql.last_loads()]

    def now(self, anchor: Anchor) -> Iterator[str]:
        name, history = anchor.name, self.words.link(anchor.perspective("history"))
        yield f"One row for each **living** {name}: one that its source has, and has not deleted."
        yield self.sql.now(anchor)
        key = self.nodes[anchor.perspective("now")].columns[anchor.bk]
        yield f"**Find one by `{anchor.bk}`.** {markdown(key.description)} Click any column below for its meaning."
        yield from knotted_columns(anchor, self.words)
        yield f"**At a past time.** `{anchor.perspective('as_of')}` has the same columns. Each change is in {history}."
        yield self.sql.as_of(anchor)
        yield from self._limits_of_past(anchor)
        yield (
            f"**Before a correction.** `{anchor.perspective('as_known')}(time, known_at)` gives the same from the "
            "loads up to `known_at` only. It needs the right to read the journals."
        )
        ties = list(dict.fromkeys([*anchor.ties, *anchor.incoming]))
        for tie in ties[:MOST_JOINS]:
            yield f"**{self._relation(tie, anchor)}** {markdown(tie.row.description)}"
            yield self.sql.join(tie)
        if ties[MOST_JOINS:]:
            yield "Its other ties join in the same way:"
            yield "\n".join(f"- {self._relation(tie, anchor)} {self._join_in_words(tie)}" for tie in ties[MOST_JOINS:])
        if ties:
            yield from self._joining_in_the_past(ties, anchor)
        if marts := self.marts_of.get(anchor):
            yield f"**Marts** with its joins made: {listed(self.words.link(mart.name) for mart in marts)}."

    def _relation(self, tie: Tie, anchor: Anchor) -> str:
        is_first = tie.first is anchor
        other = self.words.entity(tie.second if is_first else tie.first)
        role = f", as {'its' if is_first else 'their'} {tie.row.role2}" if tie.row.role2 else ""
        has_many = tie.is_many_to_many or not (is_first or tie.row.cardinality == "one-to-one")
        how_many = f"any number of {other} rows" if has_many else f"at most one {other}"
        return f"Each {anchor.name} has {how_many}{role}."

    def _join_in_words(self, tie: Tie) -> str:
        if tie.is_many_to_many:
            return f"The pairs are in {self.words.link(tie.table)}."
        first, second = tie.first.perspective("now"), tie.second.perspective("now")
        return f"Join `{first}.{tie.column}` to `{second}.{tie.second.id}`."

    def _joining_in_the_past(self, ties: list[Tie], anchor: Anchor) -> Iterator[str]:
        yield "**To join at a past time,** read each side through its `_as_of`, at the same time."
        dated = [end for end in (ties[0].first, ties[0].second) if not _begins_at_first_load(end)]
        yield self.sql.join(ties[0], past={anchor, *dated})
        others = dict.fromkeys(end for tie in ties for end in (tie.first, tie.second) if end is not anchor)
        for other in [other for other in others if _begins_at_first_load(other)][:MOST_JOINS]:
            yield (
                f"No {other.name} is known before its first load. For an earlier time, join "
                f"`{other.perspective('now')}`, which has today's values."
            )
        if static := [self.words.link(tie.table) for tie in ties if tie.is_many_to_many and not tie.is_historized]:
            yield f"The pairs in {listed(static)} keep no history, so a past time gets today's."

    def _limits_of_past(self, anchor: Anchor) -> Iterator[str]:
        if _begins_at_first_load(anchor):
            yield f"Its source gives no dates, so there is no {anchor.name} at a time before the first load."
        if any(not member.is_historized for member in _members(anchor)):
            yield "A column that keeps no history has its latest value at every time. The history's page lists those."

    def history(self, anchor: Anchor) -> Iterator[str]:
        now = self.words.link(anchor.perspective("now"))
        yield f"A new row begins whenever a column changes. For the present, and for joins, see {now}."
        yield self.sql.timeline(anchor)
        yield f"**At one time.** {NOT_BETWEEN}"
        yield self.sql.history_at(anchor)
        yield f"`{anchor.perspective('as_of')}(time)` does that for you."
        groups: dict[str, list[str]] = {}
        for member in _members(anchor):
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

    def mart(self, mart: Mart) -> Iterator[str]:
        row = mart.row
        facts = [
            ("Rows", grain(mart)),
            ("Only where", row.where and markdown(row.where.written)),
            ("Starts on", row.since and str(row.since)),
            ("Entity", mart.anchor and self.words.entity(mart.anchor)),
            ("Refreshed", self.words.refresh(mart)),
        ]
        yield "\n".join(f"- **{name}:** {value}" for name, value in facts if value)
        if row.history == "period":
            yield f"This gives the rows that held at one time. {NOT_BETWEEN}"
        if not mart.is_hand_written or self._is_in_marts_schema(mart):
            yield self.sql.mart(mart)

    def _is_in_marts_schema(self, mart: Mart) -> bool:
        """A hand-written model is taken to be where its folder says, unless it has a config that may move it."""
        path = self.project.models.get(mart.name)
        moves = re.compile(r"\b(schema|alias|database|dataset|project)\s*=|ephemeral")
        return bool(path and "marts" in path.parts and not moves.search(self.project.hand_written[path]))

    def kpi(self, kpi: Kpi) -> Iterator[str]:
        row = kpi.row
        facts = [
            ("Owner", markdown(row.owner)),
            ("Values", f"one for each {row.grain} from {row.start_date}, in {self.words.link('fct_dm_kpi')}"),
            ("Computed", self.words.schedule(kpi)),
            ("Family", markdown(row.metric_line)),
            ("In reports", markdown(row.bi_logic)),
            ("Earlier values", self.words.link("fct_dm_kpi_history")),
            ("Earlier definitions", self.words.link("dim_kpi")),
        ]
        yield "\n".join(f"- **{name}:** {value}" for name, value in facts if value)
        yield self.sql.kpi(kpi)


def _members(anchor: Anchor) -> list[Attribute | Tie]:
    return [*anchor.attributes, *anchor.to_one]


def _begins_at_first_load(anchor: Anchor) -> bool:
    feeds = [*anchor.feeds, *(feed for member in _members(anchor) for feed in member.feeds)]
    return bool(anchor.feeds) and all(map(is_timed_by_load, feeds))


def _past_of(member: Attribute | Tie) -> str:
    if not member.is_historized:
        return "no: the latest is shown for all time"
    return "yes: " + "; or ".join(dict.fromkeys(map(known_from, member.feeds)))
