"""This product against plain dbt and a wide snapshot."""

import json
import sys
from pathlib import Path
from statistics import median

from benchmarks import workload
from benchmarks.projects import Contender

SET_UPS = {"ours": workload.set_up_ours, "plain": workload.set_up_plain, "wide": workload.set_up_wide}


def side_by_side(folder: Path, server: dict[str, str], rows: int, repeats: int) -> None:
    contenders = {name: Contender(folder / name, server) for name in SET_UPS}
    queries = {name: SET_UPS[name](contender) for name, contender in contenders.items()}  # type: ignore[operator]
    first: dict[str, list[float]] = {name: [] for name in contenders}
    daily: dict[str, list[float]] = {name: [] for name in contenders}
    storage = {}
    for contender in contenders.values():
        contender.time("parse")
    # Each daily load comes straight after a first one, before any vacuum. The contenders take turns.
    for _ in range(repeats):
        for name, contender in contenders.items():
            workload.fill_source(contender, rows)
            first[name].append(contender.time("build"))
            workload.change_source(contender, day=1)
            daily[name].append(contender.time("build"))
            storage[name] = contender.megabytes()
            if workload.checksum(contender, queries[name]) != workload.checksum(
                contender, "select * from src.customers"
            ):
                sys.exit(f"{name}'s current values are not the source's.")
            contender.empty()

    nothing = Contender(folder / "nothing", server)
    workload.set_up_nothing(nothing)
    nothing.time("parse")
    start_up = median(nothing.time("build") for _ in range(3))

    print(f"{rows:,} rows, medians of {repeats}. Every contender's current values are the source's.")
    print(f"{'':8}{'first load':>12}{'daily load':>12}{'storage':>12}")
    for name in contenders:
        print(f"{name:8}{median(first[name]):>10.1f} s{median(daily[name]):>10.1f} s{storage[name]:>9,.0f} MB")
    print(f"dbt takes {start_up:.1f} s of each, as it does for a project of one constant row.")
    ratios = {
        "daily_vs_plain": median(daily["plain"]) / median(daily["ours"]),
        "daily_vs_wide": median(daily["wide"]) / median(daily["ours"]),
        "first_vs_plain": median(first["plain"]) / median(first["ours"]),
        "storage_vs_plain": storage["ours"] / storage["plain"],
    }
    print(json.dumps({name: round(ratio, 2) for name, ratio in ratios.items()}))
