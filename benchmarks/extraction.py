"""Times `extract` from MariaDB and from PostgreSQL beside dlt: `python -m benchmarks.extraction ROWS`."""

import os
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import sqlalchemy as sa

from generator.init import init
from tools.mariadb import mariadb
from tools.postgres import binaries, postgres

DLT = ["dlt[postgres,parquet]>=1.31,<1.32", "adbc-driver-postgresql", "connectorx", "numpy", "pymysql", "sqlalchemy"]
MARIADB_ORDERS = """
    create table orders as
    select cast(seq as signed) as id, concat('Customer ', seq mod 50000) as customer, md5(seq) as note,
        elt(1 + seq mod 3, 'open', 'paid', 'sent') as status, cast(seq mod 99991 / 100 as decimal(12, 2)) as amount,
        cast(seq mod 17 as signed) as items, date '2020-01-01' + interval seq mod 2000 day as due,
        timestamp '2020-01-01 00:00:00.123456' + interval seq second as updated_at
    from seq_1_to_{rows}
"""
POSTGRESQL_ORDERS = """
    create table orders as
    select cast(n as bigint) as id, 'Customer ' || mod(n, 50000) as customer, md5(cast(n as text)) as note,
        (array['open', 'paid', 'sent'])[1 + mod(n, 3)] as status,
        cast(mod(n, 99991) / 100.0 as decimal(12, 2)) as amount,
        mod(n, 17) as items, date '2020-01-01' + mod(n, 2000) as due,
        timestamp '2020-01-01 00:00:00.123456' + n * interval '1 second' as updated_at
    from generate_series(1, {rows}) as n
"""
QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
WARM_UP = "create table warm_up as select * from orders limit 1"
TOTALS = "select count(*), sum(amount), max(note), max(updated_at) from {}"
POSTGRESQL_URL = "postgresql://{PGUSER}:unused@{PGHOST}:{PGPORT}/postgres"  # dlt insists on a password
PIPE = '"$1" "$2" -c "copy $3 to stdout" | "$1" "$4" -c "copy piped.orders from stdin"'
PIPED_TABLE = """
    create table piped.orders (id bigint, customer text, note text, status text, amount numeric(38, 2), items bigint,
        due date, updated_at timestamp)
"""


def run_sql(url: str, *statements: str) -> Any:
    """Returns the last statement's first row, if it has rows."""
    url = url.replace("postgresql:", "postgresql+psycopg2:")
    with sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        results = [connection.exec_driver_sql(statement) for statement in statements]
        return tuple(results[-1].one()) if results[-1].returns_rows else None


@dataclass(frozen=True)
class Race:
    """Every contender copies the same table from one source."""

    name: str
    source: str
    server: dict[str, str]  # the warehouse's
    folder: Path

    @property
    def warehouse(self) -> str:
        return POSTGRESQL_URL.format(**self.server)

    @property
    def duckdb_file(self) -> Path:
        return self.folder / "warehouse.duckdb"

    def extract_into_postgresql(self) -> None:
        self._time("`extract`", self._extract("postgres"))
        self._check_and_drop("dev_landing", "shop__orders")

    def extract_into_duckdb(self) -> None:
        self._time("`extract`, into DuckDB", self._extract("dev"))
        # This process must stay small, as its own peak counts in that of each one that it starts.
        with duckdb.connect(self.duckdb_file, config={"memory_limit": "50MB"}) as connection:
            self._check(connection.execute(TOTALS.format("landing.shop__orders")).fetchone())
        self.duckdb_file.unlink()

    def dlt(self, backend: str) -> None:
        script = [str(self.folder / "dlt/bin/python"), "-I", str(Path(__file__).with_name("dlt_copy.py"))]
        source = self.source.replace("postgresql:", "postgresql+psycopg2:")
        self._time(f"dlt, reading with {backend}", [*script, backend, source, "{table}", self.warehouse])
        self._check_and_drop("by_dlt", "orders")

    def pipe(self) -> None:
        run_sql(self.warehouse, "create schema piped", PIPED_TABLE)
        psql = str(binaries() / "psql")
        command = ["sh", "-c", PIPE, "sh", psql, self.source, "{table}", self.warehouse]
        self._time("`copy` piped into `copy`", command)
        run_sql(self.warehouse, "drop schema piped cascade", "checkpoint")

    def _extract(self, target: str) -> list[str]:
        project = str(self.folder / "project")
        return [sys.executable, "-m", "generator", "extract", "{table}", "--project-dir", project, "--target", target]

    def _time(self, contender: str, command: list[str]) -> None:
        """A copy of one row goes first, so that Python has its bytecode and dbt its parse, as on any later day."""
        self._run([part.replace("{table}", "warm_up") for part in command])
        start = time.monotonic()
        usage = self._run([part.replace("{table}", "orders") for part in command])
        seconds, busy, megabytes = time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        print(f"| {self.name} | {contender} | {seconds:.1f} | {busy:.1f} | {megabytes:.0f} |", flush=True)

    def _run(self, command: list[str]) -> Any:
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode")}
        places = {"DBT_ENV_SECRET_SOURCE_SHOP": self.source, "DUCKDB_PATH": str(self.duckdb_file)}
        environment = os.environ | self.server | bytecode | places | QUIET
        process = subprocess.Popen(command, env=environment, stdout=sys.stderr)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(command)}")
        return usage

    def _check_and_drop(self, schema: str, table: str) -> None:
        self._check(run_sql(self.warehouse, TOTALS.format(f"{schema}.{table}")))
        run_sql(self.warehouse, f"drop schema {schema} cascade", "checkpoint")

    def _check(self, totals: Any) -> None:
        expected = run_sql(self.source, TOTALS.format("orders"))
        if (*totals[:-1], totals[-1].replace(tzinfo=None)) != expected:  # dlt may give a time a zone
            sys.exit(f"The copy has the totals {totals}, and its source {expected}.")


def prepare(folder: Path) -> None:
    venv.create(folder / "dlt", with_pip=True)
    subprocess.run([folder / "dlt/bin/pip", "install", "--quiet", *DLT], stdout=sys.stderr, check=True)
    init(folder / "project", workbook=False)
    (folder / "project/sheet/sources.csv").write_text("source,table,connection\nshop,orders,shop\nshop,warm_up,shop\n")


def main(rows: int) -> None:
    with mariadb() as maria, postgres() as other, postgres() as server, tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        address = "mysql+pymysql://root@{MYSQL_HOST}:{MYSQL_TCP_PORT}/".format(**maria)
        from_mariadb = Race("MariaDB", f"{address}shop", server, Path(folder))
        from_postgresql = Race("PostgreSQL", POSTGRESQL_URL.format(**other), server, Path(folder))
        run_sql(address, "create database shop", "use shop", MARIADB_ORDERS.format(rows=rows), WARM_UP)
        run_sql(from_postgresql.source, POSTGRESQL_ORDERS.format(rows=rows), WARM_UP, "vacuum analyze", "checkpoint")

        print("| from | by | seconds | client CPU seconds | peak MB |\n| --- | --- | --- | --- | --- |")
        for race in (from_mariadb, from_postgresql):
            race.extract_into_postgresql()
            race.dlt("pyarrow")
            race.dlt("connectorx")
            race.extract_into_duckdb()
        from_postgresql.pipe()


if __name__ == "__main__":
    main(int(sys.argv[1]))
