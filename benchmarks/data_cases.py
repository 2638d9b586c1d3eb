"""Cases with much data, or data of an awkward shape. Each yields what it timed, and the seconds."""

import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import duckdb

from benchmarks import workload
from benchmarks.projects import Contender

Timings = Iterator[tuple[str, float]]
TPCH_KEYS = {
    "region": "r_regionkey", "nation": "n_nationkey", "supplier": "s_suppkey", "customer": "c_custkey",
    "part": "p_partkey", "partsupp": "ps_partkey,ps_suppkey", "orders": "o_orderkey",
    "lineitem": "l_orderkey,l_linenumber",
}  # fmt: skip
TPCH_TIES = [
    ("nation", "region", "n_regionkey"), ("supplier", "nation", "s_nationkey"), ("customer", "nation", "c_nationkey"),
    ("orders", "customer", "o_custkey"), ("lineitem", "orders", "l_orderkey"),
    ("lineitem", "partsupp", "l_partkey,l_suppkey"),
]  # fmt: skip


def loaded(project: Contender, rows: int, **sheet: str | list[str]) -> float:
    workload.set_up_ours(project, **sheet)  # type: ignore[arg-type]
    workload.fill_source(project, rows)
    project.time("parse")
    return project.time("build")


def increment(project: Contender, rows: int) -> Timings:
    """The same 10,000 changes, whatever the size of the past."""
    yield "first load", loaded(project, rows, kind="changes", increment="updated_at")
    for day in (1, 2, 3):
        workload.change_source(project, day, every=rows // 10_000)
        yield f"daily load {day}", project.time("build")


def reads_in_a_rebuild(project: Contender, rows: int) -> Timings:
    """On PostgreSQL. Every two seconds dbt is paused, with its transactions open, so that a scan has the cores."""
    scan = "select tier, city, count(*) from marts.customer_now group by tier, city"
    running = """
        select 1 from pg_stat_activity
        where state = 'active' and application_name = 'dbt' and wait_event_type is distinct from 'Lock'"""
    loaded(project, rows)
    project.sql("vacuum analyze")
    yield "a scan of `_now`, as a rule", median(project.time_query(scan) for _ in range(5))
    command, scans = [str(Path(sys.executable).with_name("dbt")), "build", "--full-refresh", "--quiet"], []
    with subprocess.Popen(command, cwd=project.folder) as build:
        while build.poll() is None:
            time.sleep(2)
            build.send_signal(signal.SIGSTOP)
            try:
                while project.sql(running):
                    time.sleep(0.1)
                scans.append(median(project.time_query(f"set lock_timeout = '20s'; {scan}") for _ in range(3)))
            finally:
                build.send_signal(signal.SIGCONT)
    yield f"the slowest of {len(scans)} during a full refresh", max(scans)


def many_loads(project: Contender, rows: int) -> Timings:
    loaded(project, rows // 10)
    for day in range(1, 201):
        workload.change_source(project, day)
        if day in (2, 200):
            yield f"daily load {day}, of {rows // 10:,} rows", project.time("build")
        else:
            project.build_in_process(
                "--select", "jrn_src__customers", *(["path:models/intermediate"] * (day % 50 in (1, 49)))
            )


def one_key(project: Contender, rows: int) -> Timings:
    project.sheet(
        sources=["source,table,kind,key,valid_from,increment", "src,readings,changes,id,taken,seq"],
        anchors=["name,key_type,feed", "meter,integer,readings"],
        attributes=["anchor,name,type,historized", "meter,volts,integer,yes", "meter,amps,integer,yes"],
        marts=["name,anchor,history", "dim_meter,meter,period"],
        mappings=["mart,column,value", "dim_meter,watts,[volts] * [amps]"],
    )
    project.sql(f"""
        create schema src;
        create table src.readings as
        select n as seq, 1 as id, timestamp '2020-01-01' + n * interval '1 minute' as taken,
            n % 7 as volts, n % 5 as amps
        from generate_series(1, {rows // 10}) as numbers (n)""")
    project.time("parse")
    yield f"first load of {rows // 10:,} versions, with a period mart", project.time("build")
    project.sql(f"insert into src.readings values ({rows}, 1, '2026-01-01', 9, 9)")
    yield "a new version", project.time("build")
    project.sql(f"insert into src.readings values ({rows + 1}, 1, '2020-01-02 00:00:30', 9, 9)")
    yield "a late version", project.time("build")


def changing_ties(project: Contender, rows: int) -> Timings:
    """Three people change teams as often as the three teams change size. The time should follow the versions."""
    names = ("dim_person", "dim_team")
    project.sheet(
        sources=["source,table,kind,key,valid_from", "src,teams,history,id,since", "src,people,history,id,since"],
        anchors=["name,key_type,feed", "team,integer,teams", "person,integer,people"],
        attributes=["anchor,name,type,historized", "team,size,integer,yes", "person,pay,integer,yes"],
        ties=["anchor1,anchor2,cardinality,historized,value", "person,team,many-to-one,yes,team"],
        marts=["name,anchor,history", "dim_person,person,period", "dim_team,team,period"],
        mappings=[
            "mart,column,value,aggregate",
            "dim_person,size,[team.size],",
            "dim_team,pay,[person.pay] * [size],sum",
        ],
    )
    project.sql("""
        create schema src;
        create table src.teams (id integer, since timestamp, size integer);
        create table src.people (id integer, since timestamp, team integer, pay integer)""")
    for first, last in [(1, rows // 100), (rows // 100 + 1, rows // 20)]:
        versions = f"generate_series(1, 3) as keys (id), generate_series({first}, {last}) as numbers (n)"
        project.sql(f"""
            insert into src.teams select id, timestamp '2020-01-01' + n * interval '2 minutes', n % 7 from {versions};
            insert into src.people
            select id, timestamp '2020-01-01 00:01:00' + n * interval '2 minutes', 1 + (id + n) % 3, n % 5
            from {versions}""")
        project.time("build", "--exclude", *names)
        for name in names:
            project.time("build", "--select", name)
            yield f"{name}, {last:,} versions of each key, the model alone", project.model_seconds()[name]


def marts(project: Contender, rows: int) -> Timings:
    kinds = {
        "dim_none": "customer,none,,",
        "dim_period": "customer,period,,",
        "fct_daily": "customer,daily,2026-01-01,",
    }
    kinds["cached"] = ",,,ref('customer_now')"
    columns = ["name,[name]", "tier,[tier]", "balance,[balance]", "manager,[manager.bk]"]
    workload.set_up_ours(
        project,
        marts=["name,anchor,history,since,source", *(f"{name},{cells}" for name, cells in kinds.items())],
        mappings=["mart,column,value", *(f'"dim_none, dim_period, fct_daily",{column}' for column in columns)],
    )
    workload.fill_source(project, rows)
    for day, what in [(1, "first load"), (2, "daily load")]:
        at = ("--vars", f"{{load_time: 2026-01-0{day + 1} 12:00:00}}")
        workload.change_source(project, day)
        project.time("build", "--exclude", *kinds, *at)
        for name in kinds:
            yield f"{name}, {what}", project.time("build", "--select", name, *at)
            yield f"{name}, {what}, the model alone", project.model_seconds()[name]


def tpch(project: Contender, rows: int) -> Timings:
    """Scale 1 for a million. Every column is historized."""
    project.sql("create schema src")
    attributes = []
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(duckdb.connect()) as reader:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", str(rows / 1e6), "-o", folder], check=True, capture_output=True)
        for table, key in TPCH_KEYS.items():
            types = {name: kind for name, kind, *_ in reader.sql(f"describe '{folder}/{table}.parquet'").fetchall()}
            reader.sql(f"copy '{folder}/{table}.parquet' to '{folder}/rows.csv' (header false)")
            project.sql(f"create table src.{table} ({', '.join(map(' '.join, types.items()))})")
            project.copy(f"src.{table}", Path(folder, "rows.csv"))
            attributes += [
                f'{table},{name},"{kind}",yes' for name, kind in types.items() if "key" not in name and name not in key
            ]
    project.sql("analyze")
    project.sheet(
        sources=["source,table,kind,key", *(f'src,{table},current,"{key}"' for table, key in TPCH_KEYS.items())],
        anchors=[
            "name,key_type,feed",
            *(f'{t},"{",".join(["bigint"] * len(k.split(",")))}",{t}' for t, k in TPCH_KEYS.items()),
        ],
        attributes=["anchor,name,type,historized", *attributes],
        ties=[
            "anchor1,anchor2,cardinality,value",
            *(f'{one},{two},many-to-one,"{key}"' for one, two, key in TPCH_TIES),
        ],
    )
    project.time("parse")
    yield "first load", project.time("build")
    project.sql("update src.orders set o_orderstatus = 'X' where o_orderkey % 100 = 1")
    project.sql("update src.lineitem set l_linestatus = 'X', l_tax = 1 where l_orderkey % 100 = 1")
    yield "daily load, with 1% of orders and their lines changed", project.time("build")
