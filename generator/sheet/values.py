"""How each kind of cell is read, however a person typed it or a spreadsheet stored it."""

import calendar
import datetime as dt
import re
import zoneinfo
from collections.abc import Callable
from functools import cache
from typing import Annotated

from croniter import croniter
from pydantic import PlainValidator

from generator.faults import unknown
from generator.sheet.cells import Cell, as_text
from generator.sheet.sql import Sql, split_list, split_order
from generator.sheet.types import parse_key_type, parse_type

YES = {"yes", "y", "true", "t", "1", "x", "да", "д", "истина", "х", "+", "✓", "✔"}
NO = {"no", "n", "false", "f", "0", "нет", "н", "ложь", "-"}
WEEK_DAYS = [
    ("monday", "понедельник", "пн"),
    ("tuesday", "вторник", "вт"),
    ("wednesday", "среда", "ср"),
    ("thursday", "четверг", "чт"),
    ("friday", "пятница", "пт"),
    ("saturday", "суббота", "сб"),
    ("sunday", "воскресенье", "вс"),
]
UNITS = {
    "seconds": "s sec secs second", "minutes": "min mins minute", "hours": "h hr hrs hour", "days": "d day",
    "weeks": "w wk wks week",
}  # fmt: skip
LONGEST_DAYS = 36_500
LAST_DAY = 31  # a day past a month's end means its last


def name(cell: Cell) -> str:
    text = as_text(cell).lower()
    if not re.fullmatch(r"[a-z][a-z0-9_]*", text):
        raise ValueError(
            f'"{as_text(cell)}" can\'t be a name. Use Latin letters, digits and _, starting with a letter.'
        )
    return text


def flag(cell: Cell) -> bool:
    text = as_text(cell).lower()
    if text not in YES | NO:
        raise ValueError(f'"{as_text(cell)}" is neither yes nor no. Write one of those.')
    return text in YES


def one_of(what: str, *known: str) -> Callable[[Cell], str]:
    def parse(cell: Cell) -> str:
        text = re.sub(r"[\s_\u2010-\u2015-]+", "-", as_text(cell).lower())
        by_spelling = {word.replace("_", "-"): word for word in known}
        if text not in by_spelling:
            raise ValueError(unknown(what, as_text(cell), known))
        return by_spelling[text]

    return parse


def number(cell: Cell) -> int | float:
    text = as_text(cell)
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and isinstance(cell, str):
        raise ValueError(f'"{text}" could be thousands or a fraction. Write it with no separator.')
    if not re.fullmatch(r"\d+([.,]\d+)?", text):
        raise ValueError(f'"{text}" is not a number of 0 or more. Write digits only.')
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def whole_number(cell: Cell) -> int:
    value = number(cell)
    if not isinstance(value, int) or value >= 2**31:
        raise ValueError(f'"{as_text(cell)}" is not a whole number below 2147483648.')
    return value


def duration(cell: Cell) -> dt.timedelta:
    found = re.fullmatch(r"([\d.,]+)\s*([a-z]+)", as_text(cell).lower())
    units = [unit for unit, others in UNITS.items() if found and found[2] in (unit, *others.split())]
    if not found or not units:
        raise ValueError(f'"{as_text(cell)}" is not a length of time. Write a number and one of: {", ".join(UNITS)}.')
    one, amount = dt.timedelta(**{units[0]: 1}), number(found[1])
    if amount > dt.timedelta(days=LONGEST_DAYS) / one:
        raise ValueError(f'"{as_text(cell)}" is more than {LONGEST_DAYS:,} days, which is the limit.')
    return one * amount


def lookback(cell: Cell) -> dt.timedelta | float:
    return duration(cell) if re.search(r"[^\W\d]", as_text(cell)) else number(cell)


def share(cell: Cell) -> float:
    """A spreadsheet stores 10% as 0.1, and a person may type it as 10."""
    text = as_text(cell)
    amount = number(text.rstrip("% ") if isinstance(cell, str) else cell)
    if text == "1" and isinstance(cell, str):
        raise ValueError('"1" could be 1% or 100%. Write it with the sign.')
    if amount > 100:
        raise ValueError(f'"{text}" is more than 100%.')
    return amount / 100 if text.endswith("%") or amount > 1 else amount


def day(cell: Cell) -> dt.date:
    text = re.sub(r"[ T]0?0:00(:00)?$", "", as_text(cell))
    found = re.fullmatch(r"(\d{1,4})([-./])(\d{1,2})\2(\d{1,4})", text)
    candidates = set()
    if found:
        first, second, third = int(found[1]), int(found[3]), int(found[4])
        if len(found[1]) == 4:
            candidates.add((first, second, third))
        elif len(found[4]) == 4:
            # Dots always put the day first. Slashes and dashes are used both ways.
            candidates |= {(third, second, first)} | (set() if found[2] == "." else {(third, first, second)})
    dates = [dt.date(y, m, d) for y, m, d in candidates if y and 0 < m <= 12 and 0 < d <= calendar.monthrange(y, m)[1]]
    if len(dates) != 1:
        problem = "could have the day or the month first" if dates else "is not a date"
        raise ValueError(f'"{as_text(cell)}" {problem}. Write it as YYYY-MM-DD.')
    return dates[0]


def items(cell: Cell) -> tuple[str, ...]:
    """A list, as `a, b` or `['a', 'b']`. An item in quotes is taken as it is, though it be empty."""
    text = as_text(cell)
    inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    found = re.findall(r"""\s*(?:('[^']*'|"[^"]*")|([^,;\n]+))\s*(?:[,;\n]|$)""", inside)
    return tuple(dict.fromkeys(quoted[1:-1] or bare.strip() for quoted, bare in found if quoted or bare.strip()))


def days(most: int, named: Callable[[str], int | None]) -> Callable[[Cell], tuple[int, ...]]:
    def one(text: str) -> int:
        value = int(text) if text.isdecimal() else named(text)
        if value is None or not 1 <= value <= most:
            advice = "or a day's name" if most == len(WEEK_DAYS) else "or last"
            raise ValueError(f'"{text}" is not a day. Write 1 to {most}, {advice}, with commas between days.')
        return value

    def parse(cell: Cell) -> tuple[int, ...]:
        text = re.sub(r"^(\d+)\.0$", r"\1", as_text(cell).lower())
        if re.fullmatch(r"\d+\.\d+|\d+([-./])\d+\1\d+.*|\d+[-. ][^\W\d]{3}", text):
            raise ValueError(
                f'the spreadsheet has turned this list into a number or a date, "{text}". '
                "Format the cell as text, and type the list again."
            )
        chosen: set[int] = set()
        for item in re.split(r"[\s,;]+", re.sub(r"\s*[-\u2013\u2014]\s*", "-", ",".join(items(text)))):
            start, _, end = item.partition("-")
            first, last = one(start), one(end or start)
            if last < first and most != len(WEEK_DAYS):
                raise ValueError(f'"{item}" runs backwards, or is a date. Put the earlier day first.')
            chosen.update((first + step - 1) % most + 1 for step in range((last - first) % most + 1))
        return tuple(sorted(chosen))

    return parse


def week_day(text: str) -> int | None:
    for position, (english, russian, short) in enumerate(WEEK_DAYS, 1):
        if text == short or (len(text) >= 2 and (english.startswith(text) or russian.startswith(text))):
            return position
    return None


def cron(cell: Cell) -> str:
    text = " ".join(as_text(cell).lower().split())
    presets = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
    text = (presets | {"@yearly": "0 0 1 1 *"}).get(text, text)
    try:
        if (
            len(text.split()) == 5
            and not re.search(r"\b[rh]\b", text)
            and croniter(text, dt.datetime(2000, 1, 1)).get_next()
        ):
            return text
    except ValueError:
        pass
    raise ValueError(f'cron "{text}" is faulty or never fires. Write minute, hour, day, month and weekday: 30 4 * * *.')


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in zoneinfo.available_timezones() - {"localtime", "Factory"}}


def zone(cell: Cell) -> str:
    text = as_text(cell)
    if text.lower() not in _zones():
        raise ValueError(unknown("timezone", text, _zones().values()))
    return _zones()[text.lower()]


def dag_id(cell: Cell) -> str:
    text = as_text(cell)
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}", text):
        raise ValueError(f"\"{text}\" can't be a DAG's id. Use up to 200 Latin letters, digits, _, . and -.")
    return text


def sql_items(cell: Cell) -> list[str]:
    return list(split_list(as_text(cell)))


Text = Annotated[str, PlainValidator(as_text)]
Lower = Annotated[str, PlainValidator(lambda cell: as_text(cell).lower())]
Name = Annotated[str, PlainValidator(name)]
Names = Annotated[tuple[str, ...], PlainValidator(lambda cell: tuple(map(name, items(cell))))]
Items = Annotated[tuple[str, ...], PlainValidator(items)]
Flag = Annotated[bool | None, PlainValidator(flag)]
Lowers = Annotated[tuple[str, ...], PlainValidator(lambda cell: items(as_text(cell).lower()))]
Share = Annotated[float | None, PlainValidator(share)]
Duration = Annotated[dt.timedelta | None, PlainValidator(duration)]
Lookback = Annotated[dt.timedelta | float | None, PlainValidator(lookback)]
WholeNumber = Annotated[int | None, PlainValidator(whole_number)]
Day = Annotated[dt.date | None, PlainValidator(day)]
WeekDays = Annotated[tuple[int, ...], PlainValidator(days(len(WEEK_DAYS), week_day))]
MonthDays = Annotated[tuple[int, ...], PlainValidator(days(LAST_DAY, {"last": LAST_DAY}.get))]
Cron = Annotated[str, PlainValidator(cron)]
Zone = Annotated[str, PlainValidator(zone)]
DagId = Annotated[str, PlainValidator(dag_id)]
DagIds = Annotated[tuple[str, ...], PlainValidator(lambda cell: tuple(map(dag_id, items(cell))))]
Type = Annotated[str, PlainValidator(lambda cell: parse_type(as_text(cell)))]
KeyTypes = Annotated[tuple[str, ...], PlainValidator(lambda cell: tuple(map(parse_key_type, sql_items(cell))))]
Query = Annotated[Sql, PlainValidator(lambda cell: Sql.parse(as_text(cell)))]
Expression = Annotated[Sql | None, PlainValidator(lambda cell: Sql.parse(as_text(cell)))]
Expressions = Annotated[tuple[Sql, ...], PlainValidator(lambda cell: tuple(map(Sql.parse, sql_items(cell))))]
Orders = Annotated[tuple[tuple[Sql, str], ...], PlainValidator(lambda cell: tuple(map(split_order, sql_items(cell))))]
