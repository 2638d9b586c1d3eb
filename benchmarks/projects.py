"""A dbt project on a database of its own, to be timed."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb
import psycopg2
import yaml

from generator.generate import generate
from generator.init import init
from generator.project import Project

THREADS = 2
os.environ |= {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}


class Contender:
    """On the PostgreSQL `server`, or with none on DuckDB."""

    def __init__(self, folder: Path, server: dict[str, str] | None, has_views: bool = False) -> None:
        self.folder, self.name, self.has_views = folder, folder.name, has_views
        self.server: dict[str, Any] | None = server and {
            "host": server["PGHOST"],
            "port": int(server["PGPORT"]),
            "user": server["PGUSER"],
        }
        output: dict[str, Any] = {"type": "duckdb", "path": str(folder / "warehouse.duckdb")}
        if self.server:
            output = {"type": "postgres", **self.server, "password": "", "dbname": self.name, "schema": "public"}
        self.write(
            {
                "profiles.yml": yaml.safe_dump(
                    {self.name: {"target": "dev", "outputs": {"dev": output | {"threads": THREADS}}}}
                )
            }
        )
        self.empty()

    def empty(self) -> None:
        if self.server:
            self.sql(f"drop database if exists {self.name}", "postgres")
            self.sql(f"create database {self.name}", "postgres")
        (self.folder / "warehouse.duckdb").unlink(missing_ok=True)

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def sheet(self, **tabs: Iterable[str]) -> None:
        init(self.folder, workbook=False)
        if self.has_views:
            settings = yaml.safe_load((self.folder / "dbt_project.yml").read_text())
            settings["vars"]["anchor_materialized"] = "view"
            self.write({"dbt_project.yml": yaml.safe_dump(settings)})
        self.write({f"sheet/{tab}.csv": "\n".join(lines) for tab, lines in tabs.items()})
        generate(Project(self.folder), None)

    def sql(self, statement: str, database: str | None = None) -> list[tuple[Any, ...]]:
        if not self.server:
            with closing(duckdb.connect(self.folder / "warehouse.duckdb")) as embedded:
                return embedded.execute(statement).fetchall()
        with closing(psycopg2.connect(**self.server, dbname=database or self.name)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def time(self, *arguments: str, program: str = "dbt") -> float:
        """Seconds for the whole process. The checkpoint keeps earlier writes out of it."""
        self.sql("checkpoint")
        command = [str(Path(sys.executable).with_name(program)), *arguments]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{self.name}: {' '.join(arguments)} failed:\n{(done.stdout + done.stderr)[-4000:]}")
        return time.perf_counter() - start

    def peak_memory(self, program: str) -> float:
        """In megabytes, on Linux. A small process starts it, as a child's peak counts its parent's."""
        script = "import os, sys; print(os.wait4(os.spawnl(os.P_NOWAIT, sys.argv[1], 'measured'), 0)[2].ru_maxrss)"
        command = [sys.executable, "-c", script, str(Path(sys.executable).with_name(program))]
        return int(subprocess.check_output(command, cwd=self.folder).split()[-1]) / 1024

    def time_query(self, query: str) -> float:
        start = time.perf_counter()
        self.sql(query)
        return time.perf_counter() - start

    def model_seconds(self) -> dict[str, float]:
        """What each model took in the last run."""
        results = json.loads((self.folder / "target/run_results.json").read_text())["results"]
        models = (result for result in results if result["unique_id"].startswith("model."))
        return {model["unique_id"].split(".")[2]: model["execution_time"] for model in models}

    def build_in_process(self, *arguments: str) -> None:
        """For loads that are not timed, without dbt's start-up."""
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager
        from dbt.cli.main import dbtRunner

        folders = ["--project-dir", str(self.folder), "--profiles-dir", str(self.folder)]
        outcome = dbtRunner().invoke(["run", *folders, "--quiet", "--no-write-json", *arguments])
        DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
        if not outcome.success:
            sys.exit(f"{self.name}: a load failed. {outcome.exception or ''}")

    def copy(self, table: str, csv_file: Path) -> None:
        if not self.server:
            self.sql(f"copy {table} from '{csv_file}' (header false)")
            return
        with closing(psycopg2.connect(**self.server, dbname=self.name)) as connection, csv_file.open() as rows:
            connection.cursor().copy_expert(f"copy {table} from stdin csv", rows)
            connection.commit()

    def megabytes(self) -> float:
        """Of all but the source, which a DuckDB file includes."""
        if not self.server:
            return (self.folder / "warehouse.duckdb").stat().st_size / 2**20
        size = """
            select sum(pg_total_relation_size(oid)) from pg_class
            where relkind = 'r' and relnamespace::regnamespace::text !~ '^(pg_|information_schema|src)'"""
        return float(self.sql(size)[0][0]) / 2**20
