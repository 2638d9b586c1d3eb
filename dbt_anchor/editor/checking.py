"""The generator's view of a draft: its model, and its faults by the draft's rows."""

from dataclasses import dataclass, field, replace

from dbt_anchor.editor.draft import Rows
from generator.api import Book, Fault, Project, Refusal, edit, validate
from generator.faults import Faults
from generator.model.entities import Anchor, Feed
from generator.model.warehouse import Warehouse, build_warehouse
from generator.sheet.rows import parse_sheet, records_of, text_rows
from generator.sheet.schema import TABS, Row

RowFault = tuple[Fault, str | None]  # with the id of its row, if it is in one


@dataclass(frozen=True)
class Checked:
    book: Book  # as it would be saved
    warehouse: Warehouse | None = None
    numbers: dict[str, int] = field(default_factory=dict)  # each row's, once saved
    keys: dict[tuple[str | None, int | None], str] = field(default_factory=dict)  # the reverse
    faults: list[RowFault] = field(default_factory=list)

    @property
    def anchors(self) -> list[Anchor]:
        return self.warehouse.anchors if self.warehouse else []

    @property
    def feeds(self) -> list[Feed]:
        return self.warehouse.feeds if self.warehouse else []

    def anchor(self, name: str) -> Anchor | None:
        return next((anchor for anchor in self.anchors if anchor.name == name.lower()), None)

    def feed(self, name: str) -> Feed | None:
        return next((feed for feed in self.feeds if name.lower() in (feed.name, feed.full_name)), None)

    def key_of(self, row: Row) -> str:
        return self.keys.get((row.at.tab, row.at.number), "")

    def faults_by_row(self) -> dict[str | None, dict[str, str]]:
        """Messages by column, or by "" for the row as a whole."""
        found: dict[str | None, dict[str, str]] = {}
        for fault, key in self.faults:
            found.setdefault(key, {})[fault.column or ""] = fault.message
        return found

    def with_faults(self, faults: list[Fault]) -> "Checked":
        return replace(self, faults=[(fault, self.keys.get((fault.tab, fault.row))) for fault in faults])


def check_model(book: Book, rows: Rows, project: Project) -> Checked:
    """Quick enough for each edit, as it renders nothing. So a few faults are left to `check_files`."""
    faults, warehouse, numbers = Faults(), None, dict[str, int]()
    try:
        edits = [replace(row, after=row.after or None) for row in rows.values() if row.columns]
        book = edit(book, edits) if edits else book
        for tab in TABS:
            filled = [key for key, row in rows.items() if row.tab == tab and row.after]
            numbers |= zip(filled, text_rows(tab, book.grid(tab)), strict=False)
        warehouse = build_warehouse(parse_sheet(records_of(book, faults), faults), project, faults)
    except Exception as error:  # whatever it is, the pages must open, so that the edit can be taken back
        faults.add("", _worded(error))
    keys: dict[tuple[str | None, int | None], str] = {(rows[key].tab, numbers[key]): key for key in numbers}
    return Checked(book, warehouse, numbers, keys).with_faults(faults.found)


def check_files(checked: Checked, project: Project) -> Checked:
    try:
        return checked.with_faults(validate(checked.book, project)) if checked.warehouse else checked
    except Exception as error:
        return checked.with_faults([Fault("", _worded(error))])


def _worded(error: Exception) -> str:
    return str(error) if isinstance(error, Refusal) else f"The generator fails on this sheet: {error!r}"
