"""A throwaway Trino on loopback. `python -m tools.trino [--worker] COMMAND…` runs a command beside one.

It has the Iceberg catalog `lake`, and the Hive catalog `hive` for sources. Both are folders of files.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from tools.postgres import free_port

VERSION = 434
PREFIX = Path(tempfile.gettempdir(), f"dbt-anchor-trino-{VERSION}-{os.geteuid()}")
HOME = Path(os.environ.get("TRINO_HOME", PREFIX / "opt/trino-server"))
SECONDS_TO_START = 300
JAVA = ["-XX:+ExitOnOutOfMemoryError", "-XX:ReservedCodeCacheSize=512M", "-XX:+UseG1GC"]
JAVA += ["-Djdk.attach.allowAttachSelf=true", "-Dfile.encoding=UTF-8", "-Duser.timezone=UTC"]
# With tiny tables, optimising code and spreading work cost more than they save.
FOR_SMALL_DATA = ["-Xmx4G", "-XX:TieredStopAtLevel=1", "-Dtask.concurrency=1"]
FOR_LARGE_DATA = ["-Xmx12G"]


def install() -> None:
    if not shutil.which("java"):
        sys.exit("Install Java 17, which Trino runs on.")
    if (HOME / "lib").is_dir():
        return
    if not shutil.which("micromamba"):
        sys.exit(f"Unpack Trino {VERSION} and set TRINO_HOME, or install micromamba, with which this can fetch it.")
    # By its file, as conda-forge has no Java for every processor and would refuse the package by its name.
    search = ["micromamba", "search", "-c", "conda-forge", "--json", f"trino-server={VERSION}"]
    package = json.loads(subprocess.check_output(search))["result"]["pkgs"][0]["url"]
    subprocess.run(["micromamba", "create", "-qy", "-p", str(PREFIX), package], check=True, stdout=sys.stderr)


def write_properties(path: Path, properties: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))


@contextmanager
def node(data: Path, name: str, settings: dict[str, object], options: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    folder = data / name
    local = {"node.bind-ip": "127.0.0.1", "node.internal-address": "127.0.0.1", "http-server.log.enabled": "false"}
    own = {"node.environment": "test", "node.id": name, "plugin.dir": data / "plugin"}
    write_properties(folder / "etc/config.properties", {**local, **own, **settings})
    lake = {"connector.name": "iceberg", "iceberg.catalog.type": "TESTING_FILE_METASTORE"}
    hive = {"connector.name": "hive", "hive.metastore": "file", "hive.security": "allow-all"}
    for catalog, properties in {"lake": lake, "hive": hive}.items():
        place = {"hive.metastore.catalog.dir": (data / catalog).as_uri()}
        write_properties(folder / f"etc/catalog/{catalog}.properties", {**properties, **place})
    command = ["java", *JAVA, *options, "-Dconfig=etc/config.properties", "-cp", f"{HOME}/lib/*"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [*command, "io.trino.server.TrinoServer"],
            cwd=folder,
            env=os.environ | {"AWS_EC2_METADATA_DISABLED": "true"},
            stdout=log,
            stderr=log,
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def query(port: int | str, sql: str) -> list[list[Any]]:
    from trino.dbapi import Connection

    with closing(Connection("127.0.0.1", port=int(port), user="loader", catalog="lake", timezone="UTC")) as connection:
        return connection.cursor().execute(sql).fetchall()  # type: ignore[no-any-return]


def wait_until_ready(data: Path, port: int, nodes: dict[str, subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + SECONDS_TO_START
    for name, process in nodes.items():
        while "SERVER STARTED" not in (log := (data / name / "log").read_text()):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"Trino's {name} did not start:\n{log[-4000:]}")
            time.sleep(0.2)
    while len(query(port, "select 1 from system.runtime.nodes where state = 'active'")) < len(nodes):
        if time.monotonic() > deadline:
            sys.exit("Trino's worker did not join its coordinator.")
        time.sleep(0.2)


@contextmanager
def trino(has_worker: bool = False, options: list[str] = FOR_SMALL_DATA) -> Iterator[dict[str, str]]:
    """Yields the environment variables that lead to the server. TRINO_DATA has a folder for each catalog."""
    install()
    port = free_port()
    roles: dict[str, dict[str, object]] = {
        "coordinator": {"http-server.http.port": port, "node-scheduler.include-coordinator": not has_worker}
    }
    if has_worker:
        roles["worker"] = {"http-server.http.port": free_port(), "coordinator": False}
    with tempfile.TemporaryDirectory(prefix="dbt-anchor-") as folder, ExitStack() as running:
        data = Path(folder)
        for name in ("lake", "hive", "plugin"):
            (data / name).mkdir()
        for plugin in ("iceberg", "hive"):
            (data / "plugin" / plugin).symlink_to(HOME / "plugin" / plugin)
        nodes = {
            name: running.enter_context(node(data, name, role | {"discovery.uri": f"http://127.0.0.1:{port}"}, options))
            for name, role in roles.items()
        }
        wait_until_ready(data, port, nodes)
        yield {"TRINO_HOST": "127.0.0.1", "TRINO_PORT": str(port), "TRINO_USER": "loader", "TRINO_DATA": folder}


if __name__ == "__main__":
    with_worker = sys.argv[1] == "--worker"
    with trino(with_worker) as environment:
        status = subprocess.run(sys.argv[1 + with_worker :], env=os.environ | environment, check=False).returncode
    sys.exit(status)
