"""This product beside a dbt snapshot on one Trino, with the statements and the bytes that each load reads."""

import json
import sys
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from benchmarks import workload
from benchmarks.projects import THREADS, Contender
from benchmarks.side_by_side import SET_UPS
from tools import trino

# Trino forgets a query's tasks, and so its bytes, within minutes.
LONG_MEMORY = ["-Dquery.max-history=5000", "-Dquery.min-expire-age=2h", "-Dtask.info.max-age=2h"]
CONTENDERS = ("ours", "views", "wide")
NOW = """
    select customer_bk as id, customer.*, manager_bk as manager
    from marts.customer_now as customer join marts.manager_now using (manager_id)"""
WARM_UP_ROWS = 50_000


class OnTrino(Contender):
    """Contenders take turns in the one catalog."""

    def __init__(self, folder: Path, server: dict[str, str]) -> None:
        self.port = int(server["TRINO_PORT"])
        super().__init__(folder, None)
        address = {"host": server["TRINO_HOST"], "port": self.port, "user": "dbt", "method": "none"}
        output = {"type": "trino", **address, "database": "lake", "schema": "main", "threads": THREADS}
        self.write({"profiles.yml": yaml.safe_dump({self.name: {"target": "dev", "outputs": {"dev": output}}})})

    def empty(self) -> None:
        for (schema,) in self.sql("show schemas"):
            if schema != "information_schema":
                self.sql(f"drop schema {schema} cascade")

    def sql(self, statement: str, database: str | None = None) -> list[tuple[Any, ...]]:
        return [] if statement == "checkpoint" else [tuple(row) for row in trino.query(self.port, statement)]

    def load(self, *flags: str) -> str:
        """Builds, and says what that took."""
        [(start,)] = self.sql("select cast(now() as varchar)")
        self.seconds = self.time("build", *flags)
        [(statements, read)] = self.sql(f"""
            select count(distinct query_id), coalesce(sum(physical_input_bytes), 0)
            from system.runtime.queries as queries left join system.runtime.tasks using (query_id)
            where queries.user = 'dbt' and queries.created >= timestamp '{start}'""")
        return f"{self.seconds:.1f} s, {statements} statements, {read / 2**20:,.0f} MB read"


def fill_source(contender: OnTrino, rows: int, day: int) -> None:
    """As `workload` has it after `day` daily changes. A lake's source is written anew, not updated."""
    changed_on = f"if(n % 100 between 1 and {day}, n % 100, 0)"
    contender.sql("create schema if not exists src")
    contender.sql(f"""
        create or replace table src.customers as
        select n as id,
            date_add('second', if(day > 0, day * 86400, -n), timestamp '2026-01-01 00:00:00.000000 UTC') as updated_at,
            'Customer ' || cast(n as varchar) as name, 'customer' || cast(n as varchar) || '@example.com' as email,
            date_add('day', n % 20000, date '1950-01-01') as born, cast(n % 9973 as decimal(12, 2)) as credit,
            'tier ' || cast(if(day > 0, day + 5, n % 5) as varchar) as tier,
            'City ' || cast(n % 2000 as varchar) as city,
            date_add('day', n % 365, date '2026-01-01') as renewal,
            cast(n % 100003 / 100.00 + sign(day) as decimal(12, 2)) as balance,
            (n + if(day > 0 and n % 1000 = day, 1, 0)) % 1000 as manager
        from (
            select n, {changed_on} as day
            from (
                select thousands * 1000 + units as n
                from unnest(sequence(0, {rows // 1000 - 1})) as _ (thousands), unnest(sequence(1, 1000)) as __ (units)
            )
        )""")


def check_values(contender: OnTrino, query: str) -> None:
    checksum = f"select count(*), checksum(row(id, {', '.join(workload.VALUES)}, manager)) from ({{}})"
    if contender.sql(checksum.format(query)) != contender.sql(checksum.format("select * from src.customers")):
        sys.exit(f"{contender.name}'s current values are not the source's.")


def measure(folder: Path, server: dict[str, str], rows: int) -> dict[str, float]:
    contender = OnTrino(folder, server)
    fill_source(contender, rows, 0)
    SET_UPS[folder.name](contender)
    contender.time("parse")
    print(f"{contender.name}, first load: {contender.load()}", flush=True)
    figures = {"first": contender.seconds}
    fill_source(contender, rows, 1)
    print(f"{contender.name}, daily load: {contender.load()}", flush=True)
    is_snapshot = contender.name == "wide"
    now = "(select * from main.customers_history where dbt_valid_to is null)" if is_snapshot else "marts.customer_now"
    check_values(contender, now if is_snapshot else NOW)
    scan = median(contender.time_query(f"select tier, sum(balance) from {now} group by 1") for _ in range(5))
    print(f"{contender.name}, a scan of the present: {scan * 1000:.0f} ms", flush=True)
    return figures | {"daily": contender.seconds, "scan": scan}


def wide_anchor(contender: OnTrino) -> None:
    """300 historized attributes, of which a daily load changes one."""
    names = [f"a{number}" for number in range(300)]
    contender.sheet(
        sources=["source,table,kind,key", "src,things,current,id"],
        anchors=["name,key_type,feed", "thing,bigint,things"],
        attributes=["anchor,name,type,historized", *(f"thing,{name},bigint,yes" for name in names)],
    )
    for day in (0, 1):
        values = ", ".join(f"id + {day if name == 'a0' else 0} as {name}" for name in names)
        contender.sql("create schema if not exists src")
        contender.sql(
            f"create or replace table src.things as select id, {values} from unnest(sequence(1, 1000)) _ (id)"
        )
        print(f"wide_anchor, load {day + 1}: {contender.load()}", flush=True)
    for view in ("now", "history"):
        print(f"wide_anchor, all of _{view}: {contender.time_query(f'select * from marts.thing_{view}'):.1f} s")
    print(f"wide_anchor, dbt test: {contender.time('test'):.1f} s")


def many_loads(contender: OnTrino) -> None:
    """A hundred loads of a journal, and the files that they leave."""
    workload.set_up_ours(contender)
    for number in range(1, 101):
        fill_source(contender, WARM_UP_ROWS, number - 1)
        if number in (2, 3, 99, 100):
            took = contender.load("--select", "+jrn_src__customers")
            [(files,)] = contender.sql('select count(*) from intermediate."jrn_src__customers$files"')
            print(f"many_loads, load {number}: {took}, {files} files", flush=True)
        else:
            contender.build_in_process("--select", "+jrn_src__customers")


def cases_on_trino(folder: Path, names: tuple[str, ...], has_views: bool) -> None:
    cases = {case.__name__: case for case in (wide_anchor, many_loads)}
    if not set(names) <= set(cases):
        sys.exit(f"On Trino the cases are {' and '.join(cases)}.")
    with trino.trino(options=trino.FOR_SMALL_DATA + LONG_MEMORY) as server:
        for name in names:
            contender = OnTrino(folder / name, server)
            contender.has_views = has_views
            cases[name](contender)


def compare_on_trino(folder: Path, names: list[str], rows: int) -> None:
    with trino.trino(options=trino.FOR_LARGE_DATA + LONG_MEMORY) as server:
        print("Warming up the server, which is slow until Java has compiled it:")
        for name in ("views", "wide"):
            measure(folder / "warm_up" / name, server, WARM_UP_ROWS)
        print(f"\n{rows:,} rows:")
        figures = {name: measure(folder / name, server, rows) for name in names if name in CONTENDERS}
    wide = figures.pop("wide")
    ratios = {f"{name}_{what}_vs_wide": wide[what] / own[what] for name, own in figures.items() for what in own}
    print(json.dumps({name: round(ratio, 2) for name, ratio in ratios.items()}))
