"""A throwaway PostgreSQL on loopback. `python -m tools.postgres COMMAND…` runs a command beside one."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path

OLDEST_VERSION = 15
IS_ROOT = os.geteuid() == 0
# The server won't run as root, and its user must be able to read this.
CONDA_PREFIX = Path(tempfile.gettempdir(), f"dbt-anchor-postgres-{os.geteuid()}")
UNSAFE_BUT_QUICK = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def find_binaries() -> Path | None:
    patterns = [
        "/usr/lib/postgresql/*/bin",
        "/usr/pgsql-*/bin",
        "/opt/homebrew/opt/postgresql*/bin",
        f"{CONDA_PREFIX}/bin",
    ]
    found = [
        shutil.which("postgres"),
        *(path for pattern in patterns for path in sorted(glob(f"{pattern}/postgres"))[::-1]),
    ]
    for server in filter(None, found):
        version = re.search(r"\d+", subprocess.check_output([server, "--version"], text=True))
        if version and int(version[0]) >= OLDEST_VERSION:
            return Path(server).resolve().parent
    return None


def binaries() -> Path:
    installers = []
    if shutil.which("apt-get") and IS_ROOT:
        installers.append("apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy postgresql")
    for conda in filter(shutil.which, ("micromamba", "mamba", "conda")):
        installers.append(f"{conda} create -y -p {CONDA_PREFIX} -c conda-forge 'postgresql>={OLDEST_VERSION}'")
    while not (found := find_binaries()):
        if not installers:
            sys.exit(f"Install PostgreSQL {OLDEST_VERSION} or later, or micromamba, with which this can install it.")
        subprocess.run(installers.pop(0), shell=True, check=False)
    return found


@contextmanager
def postgres(settings: dict[str, str] = UNSAFE_BUT_QUICK) -> Iterator[dict[str, str]]:
    """Yields the environment variables that lead to the server."""
    programs, port = binaries(), free_port()
    with tempfile.TemporaryDirectory(prefix="dbt-anchor-") as folder:
        if IS_ROOT:
            shutil.chown(folder, "nobody")

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *arguments]
            subprocess.run(
                command, user="nobody" if IS_ROOT else None, cwd=folder, stdout=subprocess.DEVNULL, check=True
            )

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = {"listen_addresses": "127.0.0.1", "port": str(port), "unix_socket_directories": folder} | settings
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", " ".join(f"-c {k}={v}" for k, v in options.items()))
        try:
            yield {"PGHOST": "127.0.0.1", "PGPORT": str(port), "PGUSER": "postgres"}
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


if __name__ == "__main__":
    with postgres() as environment:
        status = subprocess.run(sys.argv[1:], env=os.environ | environment, check=False).returncode
    sys.exit(status)
