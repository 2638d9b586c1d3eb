"""An erasure changes no ranking, and `compact` takes the values out of the engine's files."""

from pathlib import Path

from tests.harness.marks import on, slow

ANCHORS = "name,key_type,feed\nclient,integer,log"
EMAIL = "anchor,name,type,historized\nclient,email,text,yes"
LOG = [(1, "0/01", "ann@x.example", "I"), (1, "0/02", "ann@y.example", "D"), (2, "0/03", "bob@x.example", "I")]


def log_of(warehouse, choose):
    warehouse.source("log", "id integer, lsn text, email text, op text", LOG)
    sources = f"source,table,kind,key,choose,deleted\nsrc,log,changes,id,{choose},op = 'D'"
    warehouse.sheet(sources=sources, anchors=ANCHORS, attributes=EMAIL)
    warehouse.build("2026-03-01")


@on("duckdb", slow("postgres"))
def test_a_row_that_lost_before_an_erasure_still_loses(warehouse):
    log_of(warehouse, "lsn desc")
    warehouse.command("erase client 1 --yes")
    for day, rows, living in [(2, LOG, [2]), (3, LOG[:1], [2]), (4, [(1, "0/04", "ann@z.example", "I")], [1, 2])]:
        warehouse.fill("log", rows)
        warehouse.build(f"2026-03-0{day}")
        warehouse.expect("marts.client_now", "client_bk", *zip(living))


@on("duckdb", slow("postgres"))
def test_a_rank_that_is_an_attribute_is_erased_and_still_picks_the_winner(warehouse):
    log_of(warehouse, "lower([email]) desc")
    warehouse.command("erase client 1 --yes")
    warehouse.build("2026-03-02")
    warehouse.expect("marts.client_now", "client_bk", [2])
    assert "ann@" not in str(warehouse.query("select * from intermediate.jrn_src__log"))


def test_erase_leaves_no_trace_in_a_duckdb_file_and_keeps_all_else(duck):
    log_of(duck, "lsn asc")
    duck.query(
        "drop table src.log; create macro marts.mine(x) as x + 1; comment on table intermediate.cl_client is 'Mine'"
    )
    file = Path(duck.engine.profile["path"])
    file.chmod(0o600)
    duck.command("erase client 1 --yes")
    assert b"ann@" not in file.read_bytes()
    assert (file.stat().st_mode & 0o777, list(file.parent.glob("*.wal"))) == (0o600, [])
    duck.expect("marts.client_as_of(now())", "client_bk email", (1, None), (2, "bob@x.example"))
    assert duck.query("select marts.mine(1), comment from duckdb_tables() where table_name = 'cl_client'") == [
        (2, "Mine")
    ]
    duck.fill("log", LOG)
    assert duck.build("2026-03-02")["cl_client"].message == "idle"


def test_compact_takes_old_rows_out_of_postgresqls_files(pg):
    def files_with_the_value():
        pg.query("checkpoint")
        return pg.query("""
            select relname from pg_class
            where relnamespace::regnamespace::text = 'intermediate' and relkind = 'r'
                and position('ann@'::bytea in pg_read_binary_file(pg_relation_filepath(oid))) > 0""")

    log_of(pg, "lsn asc")
    assert files_with_the_value()
    assert "dbt-anchor compact" in pg.command("erase client 1 --yes")
    assert "intermediate.jrn_src__log" in pg.command("compact --yes")
    assert not files_with_the_value()
    assert pg.build("2026-03-02")["cl_client"].message == "idle"
