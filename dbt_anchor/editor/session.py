"""One author's work: a draft, kept checked, and what it takes to save it."""

import asyncio
import hashlib
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Concatenate, ParamSpec, TypeVar

import yaml

from dbt_anchor.connection import Connection
from dbt_anchor.drafting.catalogue import SourceColumn
from dbt_anchor.editor import browsing
from dbt_anchor.editor.checking import Checked, RowFault, check_files, check_model
from dbt_anchor.editor.draft import Draft
from dbt_anchor.editor.renaming import NAMING, Renaming
from dbt_anchor.editor.restricted import check_edits, check_job
from dbt_anchor.editor.warehouse import Request
from dbt_anchor.editor.worker import FOLDER, Worker
from dbt_anchor.sync.command import ANALYSTS_TABS
from generator.api import Edit, Project, Refusal, edit, generate, read
from generator.files.writer import write_all
from generator.model.entities import Feed
from generator.sheet.editing import Cells, changed_files, csv_files
from generator.sheet.schema import TABS

PAUSE_SECONDS = 1.0  # in typing, after which the slower check runs
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass
class Setup:
    """What the command was started with, and what all authors share."""

    root: Path
    sheet: str
    profiles_dir: Path | None = None
    target: str | None = None
    is_for_analysts: bool = False
    sessions: dict[str, "Session"] = field(default_factory=dict)
    saving: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self.worker = Worker(self.root)

    def session(self, author: str) -> "Session":
        """Analysts share a server, so each browser has its own draft. Otherwise there is one."""
        author = author if self.is_for_analysts else ""
        if author not in self.sessions:
            self.sessions[author] = Session(self, author)
        return self.sessions[author]


class Session:
    def __init__(self, setup: Setup, author: str = "") -> None:
        self.setup, self.author, self.target = setup, author, setup.target
        self.project = Project(setup.root)
        self.listeners: set[Callable[[], None]] = set()
        self.columns: dict[tuple[object, ...], list[SourceColumn]] = {}
        self._checking = asyncio.Lock()
        self._open()

    def _open(self) -> None:
        name = hashlib.sha256(f"{self.setup.sheet}\n{self.author}".encode()).hexdigest()[:16]
        tabs = ANALYSTS_TABS if self.setup.is_for_analysts else TABS
        self.draft = Draft(self.setup.sheet, self.setup.root / FOLDER / f"unsaved_{name}.json", tabs)
        self.checked = Checked(self.draft.book)
        self._model_version = self._files_version = -1
        self._model_faults: list[RowFault] = []
        # The faults that only rendering shows, each with its row as it was. They stand until it is edited.
        self._late: dict[RowFault, Edit | None] = {}
        self._checked_at = 0.0

    def put(self, key: str, cells: Cells, was: Cells, is_typing: bool = False) -> list[str]:
        """One row's edit. If it is a new name, that is carried through, and the result says how."""
        draft, row = self.draft, self.draft.rows.get(key)
        with draft.step((key, *cells) if is_typing else None):
            draft.put(key, {}, was)
            if not row or len(cells) != 1 or next(iter(cells)) not in NAMING.get(row.tab, ()):
                draft.put(key, cells)
                return []
            renaming = Renaming(draft, self.project, key)
            renaming.to(*next(iter(cells.items())), source_columns=self._known_columns)
            return renaming.notes

    async def check(self) -> Checked:
        """Brings the model up to the draft, and tells the pages."""
        async with self._checking:
            while (version := self.draft.version) != self._model_version:
                rows = dict(self.draft.rows)
                checked = await asyncio.to_thread(check_model, self.draft.book, rows, self.project)
                late = [item for item, row in self._late.items() if rows.get(item[1] or "") == row]
                self.checked = replace(checked, faults=list(dict.fromkeys([*checked.faults, *late])))
                self._model_faults, self._model_version, self._checked_at = checked.faults, version, time.monotonic()
                self.tell()
        return self.checked

    async def catch_up(self) -> None:
        if not self.setup.saving.locked():
            self.draft.follow_disk()
        await self.check()

    async def tick(self) -> None:
        """Called a few times a second while a page is open."""
        await self.catch_up()
        version = self._model_version
        if version == self._files_version or time.monotonic() - self._checked_at < PAUSE_SECONDS:
            return
        self._files_version = version
        try:
            self.project = Project(self.setup.root)  # its hand-written models may have changed
        except Refusal:
            return  # saving says why
        checked = await asyncio.to_thread(check_files, self.checked, self.project)
        if version == self.draft.version:
            late = [item for item in checked.faults if item not in self._model_faults]
            self.checked, self._late = checked, {item: self.draft.rows.get(item[1] or "") for item in late}
            self.tell()

    def doubt_faults(self) -> None:
        """One may have been mended outside the sheet, as by writing a model. The next tick finds out."""
        if self.checked.faults:
            self._files_version = -1

    def tell(self) -> None:
        for listener in list(self.listeners):
            listener()

    async def ask(
        self,
        job: Callable[Concatenate[Request, Arguments], Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        checked = await self.check()
        if self.setup.is_for_analysts:
            check_job(job, arguments, checked, self.draft.book)
        request = Request(self.setup.root, self.setup.profiles_dir, self.target, checked.book)
        return await self.setup.worker.run(partial(job, request, *arguments, **options))

    async def source_columns(self, feed: Feed, afresh: bool = False) -> list[SourceColumn]:
        place = self._place_of(feed)
        if afresh or place not in self.columns:
            self.columns[place] = []  # so that a source that is down isn't asked at every key
            self.columns[place] = await self.ask(browsing.feed_columns, feed.full_name)
        return self.columns[place]

    def targets(self) -> tuple[list[str], str]:
        """The profile's targets, and the one in use. Only their names are read."""
        path = Connection(self.project, self.setup.profiles_dir, None).profiles_folder / "profiles.yml"
        try:
            profile = yaml.safe_load(path.read_bytes())[self.project.settings["profile"]]
            names, default = list(map(str, profile["outputs"])), profile.get("target")
        except (OSError, yaml.YAMLError, LookupError, TypeError):
            return [], ""  # dbt says what is wrong, when it is asked something
        return names, self.target or os.environ.get("DBT_TARGET") or (default if default in names else "")

    async def save(self) -> str:
        """Returns what there is to say of it."""
        async with self.setup.saving:
            self.draft.follow_disk()
            if self.draft.problem or self.draft.conflicts:
                raise Refusal(self.draft.problem or "Someone else changed the same cells. Choose whose edit stays.")
            changed, project = self.draft.changed, Project(self.setup.root)
            for reason in filter(None, (self.draft.why_locked(row.tab) for row in changed.values())):
                raise Refusal(reason)
            # With sync the deployed files must stay as they are: it generates a copy of its own.
            syncs = self.setup.is_for_analysts and bool(project.sync_cron)
            edits = list(changed.values())
            if self.setup.is_for_analysts:
                check_edits(self.draft.book, edit(self.draft.book, edits))
            changes = await asyncio.to_thread(generate, project, self.setup.sheet, syncs, edits)
            if syncs:
                book = read(self.setup.sheet)
                write_all(changed_files(book, edit(book, edits)))
            self.draft.mark_saved(changed)
        await self.check()
        return await self._sync() if syncs else changes.summary() or "The generated files were up to date."

    def save_as_csv(self, name: str) -> Path:
        folder = (self.setup.root / name).resolve()
        if self.setup.is_for_analysts:
            raise Refusal("Where the sheet is kept is left to an engineer.")
        if not folder.is_relative_to(self.setup.root.resolve()) or folder.exists():
            raise Refusal(f'"{name}" must be a new folder inside the project.')
        write_all(csv_files(self.draft.book, folder))
        self.setup.sheet = str(folder)
        self._open()
        return folder

    async def _sync(self) -> str:
        """As a program of its own, since it may build, which the worker can't."""
        options = {"--project-dir": self.setup.root, "--sheet": self.setup.sheet}
        options |= {"--profiles-dir": self.setup.profiles_dir or "", "--target": self.setup.target or ""}
        command = [sys.executable, "-m", "generator", "sync", *(f"{n}={v}" for n, v in options.items() if v)]
        async with self.setup.worker.turn:  # or one would find a DuckDB file locked by the other
            process = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=STDOUT)
            output = (await process.communicate())[0].decode().strip()
        return f"But sync left something out:\n{output}" if process.returncode else output

    def _place_of(self, feed: Feed) -> tuple[object, ...]:
        return self.target, feed.row.connection, feed.origin, feed.row.query

    def _known_columns(self, feed: Feed) -> list[str]:
        return [column.name.lower() for column in self.columns.get(self._place_of(feed), [])]
