"""Times `extract` from MariaDB beside pandas: `python -m benchmarks.extraction ROWS`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa

from generator.init import init
from tools.mariadb import mariadb
from tools.postgres import postgres

TABLE = """
    create table bench.orders as
    select seq as id, concat('Customer ', seq mod 50000) as customer, md5(seq) as note,
        elt(1 + seq mod 3, 'open', 'paid', 'sent') as status, cast(seq mod 99991 / 100 as decimal(12, 2)) as amount,
        cast(seq mod 17 as signed) as items, date '2020-01-01' + interval seq mod 2000 day as due,
        timestamp '2020-01-01 00:00:00.123456' + interval seq second as updated_at
    from bench.seq_1_to_{rows}
"""
PANDAS = """
import sys, pandas, sqlalchemy
source, warehouse = map(sqlalchemy.create_engine, sys.argv[1:])
pandas.read_sql("select * from orders", source).to_sql("orders", warehouse, index=False, chunksize=50_000)
"""
MOST_PANDAS_ROWS = 1_000_000  # it holds them all in memory


def report(name: str, arguments: list[str], environment: dict[str, str]) -> None:
    start = time.monotonic()
    process = subprocess.Popen([sys.executable, *arguments], env=os.environ | environment, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed.")
    seconds, busy = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    print(f"| {name} | {seconds:.1f} | {busy:.1f} | {usage.ru_maxrss / 1024:.0f} |", flush=True)


def main(rows: int) -> None:
    with mariadb() as source, postgres() as warehouse, tempfile.TemporaryDirectory() as folder:
        server = f"mysql+pymysql://root@{source['MYSQL_HOST']}:{source['MYSQL_TCP_PORT']}"
        with sa.create_engine(server, poolclass=sa.NullPool).begin() as connection:
            connection.exec_driver_sql("create database bench")
            connection.exec_driver_sql(TABLE.format(rows=rows))
        project = Path(folder, "project")
        init(project, workbook=False)
        (project / "sheet/sources.csv").write_text("source,table,connection\nshop,orders,shop\n")
        environment = warehouse | {"DBT_ENV_SECRET_SOURCE_SHOP": f"{server}/bench", "DO_NOT_TRACK": "1"}

        print(f"| {rows:,} rows | seconds | client CPU seconds | peak MB |\n| --- | --- | --- | --- |")
        extract = ["-m", "generator", "extract", "--project-dir", str(project), "--profiles-dir", str(project)]
        report("`extract` into PostgreSQL", [*extract, "--target", "postgres"], environment)
        report("`extract` into DuckDB", extract, environment)
        if rows <= MOST_PANDAS_ROWS:
            address = "postgresql+psycopg2://{PGUSER}@{PGHOST}:{PGPORT}/postgres".format(**warehouse)
            report("pandas into PostgreSQL", ["-c", PANDAS, f"{server}/bench", address], environment)


if __name__ == "__main__":
    main(int(sys.argv[1]))
