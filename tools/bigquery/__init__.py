"""BigQuery offline: an emulator to run statements on, and Google's analyzer to type-check them.

Both live in an environment of their own, as the emulator needs Python 3.13 and an older DuckDB.
"""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.postgres import free_port

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE.parents[1] / ".venv-bigquery"
PYTHON = str(ENVIRONMENT / "bin" / "python")
Job = dict[str, Any]


@dataclass(frozen=True)
class Emulator:
    endpoint: str
    record: Path

    def jobs(self) -> list[Job]:
        """Each query job so far: its `sql`, whether it `succeeded`, and the columns of the `tables` that it names."""
        return [json.loads(line) for line in self.record.read_text(encoding="utf-8").splitlines()]


@contextmanager
def emulator(folder: Path) -> Iterator[Emulator]:
    port, record = free_port(), folder / "jobs.jsonl"
    record.touch()
    command = [PYTHON, str(HERE / "serve.py"), str(record), "--host", "127.0.0.1", "--port", str(port)]
    command += ["--grpc-port", str(free_port()), "--data-dir", str(folder / "emulator")]
    with (folder / "emulator.log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while not _is_listening(port):
                if server.poll() is not None:
                    raise RuntimeError(f"The emulator did not start: see {log.name}")
                time.sleep(0.1)
            yield Emulator(f"http://127.0.0.1:{port}", record)
        finally:
            server.kill()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def analyzer() -> Iterator[Callable[[Job], list[str]]]:
    """Yields a function that gives the analyzer's objections to a job. It takes long to start, so it stays up."""
    command = [PYTHON, str(HERE / "analyze.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def check(job: Job) -> list[str]:
            assert process.stdin
            assert process.stdout
            print(json.dumps(job), file=process.stdin, flush=True)
            return list(json.loads(process.stdout.readline()))

        yield check
