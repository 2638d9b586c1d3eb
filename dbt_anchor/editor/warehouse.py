"""dbt on a copy of the project, and queries through its adapter. This runs in the worker."""

import datetime as dt
import hashlib
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Any

from dbt_anchor.airflow_support.places import files_in_force
from dbt_anchor.connection import Connection
from dbt_anchor.editor.worker import FOLDER, start_query_clock
from generator.api import Book, Project, Refusal, render
from generator.faults import Faults
from generator.files.writer import write_all
from generator.model.warehouse import Warehouse
from generator.project import VENDORED
from generator.sheet.rows import records_of

MOST_ROWS = 100
LONGEST_VALUE = 500
_parsed: dict[object, Connection] = {}  # only the last, as dbt keeps one adapter


@dataclass(frozen=True)
class Request:
    """What every job starts from."""

    root: Path
    profiles_dir: Path | None
    target: str | None
    book: Book  # with the unsaved edits


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[str | None]]
    is_cut: bool = False

    @classmethod
    def of(cls, columns: Any, rows: Any, most: int = MOST_ROWS) -> "Table":
        """`rows` should have one more than `most`, if there are more."""
        return cls(list(columns), [list(map(_text, row)) for row in rows[:most]], len(rows) > most)


class Copy:
    """The project as builds run it or, if `is_draft`, as saving would leave it. Its own files are never touched."""

    def __init__(self, request: Request, is_draft: bool) -> None:
        self.request, self.project = request, Project(request.root)
        self.folder = request.root / FOLDER / ("draft" if is_draft else "saved")
        self.edited: set[str] = set()
        self.warehouse: Warehouse | None = None
        source = self.project if is_draft else Project(files_in_force(request.root))
        files = {path: (source.root / path).read_bytes() for path in source.source_files()}
        files = self._with_draft(files) if is_draft else files
        self._write(files)
        digest = hashlib.sha256(b"".join(str(path).encode() + content for path, content in files.items())).digest()
        key = (self.folder, request.target, digest)
        if key in _parsed:
            _parsed[key].forget()  # a build may have run since
        else:
            _parsed.clear()
            _parsed[key] = Connection(self.project, request.profiles_dir, request.target, self.folder)
        self.dbt = _parsed[key]

    def model(self, name: str) -> Any:
        nodes = self.dbt.manifest.nodes.values()
        found = [node for node in nodes if node.name == name and node.resource_type in ("model", "seed", "snapshot")]
        if not found:
            raise Refusal(f"{name} is not in the project's files yet. Save, and run dbt build.")
        return found[0]

    def built(self, name: str) -> str:
        """The model's table, as SQL."""
        if not self.exists(self.model(name)):
            raise Refusal(f"{name} is not built in this target yet. Run dbt build.")
        return str(self.model(name).relation_name)

    def exists(self, node: Any) -> bool:
        with self.adapter.connection_named("editor"):
            relation = self.adapter.Relation.create_from(self.adapter.config, node)
            return bool(self.macro("existing", relation=relation))

    def compile(self, nodes: list[Any]) -> None:
        self.spend()
        self.dbt.run("compile", "--indirect-selection", "empty", "--select", *(".".join(node.fqn) for node in nodes))

    def spend(self) -> None:
        """Compiling changes dbt's parse, so the next job must make its own."""
        _parsed.clear()

    def rows(self, query: str, most: int = MOST_ROWS) -> Table:
        """The `query` has a limit of its own, of one more than `most`."""
        start_query_clock()
        with self.adapter.connection_named("editor"):
            self.macro("dispatch", name="open_session")(self.project.timezone)
            if self.adapter.type() == "postgres":  # a profile's search_path replaces the worker's PGOPTIONS
                self.adapter.execute("set transaction read only")
            table = self.adapter.execute(query, fetch=True, limit=most + 1)[1]
        return Table.of(table.column_names, table.rows, most)

    def macro(self, macro: str, /, **arguments: Any) -> Any:
        return self.adapter.execute_macro(macro, project="dbt_anchor", kwargs=arguments)

    @property
    def adapter(self) -> Any:
        from dbt.adapters.factory import get_adapter_by_type

        return get_adapter_by_type(self.dbt.manifest.metadata.adapter_type)  # type: ignore[no-untyped-call]

    def _with_draft(self, files: dict[PurePosixPath, bytes]) -> dict[PurePosixPath, bytes]:
        faults, project = Faults(), self.project
        self.warehouse, generated = render(records_of(self.request.book, faults), project, faults)
        if faults.found:
            raise Refusal(f"The sheet has a fault to mend first. {faults.found[0]}")
        self.edited = {path.stem for path, text in generated.items() if project.generated.get(path) != text}
        installed = project.package_path / VENDORED.name
        kept = {path: content for path, content in files.items() if path not in project.generated}
        if project.is_vendoring:
            kept = {path: content for path, content in kept.items() if not path.is_relative_to(installed)}
            vendored = [path for path in generated if path.is_relative_to(VENDORED)]
            generated |= {installed / path.relative_to(VENDORED): generated[path] for path in vendored}
        return kept | {path: text.encode() for path, text in generated.items()}

    def _write(self, files: dict[PurePosixPath, bytes]) -> None:
        """Only what differs, and dbt's own folder stays, so that it parses only that again."""
        wanted = {self.folder / path: content for path, content in files.items()}
        for path in self.folder.rglob("*"):
            if path.is_file() and path not in wanted and path.name != "partial_parse.msgpack":
                path.unlink()
        write_all({path: text for path, text in wanted.items() if not path.exists() or path.read_bytes() != text})


def _text(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, dt.datetime):
        return value.isoformat(" ")
    text = bytes(value).hex() if isinstance(value, bytes | memoryview) else str(value)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
