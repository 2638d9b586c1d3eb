"""Checks the tab kpis, and gives each KPI its id."""

import json
from dataclasses import dataclass
from functools import cached_property

from generator.faults import Faults
from generator.model.names import LONGEST, Namespace, digest, short, slug
from generator.sheet.schema import KpiRow

LONGEST_TAG = 100  # Airflow's limit
MOST_DIMENSIONS = 50  # PostgreSQL's functions take 100 arguments
OWN_COLUMNS = ("date", "value", "version")


@dataclass(eq=False)
class Kpi:
    row: KpiRow
    id: int

    @property
    def model(self) -> str:
        return short(f"kpi_{slug(self.row.metric_name_en)}")

    @property
    def view(self) -> str | None:
        """The view with a column for each dimension."""
        return short(f"fct_kpi_{slug(self.row.metric_name_en)}") if self.row.dimensions else None

    @property
    def is_snapshot(self) -> bool:
        return "{start_date}" not in self.row.sql_query.written

    @property
    def dag_id(self) -> str:
        return self.row.dag_id or self.model

    @cached_property
    def cells(self) -> dict[str, str]:
        """The filled cells, as the registry keeps them."""
        row = dict(self.row) | {"sql_query": self.row.sql_query.written, "dag_id": self.dag_id}
        texts = {name: ", ".join(value) if isinstance(value, tuple) else value for name, value in row.items()}
        return {
            name: str(text) for name, text in texts.items() if text not in (None, "") and name not in ("at", "kpi_id")
        }

    @property
    def digest(self) -> str:
        return digest(json.dumps(self.cells, sort_keys=True), 16)


@dataclass(frozen=True)
class KpiIds:
    """Every id ever given, so that none is given twice."""

    by_name: dict[str, int]
    highest: int
    removed: frozenset[str] = frozenset()  # the names that had left the sheet when the lock was written


def build_kpis(rows: list[KpiRow], lock: KpiIds, models: Namespace, faults: Faults) -> tuple[list[Kpi], KpiIds]:
    highest = max([lock.highest, *lock.by_name.values(), *(row.kpi_id or 0 for row in rows)])
    names = [slug(row.metric_name_en) for row in rows]
    kpis: dict[int, Kpi] = {}
    for row in rows:
        number = lock.by_name.get(slug(row.metric_name_en)) if row.kpi_id is None else row.kpi_id
        if number is None:
            number = highest = highest + 1
        kpi = Kpi(row, number)
        if not models.take(kpi.model, row.at.cell("metric_name_en")):
            continue
        owner = next((name for name in names if lock.by_name.get(name) == number), None)
        if owner not in (None, slug(row.metric_name_en)):
            faults.add(row.at.cell("kpi_id"), f"the id {number} and its values belong to {owner}. Clear this cell.")
        former = next((name for name in lock.removed if lock.by_name.get(name) == number), None)
        if former and former not in names:
            problem = f"the id {number} and its values belong to the removed KPI {former}."
            faults.add(row.at.cell("kpi_id"), f"{problem} Clear this cell, or bring that KPI back under its own name.")
        if number in kpis:
            other = kpis[number].row.metric_name_en
            faults.add(row.at.cell("kpi_id"), f"{other} has the id {number} too. Give one of them {highest + 1}.")
        if any(len(tag) > LONGEST_TAG for tag in row.tags):
            faults.add(row.at.cell("tags"), f"a tag has at most {LONGEST_TAG} characters.")
        _check_dimensions(kpi, models, faults)
        kpis.setdefault(number, kpi)
    # An id that has moved to a new name no longer belongs to the old one.
    kept = {name: number for name, number in lock.by_name.items() if number not in kpis}
    current = {slug(kpi.row.metric_name_en): number for number, kpi in kpis.items()}
    return list(kpis.values()), KpiIds(kept | current, highest, frozenset(kept.keys() - current.keys()))


def _check_dimensions(kpi: Kpi, models: Namespace, faults: Faults) -> None:
    names, place = kpi.row.dimensions, kpi.row.at.cell("dimensions")
    if kpi.view:
        models.take(kpi.view, place)
    for name in names:
        if name in OWN_COLUMNS:
            faults.add(place, f'every KPI has a column "{name}". List only the columns that tell its rows apart.')
        elif short(name) != name or names.count(name) > 1:
            faults.add(place, f'"{name}" must be listed once, and have at most {LONGEST} characters.')
            return
    if len(names) > MOST_DIMENSIONS:
        faults.add(place, f"a KPI has at most {MOST_DIMENSIONS} dimensions.")
