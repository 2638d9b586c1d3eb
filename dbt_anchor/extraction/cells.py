"""Which of a source's columns a feed's cells name."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from generator.faults import Refusal
from generator.model.entities import Feed
from generator.sheet.sql import JINJA, Sql

# As in the macro `columns_named`: comments, strings, types and functions name no column.
WORDS = re.compile(
    r"""--[^\n]*|/\*.*?\*/|'[^']*'|(?:\bas\s+|::\s*)\w+|\w+\(|"((?:[^"]|"")*)"|`([^`]*)`|([\w$]+)""",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Cell:
    place: str
    role: str  # key, tie, value, or the column of sources
    sql: Sql
    type: str = ""  # the sheet's, to which a build converts it
    anchor: str = ""  # whose attribute it gives

    @cached_property
    def words(self) -> set[str]:
        """What may be a column's name, beside those in brackets. Jinja is not run, so any word in it may be."""
        text = "".join(piece.text if piece.kind == "text" else " " for piece in self.sql.pieces)
        jinja = " ".join(re.findall(JINJA, text, re.DOTALL))
        in_jinja = re.findall(r"[\w$]+", jinja) + [name for _, name in re.findall(r"""(['"])(.*?)\1""", jinja)]
        in_sql = map("".join, WORDS.findall(re.sub(JINJA, " ", text, flags=re.DOTALL)))
        return {word.lower().replace('""', '"') for word in [*in_jinja, *in_sql] if word}


def cells_of(feed: Feed) -> Iterator[Cell]:
    row = feed.row
    for part, kind in zip(row.key, feed.key_types or [""] * len(row.key), strict=False):
        yield Cell(row.at.cell("key"), "key", part, kind)
    for role in ("valid_from", "valid_to", "deleted", "filter", "increment"):
        if sql := getattr(row, role):
            yield Cell(row.at.cell(role), role, sql)
    for sql, _ in row.choose:
        yield Cell(row.at.cell("choose"), "choose", sql)
    for attribute in feed.attributes:
        place = attribute.row.at.cell("value" if attribute.row.value else "name")
        yield Cell(place, "value", attribute.value, attribute.row.type, attribute.anchor.name)
    for tie in feed.ties:
        for part, kind in zip(tie.row.value, tie.second.row.key_type, strict=False):
            yield Cell(tie.row.at.cell("value"), "tie", part, kind)
    for name in row.columns:
        if name != "*":
            yield Cell(row.at.cell("columns"), "columns", Sql.column(name))


def named_columns(cells: Iterable[Cell], columns: Iterable[str]) -> dict[str, list[Cell]]:
    """Those that a cell names, each with its cells. A name's case counts only if two columns differ by it alone."""
    spellings: dict[str, list[str]] = {}
    for column in columns:
        spellings.setdefault(column.lower(), []).append(column)
    named: dict[str, list[Cell]] = {}
    for cell in cells:
        found = [column for word in sorted(cell.words) for column in spellings.get(word, [])]
        for name in cell.sql.columns:
            alike = spellings.get(name.lower(), [])
            found += [name] if name in alike else alike
        for column in dict.fromkeys(found):
            named.setdefault(column, []).append(cell)
    return named


def lost_columns(cells: list[Cell], columns: list[str], before: list[str]) -> dict[str, list[Cell]]:
    """The columns that cells name and the source lacks. A bare word counts only if it was a column `before`."""
    present = {name.lower() for name in [*columns, "_copied_since"]}
    # A subquery's names may be another table's.
    certain = [name for cell in cells if "select" not in cell.words for name in cell.sql.columns]
    absent = {name.lower(): name for name in [*certain, *before] if name.lower() not in present}
    return named_columns(cells, absent.values())


def lost_lines(lost: dict[str, list[Cell]]) -> list[str]:
    return [f"{name}, named in {' and '.join(dict.fromkeys(c.place for c in cells))}" for name, cells in lost.items()]


def refuse_lost(lost: dict[str, list[Cell]]) -> None:
    if lost:
        lines = "".join(f"\n  {line}" for line in lost_lines(lost))
        raise Refusal(
            f"The source lacks these columns:{lines}\n"
            "Name others in those cells. To retire an attribute or a tie and keep its history, make its value null."
        )


def new_columns_line(feed: Feed, names: list[str]) -> str:
    advice = (
        ""
        if feed.ref or feed.row.query
        else f" `dbt-anchor add {feed.row.source} {shlex.quote(feed.row.table)}` drafts them."
    )
    return f"new columns, whose history is not recorded: {', '.join(names)}.{advice}"
