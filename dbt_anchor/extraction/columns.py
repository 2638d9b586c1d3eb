"""Values travel as text, which loses nothing. A column's type comes from its source's declaration and from the cells
that read it, so that no value changes what another row means."""

import datetime as dt
import json
import uuid
from bisect import bisect_left
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dbt_anchor.extraction.cells import Cell
from dbt_anchor.extraction.dialects.base import Conversion, Values
from dbt_anchor.extraction.texts import bytes_of
from generator.sheet.types import MOST_DIGITS

PATTERNS = {
    "bigint": r"-?(0|[1-9]\d*)",
    "numeric": r"-?(0|[1-9]\d*)(\.\d+)?",
    "float": r"(?i:-?(\d+|\d+\.\d+|[\d.]+e[-+]?\d+|inf|infinity|nan))",
    "boolean": "true|false|0|1",
    "uuid": r"[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}",
}
ARROW_TYPES = {
    "bigint": pa.int64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}
TIMES = ("date", "timestamp", "timestamptz")
KEY_TYPES = {"integer": "bigint", "bigint": "bigint", "date": "timestamp"}
# What to look for first, as that is quick, and then the pattern that decides.
NUL = {"text": (b"\0", r"\x00"), "json": (rb"\u0000", r"(^|[^\\])(\\\\)*\\u0000")}
BINARY = (bytes, bytearray, memoryview)
# In order: a bool is an int, and a datetime a date.
PYTHON_TYPES: list[tuple[type | tuple[type, ...], str]] = [
    (bool, "boolean"), (int, "bigint"), (float, "float"), (Decimal, "numeric"), (dt.datetime, "timestamp"),
    (dt.date, "date"), (uuid.UUID, "uuid"), ((dict, list), "json"), (BINARY, "bytes"), (object, "text"),
]  # fmt: skip


class Misfit(Exception):
    """A value that can't be copied, at this place in its batch."""

    def __init__(self, column: str, index: int, problem: str) -> None:
        self.column, self.index, self.problem = column, index, problem


class Column:
    def __init__(self, name: str, conversion: Conversion, cells: Sequence[Cell] = (), holds_nul: bool = True) -> None:
        self.name, self.conversion, self.holds_nul = name, conversion, holds_nul
        self.is_key = any(cell.role in ("key", "tie") and cell.sql.only_column for cell in cells)
        self.family = _family(conversion, cells)  # failing that, the first value gives it
        self._is_declared = self.family is not None
        self._is_settled = self._is_declared and not (conversion.is_loose and conversion.type in TIMES)

    @property
    def type(self) -> str | None:
        """One of the sheet's types, or bytes. None if neither the source nor a value has told."""
        return f"numeric({MOST_DIGITS},{self.conversion.scale})" if self.family == "numeric" else self.family

    def take(self, values: Values) -> pa.Array:
        """One batch of values, as text."""
        try:
            return self._checked(values)
        except ValueError:
            index = bisect_left(range(len(values)), True, key=lambda last: bool(self._problem(values[: last + 1])))
            raise Misfit(self.name, index, self._problem(values[: index + 1])) from None

    def _problem(self, values: Values) -> str:
        try:
            self._checked(values)
        except ValueError as error:
            return str(error)
        return ""

    def _checked(self, values: Values) -> pa.Array:
        try:
            texts = values.cast(pa.string()) if isinstance(values, pa.Array) else self._as_texts(values)
        except (UnicodeEncodeError, pa.ArrowInvalid):
            raise ValueError("is not UTF-8 text") from None
        if texts.null_count == len(texts):
            return texts
        if self.is_key and self.conversion.type == "numeric" and self.family != "numeric":  # 42.0 is the key 42
            texts = pc.replace_substring_regex(texts, r"^(-?\d+)(?:\.0*|(\.\d*[1-9])0+)$", r"\1\2")
        if not self._fits(texts):
            raise ValueError(f"does not fit the type {self.type}")
        if not self.holds_nul and self.family in NUL and _any_has(texts, *NUL[self.family]):
            raise ValueError("has the character NUL, which PostgreSQL can't store")
        return texts

    def _as_texts(self, values: Sequence[Any]) -> pa.Array:
        kinds = set(map(type, values)) - {type(None)}
        if not kinds:
            return pa.nulls(len(values), pa.string())
        if not self._is_settled:
            self._settle(next(value for value in values if value is not None))
        assert self.family
        if not self._is_declared and any(_sort(family_of_value(kind)) != _sort(self.family) for kind in kinds):
            raise ValueError(f"is not {self.family}, as those before it are, and the source declares no type")
        if self.conversion.is_single:
            return pa.array(values, pa.float32()).cast(pa.string())
        if kinds == {str}:
            return pa.array(values, pa.string())
        is_plain = kinds == {int} or (kinds == {float} and self.family == "float")
        spell: Callable[[Any], str] = str if is_plain else _as_hex if self.family == "bytes" else as_text
        return pa.array([None if value is None else spell(value) for value in values], pa.string())

    def _settle(self, first: Any) -> None:
        """SQLite's times are text, which alone says whether they have a zone. All must be spelled as the first is."""
        self._is_settled = True
        if not self.family:
            has_zone = isinstance(first, dt.datetime) and first.tzinfo
            self.family = "timestamptz" if has_zone else family_of_value(type(first))
        elif self.family in TIMES:
            text = pa.array([ascii(first).strip("'")])
            self.family = next((kind for kind in TIMES[TIMES.index(self.family) :] if fits(text, kind)), self.family)

    def _fits(self, texts: pa.Array) -> bool:
        if self.family != "numeric":
            return fits(texts, str(self.family))
        scale = self.conversion.scale
        fraction = r"\d*" if self.conversion.is_rounded else rf"\d{{0,{scale}}}0*"
        return _all_match(texts, rf"-?(0|\d{{1,{max(MOST_DIGITS - scale, 1)}}})(\.{fraction})?")


def _family(conversion: Conversion, cells: Sequence[Cell]) -> str | None:
    """A build converts a cell that is just the column, row by row, so text serves it whatever the values are.
    Any other cell compares or computes with the column, and needs the source's own type."""
    declared = conversion.type
    readers = [cell for cell in cells if cell.role != "columns"]
    if not readers or not all(cell.type and cell.sql.only_column for cell in readers):
        return declared
    if keys := [cell.type for cell in readers if cell.role != "value"]:
        is_open = conversion.is_loose and declared in (None, "bigint", "numeric")
        return KEY_TYPES.get(keys[0], "text") if is_open else declared
    wanted = {cell.type.partition("(")[0] for cell in readers}
    if conversion.is_loose:
        return "boolean" if wanted == {"boolean"} else "text"
    # Such a column may yet hold a NaN, or a day of 0.
    return "text" if declared in ("numeric", "date", "timestamp") and wanted == {"text"} else declared


def family_of_value(kind: type) -> str:
    return next(name for kinds, name in PYTHON_TYPES if issubclass(kind, kinds))


def _sort(family: str) -> str:
    return family if family in ("text", "bytes") else "other"


def _as_hex(value: bytes) -> str:
    return value.hex()


def as_text(value: Any) -> str:
    """A whole float and bytes are spelled as a build spells them."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return format(Decimal(str(value)).normalize(), "f") if 1e-20 < abs(value) < 1e37 or not value else str(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, BINARY):
        return f"\\x{value.hex()}"
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=as_text)
    return str(value)


def fits(texts: pa.Array, kind: str) -> bool:
    if kind in PATTERNS and not _all_match(texts, PATTERNS[kind]):
        return False
    if kind in TIMES:
        texts = texts.filter(pc.invert(pc.is_in(texts, pa.array(["infinity", "-infinity"]))))
        if pc.any(pc.starts_with(texts, "0000")).as_py():  # Arrow has a year 0, and warehouses don't
            return False
    try:
        texts.cast(ARROW_TYPES.get(kind, pa.string()))
    except pa.ArrowInvalid:
        return False
    return True


def _all_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(texts, f"^({pattern})$")).as_py())


def _any_has(texts: pa.Array, sign: bytes, pattern: str) -> bool:
    return sign in bytes_of(texts) and bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())
