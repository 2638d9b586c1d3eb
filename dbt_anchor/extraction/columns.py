"""Values travel as text, which loses nothing. A column lands as the first type that holds all of them exactly."""

import datetime as dt
import json
import uuid
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dbt_anchor.drafting.catalogue import numeric_for
from dbt_anchor.extraction.dialects import Conversion
from generator.faults import Refusal
from generator.sheet.types import MOST_DIGITS

# SQLite keeps any value in any column, and elsewhere a bigint may be unsigned or a date have a day of 0.
WIDER = {
    "bigint": ["numeric"],
    "boolean": ["bigint"],
    "date": ["timestamp", "timestamptz"],
    "timestamp": ["timestamptz"],
}
PATTERNS = {
    "bigint": r"-?(0|[1-9]\d*)",
    "numeric": r"-?(0|[1-9]\d*)(\.\d+)?",
    "float": r"(?i:-?(\d{1,15}|\d+\.\d+|[\d.]+e[-+]?\d+|inf|infinity|nan))",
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
BINARY = (bytes, bytearray, memoryview)
# In order: a bool is an int, and a datetime a date.
PYTHON_TYPES: list[tuple[type | tuple[type, ...], str]] = [
    (bool, "boolean"), (int, "bigint"), (float, "float"), (Decimal, "numeric"), (dt.datetime, "timestamp"),
    (dt.date, "date"), (uuid.UUID, "uuid"), ((dict, list), "json"), (BINARY, "bytes"), (object, "text"),
]  # fmt: skip


class Column:
    def __init__(self, name: str, conversion: Conversion) -> None:
        self.name, self.conversion = name, conversion
        self.declared = conversion.type  # failing that, the first value gives it
        self.whole = self.scale = 0
        self._misfits: set[str] = set()

    @property
    def type(self) -> str | None:
        """One of the sheet's types, or bytes. None if neither the source nor a value has told."""
        if not self.declared:
            return None
        if not self.is_number:
            return next(iter(self._candidates()), "text")
        if self.conversion.scale is not None and self.scale <= self.conversion.scale <= MOST_DIGITS - self.whole:
            return f"numeric({MOST_DIGITS},{self.conversion.scale})"
        return numeric_for(self.whole, self.scale) if self.scale else numeric_for(self.whole, 0, least_scale=0)

    @property
    def is_number(self) -> bool:
        """Whether it is a decimal number, be it too long for the sheet's types."""
        return bool(self.declared) and self._candidates()[:1] == ["numeric"]

    @property
    def fell_back_to_text(self) -> bool:
        return self.type == "text" and self.declared != "text"

    def take(self, values: Sequence[Any]) -> pa.Array:
        """One batch of the driver's values, as text."""
        kinds = set(map(type, values)) - {type(None)}
        if not kinds:
            return pa.nulls(len(values), pa.string())
        if not self.declared:
            first = next(value for value in values if value is not None)
            self.declared = next(name for kind, name in PYTHON_TYPES if isinstance(first, kind))
        if any(issubclass(kind, BINARY) != (self.declared == "bytes") for kind in kinds):
            raise Refusal(f"The column {self.name} mixes binary values with others. Cast it, in the feed's `query`.")
        texts = self._as_texts(values, kinds)
        self._misfits.update([kind for kind in self._candidates() if not _fits(texts, kind)])
        if "numeric" in self._candidates():
            self._measure(texts)
        return texts

    def _candidates(self) -> list[str]:
        assert self.declared
        return [kind for kind in [self.declared, *WIDER.get(self.declared, [])] if kind not in self._misfits]

    def _as_texts(self, values: Sequence[Any], kinds: set[Any]) -> pa.Array:
        if self.conversion.is_single:
            return pa.array(values, pa.float32()).cast(pa.string())
        if kinds == {str}:
            return pa.array(values, pa.string())
        is_plain = kinds == {int} or (kinds == {float} and self.declared == "float")
        spell: Callable[[Any], str] = str if is_plain else _as_text
        return pa.array([None if value is None else spell(value) for value in values], pa.string())

    def _measure(self, texts: pa.Array) -> None:
        digits = pc.utf8_ltrim(texts, "-0")
        point = pc.find_substring(digits, ".")
        has_point = pc.greater_equal(point, 0)
        whole = pc.if_else(has_point, point, pc.binary_length(digits))
        through_point = pc.subtract(pc.binary_length(pc.utf8_rtrim(digits, "0")), point)
        self.whole = max(self.whole, pc.max(whole).as_py())
        self.scale = max(self.scale, pc.max(pc.if_else(has_point, through_point, 1)).as_py() - 1)


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f")
    if isinstance(value, BINARY):
        return value.hex()
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=_as_text)
    return str(value)


def _fits(texts: pa.Array, kind: str) -> bool:
    if kind in PATTERNS and not pc.all(pc.match_substring_regex(texts, f"^({PATTERNS[kind]})$")).as_py():
        return False
    if kind in TIMES:
        texts = texts.filter(pc.invert(pc.ends_with(texts, "infinity")))
        if pc.any(pc.starts_with(texts, "0000")).as_py():  # Arrow has a year 0, and warehouses don't
            return False
    try:
        texts.cast(ARROW_TYPES.get(kind, pa.string()))
    except pa.ArrowInvalid:
        return False
    return True
