"""A copy is exact, from each kind of source into each engine."""

import datetime as dt
import json
from decimal import Decimal

from tests.harness.marks import with_trino_too
from tests.harness.warehouse import write_sheet

DIGITS = "1234567890123456789012345678.0123456789"
TEXT = 'a "b", \\N \\. %s :x\r\n😀 '
MOMENT = dt.datetime(2026, 3, 29, 1, 30, 0, 123456)
INSTANT = MOMENT.replace(tzinfo=dt.UTC)
SOURCES = """
    source,table,connection,query
    maria,Things,maria,
    postgresql,Things,postgresql,
    lite,Things,lite,
    maria,asked,maria,"select '50%' as `a%b`, ':x' as c, 1.50 as d from Things where id = 1 -- the first"
    postgresql,asked,postgresql,"with one as (select 1::int as n) select '50%' as a, ':x' as c, n from one;"
    lite,empty,lite,
"""


def landed(warehouse, table, names):
    """Each column's values, in the order of the ids."""
    columns = ", ".join(f'"{name}"' for name in names)
    rows = warehouse.engine.run(f"select {columns} from {warehouse.engine.prefix}landing.{table} order by 1")
    return {name: [_comparable(row[n]) for row in rows] for n, name in enumerate(names)}


def _comparable(value):
    if isinstance(value, memoryview):
        return bytes(value)
    return json.loads(value) if isinstance(value, str) and value[:1] in ("{", "[") else value


@with_trino_too
def test_values_and_names_arrive_exactly(warehouse, maria, postgresql, lite, command):
    digits = DIGITS[8:] if warehouse.engine.prefix else DIGITS  # the emulator has only 20 before the point
    maria(f"""
        create table Things (id int, `Имя` text, `Код` varchar(9), userId bigint unsigned, user_id int(5) zerofill,
            amount decimal(38,10), wide decimal(65,30), single float, twice double, at datetime(6),
            zoned timestamp(6) null, day date, took time(6), flag bit(1), raw blob, place point, nothing int);
        insert into Things values
            (1, 'a "b", \\\\N \\\\. %s :x\\r\\n😀 ', '', 18446744073709551615, 7, {digits}, 123456789012.5, 16777216,
                0.1e0 + 0.2e0, '{MOMENT}', '2026-03-29 04:30:00.123456', '1000-01-01', '-838:00:00.5', 1,
                x'00ff5c', point(1, 2), null),
            (2, null, null, 0, null, -0.0000000001, null, 10.2, 1e300, '0000-00-00', '0000-00-00', '0000-00-00',
                null, 0, '', null, null)""")
    postgresql(f"""
        create table "Things" (id int, "Имя" text, "Код" text, amount numeric(38,10), bare numeric, single real,
            twice float8, at timestamp, zoned timestamptz, day date, flag bool, raw bytea, sizes int[], doc jsonb, "nothing" date);
        insert into "Things" values
            (1, '{TEXT}', '', {digits}, 0.000000123, 10.2, 0.1::float8 + 0.2, '{MOMENT}', '{INSTANT}', '0001-01-01',
                true, '\\x00ff5c', array[1, null], '{{"я": "b"}}', null),
            (2, null, null, null, 100, null, '-Infinity', null, null, 'infinity', false, '', '{{}}', null, null)""")
    lite(f"""
        create table Things (id integer, "Имя" text, "Код" text, price decimal(10,2), twice real, at datetime, zoned datetime,
            untyped, flag boolean, raw blob, "nothing" date);
        insert into Things values
            (1, '{TEXT}', '', 0.999, 0.1 + 0.2, '{MOMENT.isoformat()}', '2026-03-29 04:30:00.123456+03:00', '1', 1, x'00ff5c', null),
            (9223372036854775807, null, null, 3, 1e300, '2026-01-01', null, '007', 0, x'', null);
        create table empty (id integer, at datetime)""")
    write_sheet(warehouse.folder, sources=SOURCES)

    said = command(warehouse, "extract")

    shared = {"Имя": [TEXT, None], "Код": ["", None], "raw": [b"\x00\xff\\", b""], "nothing": [None, None]}
    shared |= {"zoned": [INSTANT, None], "_copied_since": [None, None]}
    expected = {
        "maria__things": {
            "id": [1, 2], **shared, "userId": [2**64 - 1, 0], "user_id": [7, None], "amount": [Decimal(digits), Decimal("-1e-10")],
            "wide": [Decimal("123456789012.5"), None], "single": [16777216, 10.2],
            "twice": [0.1 + 0.2, 1e300], "at": [MOMENT, None], "day": [dt.date(1000, 1, 1), None],
            "took": ["-838:00:00.500000", None], "flag": [1, 0], "place": ["POINT(1 2)", None],
        },
        "postgresql__things": {
            "id": [1, 2], **shared, "amount": [Decimal(digits), None], "bare": [Decimal("0.000000123"), 100],
            "single": [10.2, None], "twice": [0.1 + 0.2, float("-inf")], "at": [MOMENT, None], "day": [dt.date.min, dt.date.max],
            "flag": [True, False], "sizes": [[1, None], []], "doc": [{"я": "b"}, None],
        },
        "lite__things": {
            "id": [1, 2**63 - 1], **shared, "price": [Decimal("0.999"), 3], "twice": [0.1 + 0.2, 1e300],
            "at": [MOMENT, dt.datetime(2026, 1, 1)], "untyped": ["1", "007"], "flag": [True, False],
        },
        "maria__asked": {"a%b": ["50%"], "c": [":x"], "d": [Decimal("1.5")]},
        "postgresql__asked": {"a": ["50%"], "c": [":x"], "n": [1]},
        "lite__empty": {"id": [], "at": [], "_copied_since": []},
    }  # fmt: skip
    for table, columns in expected.items():
        assert landed(warehouse, table, list(columns)) == columns, table
    assert "maria.things: copied 2 rows" in said
