"""The sheet with one author's unsaved edits. They are kept in a file, and follow what others do to the sheet."""

import json
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from generator.api import Book, Edit, Refusal, read
from generator.files.writer import write_all
from generator.sheet.cells import MOST_CHARACTERS, as_text
from generator.sheet.editing import Cells, find_rows
from generator.sheet.rows import text_rows
from generator.sheet.schema import TABS, columns

MOST_STEPS = 200
Rows = dict[str, Edit]  # every row by an id that outlasts its edits. An untouched row's `after` is its `before`.


class Draft:
    def __init__(self, location: str, store: Path, open_tabs: Collection[str] = TABS) -> None:
        self.location, self.store, self.open_tabs = location, store, open_tabs
        self.book = Book(location, {}, is_folder=True)
        self.rows: Rows = {new_id(): item for item in _stored(store)}
        self.conflicts: list[Edit] = []  # set aside, as someone else changed the same cells
        self.problem = ""  # why the sheet can't be read
        self.version = 0
        self._undone: list[Rows] = []
        self._done: list[Rows] = []
        self._last_step: object = None
        self._seen: object = None
        self.follow_disk()

    def tab(self, tab: str) -> dict[str, Cells]:
        return {key: row.after for key, row in self.rows.items() if row.tab == tab and row.after is not None}

    def cells(self, key: str) -> Cells:
        return (self.rows[key].after or {}) if key in self.rows else {}

    @property
    def changed(self) -> Rows:
        """A row that is left with no cells counts as removed."""
        return {key: replace(row, after=row.after or None) for key, row in self.rows.items() if row.columns}

    def why_locked(self, tab: str) -> str:
        if self.problem:
            return self.problem
        if not self.book.is_folder:
            return "This sheet is open for reading. Save it as a folder of CSV files to edit it."
        return "" if tab in self.open_tabs else f"The tab {tab} is left to an engineer."

    @contextmanager
    def step(self, typing_in: object = None) -> Iterator[None]:
        """The edits inside are made, and undone, as one. So are all steps in a row that are `typing_in` one cell."""
        before = dict(self.rows)
        try:
            yield
            if self.rows != before:
                self._keep()
        except BaseException:
            self.rows = before
            raise
        if self.rows != before:
            if typing_in is None or typing_in != self._last_step:
                self._done = [*self._done[-MOST_STEPS:], before]
            self._undone, self._last_step = [], typing_in

    def add(self, tab: str, cells: Cells, key: str | None = None) -> str:
        key = key if key and key not in self.rows else new_id()
        self.rows[key] = Edit(tab, None, None, {})
        self.put(key, cells)
        return key

    def put(self, key: str, cells: Cells, was: Cells | None = None) -> None:
        """`was` is what the author saw in those cells."""
        row = self._open_row(key)
        now = row.after or {}
        if any(now.get(name, "") != as_text(text) for name, text in (was or {}).items()):
            raise Refusal("This cell was changed elsewhere meanwhile, so your edit was not taken. Make it again.")
        for name, text in cells.items():
            if name not in columns(row.tab):
                raise Refusal(f"The tab {row.tab} has no column {name}.")
            if len(text) > MOST_CHARACTERS or "\0" in text:
                raise Refusal(f"A cell holds text of at most {MOST_CHARACTERS:,} characters. Move long SQL to a model.")
        merged = now | {name: as_text(text) for name, text in cells.items()}
        self.rows[key] = replace(row, after={name: text for name, text in merged.items() if text})

    def remove(self, key: str) -> None:
        self.rows[key] = replace(self._open_row(key), after=None)

    def revert(self, key: str) -> None:
        if key in self.rows:
            self.rows[key] = replace(self.rows[key], after=self.rows[key].before)

    def undo(self) -> bool:
        return self._move(self._done, self._undone)

    def redo(self) -> bool:
        return self._move(self._undone, self._done)

    def theirs(self, conflict: Edit) -> str | None:
        """The row that is now what the conflict's row was, if there is one."""
        keys = [key for key, row in self.rows.items() if row.tab == conflict.tab and row.before and row.after]
        rows = {number: self.rows[key].before or {} for number, key in enumerate(keys, 1)}
        [number] = find_rows(rows, [replace(conflict, number=None, after=conflict.before)])
        return keys[number - 1] if number else None

    def contested(self, conflict: Edit) -> list[str]:
        """The columns that both have changed."""
        theirs, before = self.cells(self.theirs(conflict) or ""), conflict.before or {}
        return [name for name in conflict.columns if not theirs or theirs.get(name) != before.get(name)]

    def settle(self, conflict: Edit, keep_mine: bool) -> None:
        if conflict not in self.conflicts:
            return
        key = self.theirs(conflict)
        with self.step():
            if conflict.after and key:
                lost = [] if keep_mine else self.contested(conflict)
                self.put(key, {name: conflict.after.get(name, "") for name in conflict.columns if name not in lost})
            elif keep_mine and conflict.after:
                self.add(conflict.tab, conflict.after)
            elif keep_mine and key:
                self.remove(key)
        self.conflicts.remove(conflict)
        self._keep()

    def mark_saved(self, saved: Rows) -> None:
        """What was typed while they were being saved stays unsaved."""
        for key, item in saved.items():
            now = self.rows.get(key, item)
            self.rows[key] = replace(now, before=item.after)
        self._seen = None
        self.follow_disk()

    def follow_disk(self) -> bool:
        """Takes up what has changed in the sheet's files, if anything has."""
        signature = _signature(self.location)
        if signature == self._seen:
            return False
        self._seen = signature
        try:
            book, self.problem = read(self.location), ""
        except (Refusal, OSError) as refusal:
            self.problem = str(refusal)
            self.version += 1
            return True
        self.book, old, self.conflicts = book, self.rows | {new_id(): item for item in self.conflicts}, []
        self.rows = {}
        for tab in TABS:
            self._merge(tab, {key: row for key, row in old.items() if row.tab == tab})
        self._done, self._undone = [], []  # they would bring back the rows as they were before
        self._keep()
        return True

    def _merge(self, tab: str, old: Rows) -> None:
        disk = text_rows(tab, self.book.grid(tab))
        # An edited row has the first claim on one of two equal rows.
        keys = sorted(old, key=lambda key: not old[key].columns)
        key_at = dict(zip(find_rows(disk, [old[key] for key in keys]), keys, strict=True))
        key_at.pop(None, None)
        placed = set(key_at.values())
        unplaced = {key: row for key, row in old.items() if key not in placed and row.columns}
        for number, cells in disk.items():
            if number in key_at:
                self.rows[key_at[number]] = _rebased(old[key_at[number]], number, cells)
            else:
                made_there_too = next((key for key, row in unplaced.items() if row.after == cells), None)
                unplaced.pop(made_there_too or "", None)
                self.rows[made_there_too or new_id()] = Edit(tab, number, cells, cells)
        for key, row in unplaced.items():
            if row.before is None:
                self.rows[key] = row
            elif row.after or self.theirs(row):
                self.conflicts.append(row)

    def _open_row(self, key: str) -> Edit:
        if key not in self.rows or self.rows[key].after is None:
            raise Refusal("This row was changed or removed elsewhere meanwhile, so your edit was not taken.")
        if reason := self.why_locked(self.rows[key].tab):
            raise Refusal(reason)
        return self.rows[key]

    def _move(self, source: list[Rows], other: list[Rows]) -> bool:
        if not source:
            return False
        other.append(self.rows)
        self.rows, self._last_step = source.pop(), None
        self._keep()
        return True

    def _keep(self) -> None:
        self.version += 1
        edits = [asdict(item) for item in [*self.changed.values(), *self.conflicts]]
        if edits:
            write_all({self.store: json.dumps(edits).encode()})
        else:
            self.store.unlink(missing_ok=True)


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def _rebased(row: Edit, number: int, disk: Cells) -> Edit:
    if row.after is None:
        return Edit(row.tab, number, disk, None)
    merged = disk | {name: row.after.get(name, "") for name in row.columns}
    return Edit(row.tab, number, disk, {name: text for name, text in merged.items() if text})


def _stored(store: Path) -> list[Edit]:
    try:
        return [Edit(**item) for item in json.loads(store.read_bytes())] if store.exists() else []
    except (ValueError, TypeError):
        raise Refusal(f"{store} holds unsaved edits, but is damaged. Mend it or remove it.") from None


def _signature(location: str) -> object:
    """Changes with the sheet's files. A Google sheet is read once."""
    if "://" in location:
        return location
    path = Path(location)
    try:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return [(file, file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.exists()]
    except OSError as error:
        return str(error)
