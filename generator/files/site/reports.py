"""The guides on the pages of marts and KPIs."""

import re
from collections.abc import Iterator

from generator.files.markup import markdown
from generator.files.site.freshness import Freshness
from generator.files.site.snippets import IN_PLACE_OF_NOW, NOT_BETWEEN, Snippets
from generator.files.site.words import Words, begins_at_first_load, facts, grain, listed, without_brackets
from generator.model.kpis import Kpi
from generator.model.marts import Mart
from generator.model.warehouse import Warehouse
from generator.project import Project

DEFAULT_LOOKBACK = 7  # as in the macro `kpi`


class Reports:
    def __init__(self, project: Project, words: Words, sql: Snippets, freshness: Freshness) -> None:
        self.project, self.words, self.sql, self.freshness = project, words, sql, freshness

    def by_model(self, warehouse: Warehouse) -> Iterator[tuple[str, Iterator[str] | list[str]]]:
        yield from ((mart.name, self.mart(mart)) for mart in warehouse.marts)
        yield from ((page, self.kpi(kpi)) for kpi in warehouse.kpis for page in (kpi.model, kpi.view) if page)
        named = "Every KPI's values, by its name. One with dimensions has several rows for a date."
        yield "fct_dm_kpi", [named, self.sql.named_kpis()]
        shown = f"What the KPIs showed at one time. {IN_PLACE_OF_NOW} They showed nothing before their first run."
        yield "fct_dm_kpi_history", [shown, self.sql.kpis_as_shown()]

    def mart(self, mart: Mart) -> Iterator[str]:
        row = mart.row
        yield facts(
            ("Rows", grain(mart)),
            ("Only where", markdown(without_brackets(row.where.written)) if row.where else ""),
            ("Starts on", str(row.since or "")),
            ("Entity", self.words.entity(mart.anchor) if mart.anchor else ""),
            ("Refreshed", self.words.refresh(mart)),
            ("Only for readers with the access", markdown(mart.access)),
        )
        if row.history == "period":
            yield "**Now,** as far as its last refresh knew:"
            yield self.sql.mart_now(mart)
            yield f"**At a past time.** One before its first row gives none. {NOT_BETWEEN}"
            if any(map(begins_at_first_load, mart.anchors)):
                yield f"{IN_PLACE_OF_NOW} Its sources give no dates, so it knows nothing before their first load."
            else:
                yield self.sql.mart_in_the_past(mart)
        elif mart.calendar:
            yield f"**The latest {mart.calendar}.** A sum over several dates counts each key once for each date."
            yield self.sql.mart_at_last_date(mart)
        elif not mart.is_hand_written or self._is_in_marts_schema(mart):
            yield self.sql.mart(mart)
        if row.history != "none" or row.as_of:
            yield "A value that its entity keeps no history of is the latest one, in every row."
        yield from self.freshness.guide(mart.name)

    def _is_in_marts_schema(self, mart: Mart) -> bool:
        """A hand-written model is taken to be where its folder says, unless it has a config that may move it."""
        path = self.project.models.get(mart.name)
        moves = re.compile(r"\b(schema|alias|database|dataset|project)\s*=|ephemeral")
        return bool(path and "marts" in path.parts and not moves.search(self.project.hand_written[path]))

    def kpi(self, kpi: Kpi) -> Iterator[str]:
        row, link = kpi.row, self.words.link
        yield facts(
            ("Owner", markdown(row.owner)),
            ("Values", f"{_values(kpi)} They are in {link(kpi.view or 'fct_dm_kpi')}."),
            ("Computed", self.words.schedule(kpi)),
            ("Corrections", _corrections(kpi)),
            ("Family", markdown(row.metric_line)),
            ("In reports", markdown(row.bi_logic)),
            ("Earlier values", link("fct_dm_kpi_history")),
            ("Earlier definitions", link("dim_kpi")),
        )
        yield self.sql.kpi(kpi)
        yield from self.freshness.guide(kpi.model)


def _values(kpi: Kpi) -> str:
    row = kpi.row
    dimensions = [f"`{name}`" for name in row.dimensions]
    if kpi.is_snapshot:
        each = f", for each {listed(dimensions)}" if dimensions else ""
        return f"A snapshot{each}. It has only the dates that its runs gave, so others may be missing."
    return f"One for each {listed([row.grain, *dimensions])} that its query gives, from {row.start_date}."


def _corrections(kpi: Kpi) -> str:
    row = kpi.row
    days = DEFAULT_LOOKBACK if row.lookback is None else row.lookback
    if kpi.is_snapshot:
        return "A value changes only if a later run gives the same date."
    if not days:
        return "No run looks back. A late row changes an earlier value only in a backfill."
    widened = "" if row.grain == "day" else f", in whole {row.grain}s"
    reach = "day" if days == 1 else f"{days} days"
    return f"Each run also computes the {reach} before its own{widened}. Older values change only in a backfill."
