"""From 100,000 statements on, a source is compared in ranges of its key."""

import pytest

from tests.harness.marks import on, slow


def last_load(warehouse):
    return next(warehouse.folder.glob("target/run/**/jrn_src__clients.sql")).read_text()


@on(slow("duckdb"), "postgres")
@pytest.mark.parametrize(("low", "high"), [(1, 100_000), (2**63 - 100_001, 2**63 - 2)])
def test_every_change_is_found_once_at_the_edges_of_the_ranges(warehouse, low, high):
    warehouse.query(f"""
        create schema if not exists src; create table src.clients (id bigint unique, city text);
        insert into src.clients select {low} + n, 'Oslo' from generate_series(0, {high - low}) as numbers (n)""")
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,clients,current,id",
        anchors="name,key_type,feed\nclient,bigint,clients",
        attributes="anchor,name,type,historized\nclient,city,text,yes",
    )
    warehouse.build("2026-03-01")
    third = (high - low) // 3
    moved = [edge + step for edge in (low + third, high - third) for step in (-1, 0, 1)]
    warehouse.query(f"""
        update src.clients set city = 'Riga' where id in {tuple(moved)};
        delete from src.clients where id in ({low}, {high});
        insert into src.clients values (-5, 'Bern'), ({high + 1}, 'Bern'), (null, 'Rome')""")
    warehouse.build("2026-03-02")
    # Only PostgreSQL tells of a unique key, without which there are no ranges.
    assert (f"between {low + third} and {high - third}" in last_load(warehouse)) == (
        warehouse.engine.name == "postgres"
    )

    batch = "select _key_1, client__city from intermediate.jrn_src__clients where _batch = 2 order by 1"
    expected = [(-5, "Bern"), (low, None), *((key, "Riga") for key in moved), (high, None), (high + 1, "Bern")]
    assert warehouse.query(batch) == expected
    assert warehouse.query("select max(rows_skipped) from intermediate._log") == [(1,)]
    counts = "select count(*), count(valid_to) from intermediate.cl_cit_client_city_his"
    assert warehouse.query(counts) == [(100_008, 8)]


@on(slow("postgres"))
def test_a_key_that_is_cast_is_not_split_into_ranges(warehouse):
    """A range's test could be applied before the filter, and cast the row that this leaves out."""
    warehouse.query("""
        create schema if not exists src; create table src.clients (id bigint unique, city text);
        insert into src.clients select n, 'Oslo' from generate_series(1, 100000) as numbers (n);
        insert into src.clients values (5000000000, 'Nowhere')""")
    warehouse.sheet(
        sources="source,table,kind,key,filter\nsrc,clients,current,id,lower(trim(upper(city))) <> 'nowhere'",
        anchors="name,key_type,feed\nclient,integer,clients",
        attributes="anchor,name,type,historized\nclient,city,text,yes",
    )
    warehouse.build("2026-03-01")
    warehouse.query("update src.clients set city = 'Riga' where id = 7")
    warehouse.build("2026-03-02")
    assert warehouse.query("select client_bk from marts.client_now where city = 'Riga'") == [(7,)]
    assert "_key_1 between" not in last_load(warehouse)
