"""The sheet's types, and their usual spellings."""

import re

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
        raise ValueError(unknown("type", text, [*SPELLINGS, "numeric(p,s)"]))
    return TYPES[bare]


def parse_key_type(text: str) -> str:
    name = parse_type(text)
    if name not in KEY_TYPES:
        raise ValueError(f'a key can\'t be "{text.strip()}". Choose from: {", ".join(KEY_TYPES)}.')
    return name
