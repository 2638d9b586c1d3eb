"""A CSV file's text, changed cell by cell. The csv module would write every row anew, in its own style."""

import csv
import io
import re

from generator.sheet.cells import as_text

BOM = "\ufeff"


class CsvText:
    """Rows and columns are counted from 0. Removing a row moves no other."""

    def __init__(self, text: str, delimiter: str) -> None:
        self._mark = BOM if text.startswith(BOM) else ""
        self._delimiter = delimiter
        self._cell = re.compile(rf' *"(?:[^"]|"")*"|[^{re.escape(delimiter)}]*')
        lines = io.StringIO(text.removeprefix(BOM), newline="").readlines()
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        ends = [reader.line_num for _ in reader]
        self._rows = ["".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        self._ending = (_ending(self._rows[0]) if self._rows else "") or "\n"

    def __str__(self) -> str:
        return self._mark + "".join(self._rows)

    def set(self, row: int, texts: dict[int, str]) -> None:
        ending = _ending(self._rows[row])
        cells = self._split(self._rows[row].removesuffix(ending))
        cells += [""] * (max(texts, default=0) + 1 - len(cells))
        for column, text in texts.items():
            cells[column] = self._written(inert(text), like=cells[column])
        self._rows[row] = self._delimiter.join(cells) + ending

    def append(self, width: int = 1) -> int:
        last = next((row for row in reversed(range(len(self._rows))) if self._rows[row]), None)
        if last is not None and not _ending(self._rows[last]):
            self._rows[last] += self._ending
        self._rows.append(self._delimiter * (width - 1) + self._ending)
        return len(self._rows) - 1

    def remove(self, row: int) -> None:
        self._rows[row] = ""

    def _split(self, line: str) -> list[str]:
        cells, start = [], 0
        while start <= len(line) and (cell := self._cell.match(line, start)):
            cells.append(cell[0])
            start = cell.end() + 1
        return cells

    def _written(self, text: str, like: str) -> str:
        indent = like[: len(like) - len(like.lstrip(" "))]
        if like.lstrip(" ").startswith('"') or set(text) & {self._delimiter, '"', "\n", "\r"}:
            return indent + '"' + text.replace('"', '""') + '"'
        return indent + text


def inert(text: str) -> str:
    """A spreadsheet would run a CSV cell that starts like a formula. Reading drops this space of no width."""
    return "\u200b" + text if re.match(r"[-=+@]", as_text(text)) else text


def _ending(row: str) -> str:
    return row[len(row.rstrip("\r\n")) :]
