"""A process of its own for all that opens a database: there it can be kept from writing, and stopped in time."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from dbt_anchor.connection import plain_error
from generator.api import Refusal

FOLDER = ".editor"  # in the project: unsaved edits, and the copy of it that dbt runs on
QUERY_SECONDS = 30
JOB_SECONDS = 600  # dbt's first parse of a large project, and its plan, take minutes
LOCKED = "The DuckDB file is in use by another program, such as a build. Try again when that is done."
Result = TypeVar("Result")
_parent: Any = None


class Worker:
    """Runs one job at a time, as dbt must. It starts with the first."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.secrets: dict[str, str] = {}  # for its environment
        self._process: Any = None
        self._pipe: Any = None
        self.turn = asyncio.Lock()

    async def run(self, job: Callable[[], Result]) -> Result:
        async with self.turn:
            running = asyncio.ensure_future(asyncio.to_thread(self._run, job))
            try:
                result: Result = await asyncio.shield(running)
                return result
            except asyncio.CancelledError:  # its page has closed, and others may be waiting
                self.stop()
                await asyncio.gather(running, return_exceptions=True)
                raise

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.join()

    def _run(self, job: Callable[[], Any]) -> Any:
        if not self._process or not self._process.is_alive():
            # dbt's locks are cleared away after a kill, which needs no warning.
            os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs, self.root), daemon=True)
            self._process.start()
            theirs.close()
        try:
            self._pipe.send((job, self.secrets))
            kind, value = self._receive(JOB_SECONDS)
            while kind == "query":
                kind, value = self._receive(QUERY_SECONDS)
        except (EOFError, OSError):
            self.stop()
            raise Refusal("It was stopped before it had an answer.") from None
        if kind == "refusal":
            raise Refusal(value)
        return value

    def _receive(self, seconds: int) -> Any:
        if not self._pipe.poll(seconds):
            self.stop()
            raise Refusal(f"This took more than {seconds} s, which is the limit, and was stopped.")
        return self._pipe.recv()


def start_query_clock() -> None:
    """The job now has only the time that one query may take, until it starts another."""
    if _parent:
        _parent.send(("query", None))


def _serve(pipe: Any, root: Path) -> None:
    global _parent
    _parent = pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the editor ends it
    os.chdir(root)  # where a profile's relative paths start
    for name in ("DBT_TARGET_PATH", "DBT_LOG_PATH", "DBT_ENGINE_TARGET_PATH", "DBT_ENGINE_LOG_PATH"):
        os.environ.pop(name, None)
    _forbid_writing()
    while True:
        try:
            job, secrets = pipe.recv()
        except EOFError:
            return
        os.environ.update(secrets)
        answer = _answer(job)
        _close_duckdb()
        pipe.send(answer)


def _answer(job: Callable[[], Any]) -> tuple[str, Any]:
    try:
        return "result", job()
    except Exception as error:  # dbt and the drivers share no base class
        text = plain_error(str(error)) or type(error).__name__
        return "refusal", LOCKED if "Could not set lock on file" in text else text


def _forbid_writing() -> None:
    """For the whole process, as a cell's Jinja can run statements of its own while dbt compiles it."""
    import duckdb

    options = f"-c default_transaction_read_only=on -c statement_timeout={QUERY_SECONDS}s"
    os.environ["PGOPTIONS"] = f"{os.environ.get('PGOPTIONS', '')} {options}".strip()
    connect = duckdb.connect

    def connect_to_read(path: str = ":memory:", read_only: bool = False, **options: Any) -> Any:
        """dbt-duckdb has no setting for this, and would make a file that is missing."""
        if path.startswith(":memory:"):
            return connect(path, **options)
        if ":" not in path[2:] and not os.path.exists(path):
            path = os.path.join(_empty_folder(), os.path.basename(path))
            if not os.path.exists(path):
                connect(path).close()
        return connect(path, read_only=True, **options)

    duckdb.connect = connect_to_read  # type: ignore[assignment]


def _empty_folder() -> str:
    folder = os.path.join(FOLDER, "empty")
    os.makedirs(folder, exist_ok=True)
    return folder


def _close_duckdb() -> None:
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager

    if environment := DuckDBConnectionManager._ENV:
        environment.close()  # even with handles open, as after an error
    DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
