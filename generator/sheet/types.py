"""The sheet's types, and their usual spellings."""

import datetime as dt
import math
import re
import uuid
from decimal import Context, Decimal, Inexact, InvalidOperation

from generator.faults import unknown

SPELLINGS = {
    "text": "string, varchar, character varying, char, character, bpchar, nvarchar, citext",
    "integer": "int, int4, int2, smallint, tinyint, serial, smallserial",
    "bigint": "int8, int64, bigserial",
    "float": "float4, float8, float64, real, double, double precision",
    "boolean": "bool",
    "date": "",
    "timestamp": "datetime, timestamp without time zone",
    "timestamptz": "timestamp with time zone",
    "uuid": "",
    "json": "jsonb",
}
TYPES = {spelling: name for name, others in SPELLINGS.items() for spelling in [name, *others.split(", ")] if spelling}
KNOWN_TYPES = (*SPELLINGS, "numeric(p,s)")
KEY_TYPES = ("text", "integer", "bigint", "uuid", "date")
MOST_DIGITS = 38  # DuckDB's limit
DEFAULT_DIGITS = ("38", "9")  # what BigQuery means by a bare `numeric`


def parse_type(text: str) -> str:
    spelling = " ".join(text.lower().split())
    if number := re.fullmatch(r"(?:(?:big)?(?:numeric|decimal)) ?(?:\( ?(\d+) ?(?:[,;] ?(\d+) ?)?\))?", spelling):
        precision, scale = map(int, (number[1], number[2] or "0") if number[1] else DEFAULT_DIGITS)
        if not 0 < precision <= MOST_DIGITS or scale > precision or spelling in ("bignumeric", "bigdecimal"):
            raise ValueError(f'type "{text}" must have 1 to {MOST_DIGITS} digits, and a scale of no more than those.')
        return f"numeric({precision},{scale})"
    bare = re.sub(r" ?\( ?\d+ ?\)", "", spelling)
    if bare not in TYPES:
        raise ValueError(unknown("type", text, KNOWN_TYPES))
    return TYPES[bare]


def is_type(text: str) -> bool:
    return text in TYPES or bool(re.fullmatch(r"(big)?(numeric|decimal)(\(.*\))?", text))


def parse_type_or_knot(text: str) -> str:
    """Any other name is left for the model, which knows the knots."""
    name = text.lower()
    return name if re.fullmatch(r"[a-z][a-z0-9_]*", name) and not is_type(name) else parse_type(text)


def parse_key_type(text: str) -> str:
    name = parse_type(text)
    if name not in KEY_TYPES:
        raise ValueError(f'a key can\'t be "{text.strip()}". Choose from: {", ".join(KEY_TYPES)}.')
    return name


def parse_value(text: str, type_: str) -> str:
    """A value in the one spelling that every engine reads, so that equal values are equal texts."""
    try:
        return _spelled(text, type_)
    except (ValueError, ArithmeticError):
        raise ValueError(f'"{text}" is not a value of the type {type_}. Correct it.') from None


def _spelled(text: str, type_: str) -> str:
    family, *digits = re.findall(r"\w+", type_)
    match family:
        case "integer" | "bigint":
            bound = 2**31 if family == "integer" else 2**63
            if not -bound <= int(text) < bound:
                raise ValueError
            return str(int(text))
        case "numeric":
            exact = Context(prec=int(digits[0]), traps=[Inexact, InvalidOperation])
            number = Decimal(text).quantize(Decimal(10) ** -int(digits[1]), context=exact)
            if not number.is_finite():
                raise ValueError
            return f"{exact.plus(number):f}"
        case "float":
            if not math.isfinite(float(text)):
                raise ValueError
            return str(float(text))
        case "boolean":
            if text.lower() not in ("true", "false"):
                raise ValueError
            return text.lower()
        case "date":
            return str(dt.date.fromisoformat(text))
        case "timestamp":
            if dt.datetime.fromisoformat(text).tzinfo:
                raise ValueError
            return str(dt.datetime.fromisoformat(text))
        case "timestamptz":
            time = dt.datetime.fromisoformat(text)
            return str(time.astimezone(dt.UTC) if time.tzinfo else time)
        case "uuid":
            return str(uuid.UUID(text))
    return text
