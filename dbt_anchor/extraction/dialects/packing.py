"""MySQL's driver takes its time over each value, so the server joins a row's short columns into one."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from dbt_anchor.extraction.dialects.base import Batch, Conversion
from generator.faults import Refusal

# UTF-8 has neither byte, so nothing needs escaping.
SEPARATOR, NULL = b"\xff", b"\xfe"
PART = f"ifnull(cast(convert({{0}} using utf8mb4) as binary), x'{NULL.hex()}')"
MOST_CHARACTER_BYTES = 4
LONGEST_NUMBER = 70  # a whole number's declared length is only for display


def can_pack(conversion: Conversion, length: int | None, room: int) -> bool:
    """`room` is a column's share of the longest text that the server will make. A float's text may lose digits."""
    if conversion.type in (None, "float") or not length:
        return False
    return max(MOST_CHARACTER_BYTES * length, LONGEST_NUMBER) < room


def packed(query: sa.Select[Any], conversions: list[Conversion]) -> sa.Select[Any]:
    """The pack is the first column, and the others follow it as they are."""
    columns: list[tuple[Any, Conversion]] = list(zip(query.selected_columns, conversions, strict=True))
    parts = [PART.format(column.element.name) for column, conversion in columns if conversion.is_packed]
    others = [column for column, conversion in columns if not conversion.is_packed]
    pack = f"concat_ws(x'{SEPARATOR.hex()}', {', '.join(parts or ['null'])})"
    return query.with_only_columns(sa.literal_column(pack).label("pack"), *others)


def unpacked(batch: Batch, conversions: list[Conversion]) -> Batch:
    packs, others = pa.array(batch[0], pa.binary()), iter(batch[1:])
    if packs.null_count:
        raise Refusal("A row is longer than its columns' types allow, and than the server's max_allowed_packet.")
    split = pc.split_pattern(packs, SEPARATOR)
    parts = (_part(split, number) for number in range(len(conversions)))
    return [next(parts if conversion.is_packed else others) for conversion in conversions]


def _part(split: pa.Array, number: int) -> pa.Array:
    texts = pc.list_element(split, number)
    return pc.if_else(pc.equal(texts, NULL), None, texts)
