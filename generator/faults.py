"""Errors that say where, what, and what to do."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

MOST_CHOICES = 12


class Refusal(Exception):
    """Something that the user must mend. Nothing has been written."""


class Address(str):
    """A place in the sheet as it is printed, such as `attributes!C14`, which keeps its parts."""

    tab: str
    row: int
    column: str | None

    def __new__(cls, text: str, tab: str, row: int, column: str | None = None) -> Self:
        address = super().__new__(cls, text)
        address.tab, address.row, address.column = tab, row, column
        return address


@dataclass(frozen=True)
class Fault:
    """`tab`, `row` and `column` are given as far as the place is in the sheet. It may also be a file."""

    place: str
    message: str
    tab: str | None = None
    row: int | None = None
    column: str | None = None

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class Faults:
    """Collects a sheet's faults, the first for each place, so that all are reported at once."""

    def __init__(self) -> None:
        self._by_place: dict[str, Fault] = {}
        self.notes: list[str] = []  # the tabs and columns that were taken for the team's own notes

    @property
    def found(self) -> list[Fault]:
        return list(self._by_place.values())

    def add(self, place: str, message: str) -> None:
        parts = (place.tab, place.row, place.column) if isinstance(place, Address) else (None, None, None)
        self._by_place.setdefault(place, Fault(str(place), message, *parts))

    def raise_if_any(self) -> None:
        if self._by_place:
            count = "1 fault" if len(self._by_place) == 1 else f"{len(self._by_place)} faults"
            raise Refusal("\n".join([*map(str, self.found), f"{count}. Nothing was written."]))


def choices(known: Iterable[str], near: str = "") -> str:
    """Lists the first few, those most like `near` before the others."""
    names = sorted(known)
    names = list(dict.fromkeys([*get_close_matches(near, names, n=3), *names]))
    if not names:
        return "There are none yet."
    more = f" and {len(names) - MOST_CHOICES} more" if len(names) > MOST_CHOICES else ""
    return f"Choose from: {', '.join(names[:MOST_CHOICES])}{more}."


def unknown(what: str, value: str, known: Iterable[str]) -> str:
    names = list(known)
    close = get_close_matches(value, names, n=1, cutoff=0.7)
    advice = f'Did you mean "{close[0]}"?' if close else choices(names)
    return f'{what} "{value}" is unknown. {advice}'
