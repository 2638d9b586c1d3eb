"""This product against plain dbt and a wide snapshot: the loads, and then the reads."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks import reads, workload
from benchmarks.projects import Contender

SET_UPS: dict[str, Callable[[Contender], str]] = {
    "ours": workload.set_up_ours,
    "views": workload.set_up_views,
    "increment": workload.set_up_increment,
    "two_feeds": workload.set_up_two_feeds,
    "plain": workload.set_up_plain,
    "wide": workload.set_up_wide,
}


@dataclass
class Figures:
    first: list[float] = field(default_factory=list)
    daily: list[float] = field(default_factory=list)
    storage: float = 0
    reads: dict[str, float] = field(default_factory=dict)


def side_by_side(
    folder: Path, server: dict[str, str] | None, names: list[str], rows: int, every: int, repeats: int
) -> None:
    contenders = {name: Contender(folder / name, server) for name in names}
    queries = {name: SET_UPS[name](contender) for name, contender in contenders.items()}
    figures = {name: Figures() for name in names}
    for contender in contenders.values():
        contender.time("parse")
    # Each daily load comes straight after a first one, before any vacuum. The contenders take turns.
    for repeat in range(repeats):
        for name, contender in contenders.items():
            workload.fill_source(contender, rows)
            figures[name].first.append(contender.time("build"))
            workload.change_source(contender, day=1, every=every)
            figures[name].daily.append(contender.time("build"))
            figures[name].storage = contender.megabytes()
            if repeat == repeats - 1:
                check_values(contender, queries[name])
                figures[name].reads = {} if name == "plain" else reads.time_reads(contender, name == "wide")
            contender.empty()

    print(f"{rows:,} rows, medians of {repeats}. Every contender's current values are the source's.")
    print(f"{'':10}{'first load':>12}{'daily load':>12}{'storage':>12}")
    for name, own in figures.items():
        print(f"{name:10}{median(own.first):>10.1f} s{median(own.daily):>10.1f} s{own.storage:>9,.0f} MB")
    print(f"dbt takes {start_up(folder, server):.1f} s of each, as it does for a project of one constant row.")
    reads.print_reads({name: own.reads for name, own in figures.items() if own.reads})
    print(json.dumps(ratios(figures)))


def check_values(contender: Contender, query: str) -> None:
    if workload.checksum(contender, query) != workload.checksum(contender, "select * from src.customers"):
        sys.exit(f"{contender.name}'s current values are not the source's.")


def start_up(folder: Path, server: dict[str, str] | None) -> float:
    nothing = Contender(folder / "nothing", server)
    workload.set_up_nothing(nothing)
    nothing.time("parse")
    return median(nothing.time("build") for _ in range(3))


def ratios(figures: dict[str, Figures]) -> dict[str, float]:
    """Those for which both sides ran."""
    first = {name: median(own.first) for name, own in figures.items()}
    daily = {name: median(own.daily) for name, own in figures.items()}
    storage = {name: own.storage for name, own in figures.items()}
    quotients = {
        "daily_vs_plain": (daily, "plain", "ours"),
        "daily_vs_wide": (daily, "wide", "ours"),
        "first_vs_plain": (first, "plain", "ours"),
        "storage_vs_plain": (storage, "ours", "plain"),
        "increment_vs_wide": (daily, "wide", "increment"),
        "views_daily_vs_wide": (daily, "wide", "views"),
        "views_first_vs_wide": (first, "wide", "views"),
        "views_storage_vs_wide": (storage, "views", "wide"),
    }
    return {
        name: round(values[above] / values[below], 2)
        for name, (values, above, below) in quotients.items()
        if above in figures and below in figures
    }
