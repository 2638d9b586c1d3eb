"""What carries the rows: `copy` out of PostgreSQL and into it, and MySQL's packed columns."""

import tempfile
import threading
from hashlib import md5
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from dbt_anchor.extraction import spool
from dbt_anchor.extraction.columns import Column
from dbt_anchor.extraction.dialects import dialect_of
from dbt_anchor.extraction.dialects.base import BATCH_BYTES
from dbt_anchor.extraction.remote import Remote
from dbt_anchor.extraction.rows import Rows, Source
from generator.faults import Refusal
from tests.harness.warehouse import write_sheet

AWKWARD = ["\ufeffmark", None, "", "\\N", "\\.", "NULL", '"', '""', "a,b", "\t", "\n", "\r", "\r\n", "\\", "\\t", "ÿþ", " "]  # fmt: skip


@pytest.fixture
def connect(tmp_path):
    return lambda source: Remote(source, tmp_path).connect()


def rows_from(dialect, origin):
    source = Source(dialect, origin)
    return Rows(source, [Column(*pair) for pair in source.conversions(source.names).items()])


def values_of(rows):
    return [tuple(row.values()) for batch in rows.batches() for row in batch.to_pylist()]


def spelled(source, text):
    if text is None:
        return "null"
    digits = text.encode().hex()
    return f"convert(x'{digits}' using utf8mb4)" if source == "maria" else f"convert_from('\\x{digits}', 'UTF8')"


def test_no_text_is_taken_for_a_separator_or_a_null(pg, maria, postgresql, command):
    for source, run in {"maria": maria, "postgresql": postgresql}.items():
        values = [spelled(source, text) for text in AWKWARD]
        run(f"create table alone (v varchar(9)); insert into alone values ({'), ('.join(values)})")
        run("create table twice as select v, v as w from alone")
    feeds = [(source, table) for source in ("maria", "postgresql") for table in ("alone", "twice")]
    write_sheet(pg.folder, sources="source,table,connection\n" + "".join(f"{s},{t},{s}\n" for s, t in feeds))

    command(pg, "extract")

    for source, table in feeds:
        width = 1 if table == "alone" else 2
        landed = pg.engine.run(f"select * from landing.{source}__{table} order by ctid")
        assert [tuple(row) for row in landed] == [(*[text] * width, None) for text in AWKWARD], (source, table)


@pytest.mark.parametrize("source", ["maria", "lite"])
def test_a_drivers_batches_stay_small_when_long_values_follow_short_ones(source, request, connect):
    rows = ", ".join(f"({n})" for n in range(2000))
    request.getfixturevalue(source)(f"create table t (n int); insert into t values {rows}")
    long = "repeat('0', 30000)" if source == "maria" else "hex(zeroblob(15000))"
    with connect(source) as connection:
        query = f"select case when n < 1500 then '0' else {long} end as v from t"
        batches = list(rows_from(dialect_of(connection), query).batches())
    assert max(batch.nbytes for batch in batches) < 2 * BATCH_BYTES
    assert [text for batch in batches for text in batch["c0"].to_pylist()] == ["0"] * 1500 + ["0" * 30000] * 500


def test_postgresqls_batches_stay_small_when_long_values_follow_short_ones(postgresql, connect):
    query = "select n, repeat(e'\"\\n', case when n > 5000 then 500000 else 1 end) as v from generate_series(1, 5020) n"
    with connect("postgresql") as connection:
        batches = list(rows_from(dialect_of(connection), query).batches())
    assert max(batch.nbytes for batch in batches) < 2 * BATCH_BYTES
    assert [text for batch in batches for text in batch["c1"].to_pylist()] == ['"\n'] * 5000 + ['"\n' * 500000] * 20


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("cast(case n when 777 then 'NaN' else '1' end as numeric(5,2))", "where n is '777', v has the value 'NaN'"),
        ("1 / (n - 25000)", "division by zero"),
    ],
)
def test_a_copy_that_fails_midway_leaves_postgresql_at_the_same_moment(value, problem, postgresql, connect):
    postgresql("create table a (n int); insert into a values (1)")
    query = f"select n, {value} as v, repeat('x', 1000) as filler from generate_series(1, 30000) n"
    with connect("postgresql") as connection:
        dialect, threads = dialect_of(connection), threading.active_count()
        postgresql("update a set n = 2")
        with pytest.raises(Exception, match=problem), dialect.attempt():
            values_of(rows_from(dialect, query))
        assert threading.active_count() == threads
        assert values_of(rows_from(dialect, sa.table("a"))) == [("1",)]


def test_packed_columns_keep_their_places_and_characters_among_the_others(maria, connect):
    maria("""
        create table t (raw varbinary(9), west varchar(9) charset latin1, twice double, wide char(9) charset utf16,
            story longtext, kind enum('a', 'b'), kinds set('a', 'b'), n int(5) zerofill, born year, flags bit(9));
        insert into t values (x'fffe', 'ÿþ', 0.5, '😀', 'я', 'b', 'a,b', 7, 1999, 511);
        insert into t () values ()""")
    with connect("maria") as connection:
        rows = rows_from(dialect_of(connection), sa.table("t"))
        assert [column.name for column in rows.columns if not column.conversion.is_packed] == ["raw", "twice", "story"]
        assert values_of(rows) == [("fffe", "ÿþ", "0.5", "😀", "я", "b", "a,b", "7", "1999", "511"), (None,) * 10]
        assert values_of(rows_from(dialect_of(connection), "select twice from t")) == [("0.5",), (None,)]


def test_a_row_longer_than_mysql_would_join_arrives_whole(maria, connect):
    maria("create table t (id int, a text, b text); insert into t values (1, repeat('a', 60000), repeat('b', 60000))")
    maria("set global max_allowed_packet = 65536")
    try:
        with connect("maria") as connection:
            assert values_of(rows_from(dialect_of(connection), sa.table("t"))) == [("1", "a" * 60000, "b" * 60000)]
    finally:
        maria("set global max_allowed_packet = default")


def test_packed_text_that_is_not_utf8_is_named(maria, connect):
    maria("create table t (id int, v varchar(9)); insert into t values (6, 'a'), (7, x'eda080')")
    with connect("maria") as connection, pytest.raises(Refusal, match=r"where id is '7', v has .* not UTF-8"):
        values_of(rows_from(dialect_of(connection), sa.table("t")))


def test_postgresql_gives_the_same_values_to_a_driver_without_copy(postgresql, connect):
    query = """select n, 1.50 as d, 0.1::float8 as f, date 'infinity' as day, e'a\\n"' as t, '\\x00'::bytea as raw
        from generate_series(1, 300) n"""
    with connect("postgresql") as connection:
        rows = rows_from(dialect_of(connection), query)
        copied = values_of(rows)
        connection.dialect.driver = "another"
        assert values_of(rows) == copied == [(str(n), "1.50", "0.1", "infinity", 'a\n"', "00") for n in range(1, 301)]


@pytest.mark.parametrize("source", ["maria", "postgresql"])
def test_wide_rows_and_values_longer_than_a_batch_land_whole(source, warehouse, request, command):
    numbers, piece, count = range(900), '\\\t\n"я,', BATCH_BYTES // 3
    request.getfixturevalue(source)(f"""
        create table wide as select {", ".join(f"{n} as n{n}" for n in numbers)};
        create table huge (id int, v {"longtext" if source == "maria" else "text"});
        insert into huge values (1, 'a'), (2, repeat({spelled(source, piece)}, {count})), (3, null)""")
    write_sheet(warehouse.folder, sources=f"source,table,connection\ns,wide,{source}\ns,huge,{source}\n")

    command(warehouse, "extract")

    assert warehouse.query("select * from landing.s__wide") == [(*numbers, None)]
    landed = warehouse.query("select md5(v) from landing.s__huge order by id")
    assert landed == [(md5(b"a").hexdigest(),), (md5(piece.encode() * count).hexdigest(),), (None,)]


@pytest.mark.parametrize("kind", ["varchar(9)", "longtext"])
def test_a_nul_lands_or_is_named_where_it_cannot(kind, warehouse, maria, command):
    maria(f"create table t (id int, v {kind}); insert into t values (1, 'a'), (2, x'610062')")
    write_sheet(warehouse.folder, sources="source,table,connection\ns,t,maria\n")
    if warehouse.engine.name == "postgres":
        assert "v has the value 'a\\x00b', which has the character NUL" in command(warehouse, "extract", fails=True)
    else:
        command(warehouse, "extract")
        assert warehouse.query("select v from landing.s__t order by id") == [("a",), ("a\0b",)]


def test_json_is_refused_for_a_nul_and_not_for_text_that_looks_like_one(pg, postgresql, command):
    postgresql(r"""create table t (id int, v json); insert into t values (1, '"\\u0000"')""")
    write_sheet(pg.folder, sources="source,table,connection\ns,t,postgresql\n")
    command(pg, "extract")
    postgresql(r"""insert into t values (2, '"\u0000"')""")
    assert "where id is '2'" in command(pg, "extract", fails=True)
    assert pg.query("select v #>> '{}' from landing.s__t") == [("\\u0000",)]


@pytest.mark.parametrize(
    ("source", "numbers", "failure"),
    [
        ("maria", "seq_1_to_20000", "(select 1 union select seq)"),
        ("postgresql", "generate_series(1, 20000) seq", "seq / 0"),
        ("postgresql", "generate_series(1, 20000) seq", "pg_terminate_backend(pg_backend_pid())::int"),
    ],
)
def test_a_source_that_fails_after_some_batches_leaves_the_last_copy(source, numbers, failure, pg, request, command):
    run = request.getfixturevalue(source)
    run("create view t as select 1 as n")
    write_sheet(pg.folder, sources=f"source,table,connection\ns,t,{source}\n")
    command(pg, "extract")
    failing = f"case when seq = 19000 then {failure} else 2 end"
    run(f"drop view t; create view t as select {failing} as n, repeat('x', 1000) as filler from {numbers}")

    assert f'The connection "{source}" failed' in command(pg, "extract", fails=True)
    assert pg.query("select * from landing.s__t") == [(1, None)]


@pytest.mark.filterwarnings("error:Previous unbuffered", "error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("source", ["maria", "postgresql"])
def test_a_full_disk_fails_one_feed_and_the_next_is_copied(source, pg, request, command, monkeypatch):
    numbers = "seq_1_to_50000" if source == "maria" else "generate_series(1, 50000) seq"
    request.getfixturevalue(source)(f"""
        create view a as select repeat(md5(concat(seq, '')), 30) as v from {numbers};
        create view b as select 1 as n""")
    write_sheet(pg.folder, sources=f"source,table,connection\ns,a,{source}\ns,b,{source}\n")
    files = [tempfile.TemporaryFile, lambda: open("/dev/full", "r+b")]  # noqa: SIM115
    monkeypatch.setattr(spool, "tempfile", SimpleNamespace(TemporaryFile=lambda: files.pop()()))

    said = command(pg, "extract", fails=True)

    assert "No space left" in said
    assert "Not copied: s.a." in said
    assert pg.query("select * from landing.s__b") == [(1, None)]
