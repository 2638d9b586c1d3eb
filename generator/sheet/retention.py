"""The cell `keep_for`: a length of time by the calendar."""

import re
from dataclasses import dataclass

from generator.sheet.cells import Cell, as_text

UNITS = {"day": (0, 1), "week": (0, 7), "month": (1, 0), "year": (12, 0)}  # in months and days
LONGEST_YEARS = 200


@dataclass(frozen=True)
class Retention:
    months: int
    days: int
    text: str

    def __str__(self) -> str:
        return self.text


def retention(cell: Cell) -> Retention:
    found = re.fullmatch(rf"(\d{{1,6}})\s*({'|'.join(UNITS)})s?", as_text(cell).lower())
    if not found:
        raise ValueError(
            f'"{as_text(cell)}" is not a length of time. Write a whole number of days, weeks, months or years, '
            "as in 3 years."
        )
    amount, unit = int(found[1]), found[2]
    months, days = (amount * part for part in UNITS[unit])
    if months / 12 + days / 365 > LONGEST_YEARS:
        raise ValueError(f'"{as_text(cell)}" is more than {LONGEST_YEARS} years. To keep it for good, clear this.')
    return Retention(months, days, f"{amount} {unit}{'s' * (amount != 1)}")
