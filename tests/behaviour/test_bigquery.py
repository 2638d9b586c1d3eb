"""What only BigQuery needs: its analyzer, its costs, and runs that overlap without locks."""

import re

import pytest

from tests.harness.warehouse import Warehouse

pytestmark = pytest.mark.bigquery


@pytest.fixture
def events(big_query, tmp_path):
    warehouse = Warehouse(big_query, tmp_path / "project")
    warehouse.source("events", "seq integer, id integer, city text, changed date", [(1, 1, "Oslo", "2026-01-01")])
    warehouse.source("quiet", "id integer, name text", [(1, "a")])
    warehouse.sheet(
        sources="source,table,kind,key,valid_from,increment\nsrc,events,changes,id,changed,seq\nsrc,quiet,current,id,,",
        anchors="name,key_type,feed\nclient,integer,events\nidle,integer,quiet",
        attributes=f"anchor,name,type,historized,description\nclient,city,text,yes,{'д' * 20_000}\nidle,name,text,no,",
    )
    warehouse.use_profile(big_query.profile | {"threads": 16})
    warehouse.build("2026-03-01")
    return warehouse


@pytest.mark.parametrize(
    "sql",
    [
        "select 1::text",
        "select cast(1 as text)",
        "select now()",
        "select day = 1 from `p`.`d`.`t`",
        "select t = 1 from `p`.`d`.`t`",
    ],
)
def test_the_analyzer_rejects_a_bad_statement_inside_a_script(analyzer, sql):
    script = "begin\nif true then\n{};\nend if;\nend"
    tables = {"p.d.t": [{"name": "day", "type": "DATE"}, {"name": "t", "type": "INTEGER"}]}
    assert analyzer({"sql": script.format(sql), "tables": tables})
    assert not analyzer({"sql": script.format("select day from `p`.`d`.`t`"), "tables": tables})


def test_a_table_has_keys_clusters_and_descriptions_that_fit(events):
    def table(name):
        return events.engine.client.get_table(events.engine.qualify(f"intermediate.{name}"))

    cities = table("cl_cit_client_city_his")
    assert (len(cities.description), len(cities.schema[1].description)) == (16_384, 1_024)
    assert cities.table_constraints.primary_key.columns == ["client_id", "valid_from"]
    assert [key.referenced_table.table_id for key in cities.table_constraints.foreign_keys] == ["cl_client"]
    assert table("jrn_src__events").clustering_fields == ["_batch", "_is_latest", "_valid_from"]


def test_a_load_leaves_idle_tables_alone_and_reads_only_new_batches(events):
    def queries():
        jobs = sorted(events.engine.client.list_jobs(), key=lambda job: job.created)
        return [job.query for job in jobs if job.job_type == "query" and not job.parent_job_id]

    events.fill("events", [(2, 1, "Riga", "2026-01-02")])
    before = len(queries())
    events.build("2026-03-02")
    sent = queries()[before:]
    assert not [sql for sql in sent if re.search("id_idle`|id_nam_idle_name`|life_idle`", sql)]
    [merge] = [sql for sql in sent if re.search(r"merge into \S+cl_cit_client_city_his", sql)]
    assert len(re.findall(r"jrn_src__events`\s+where _batch > 1 and _batch <= 2", merge)) == merge.count(
        "jrn_src__events`\n"
    )
    jobs = {"run": 4, "views": 2, "idle feed": 2, "busy feed": 6, "three core tables": 6, "data tests": 2}
    assert len(sent) == sum(jobs.values()), "docs/bigquery.md counts these"


def test_choose_reads_no_row_below_the_bound(events):
    events.sheet(
        sources="source,table,kind,key,valid_from,increment,lookback,choose\n"
        "src,events,changes,id,changed,seq,0,[city] desc\nsrc,quiet,current,id,,,,"
    )
    journal = ("--select", "+jrn_src__events")
    events.fill("events", [(5, 1, "Riga", "2026-01-02")])
    events.build("2026-03-02", *journal)
    events.fill("events", [(4, 1, "Zug", "2026-01-03"), (6, 1, "Bern", "2026-01-03"), (7, 1, "Arta", "2026-01-03")])
    events.build("2026-03-03", *journal)
    events.expect("marts.client_history", "city", ("Oslo",), ("Riga",), ("Bern",))


def test_an_anchor_of_two_feeds_is_read_from_a_table(events):
    events.sheet(attributes="anchor,name,type,historized,feed\nclient,city,text,yes,\nclient,name,text,no,quiet")
    events.build("2026-03-02", "--select", "+client_now", "+client_history")
    events.expect("marts.client_history", "city name", ("Oslo", "a"))
    assert events.engine.client.get_table(events.engine.qualify("intermediate._wide_client")).table_type == "TABLE"


def test_overlapping_runs_store_each_change_once(events):
    events.fill("events", [(2, 1, "Riga", "2026-01-02"), (2, 2, "Bern", "2026-01-02")])
    for run in [events.start("2026-03-02"), events.start("2026-03-02")]:
        output = run.communicate()[0]
        assert run.returncode == 0, output
    events.expect("jrn_src__events", "client__city _batch", ("Oslo", 1), ("Riga", 2), ("Bern", 2))
    events.expect("cl_cit_client_city_his", "city valid_to", ("Oslo", "2026-01-02"), ("Riga", None), ("Bern", None))
    events.expect("cl_client", "client_bk", (1,), (2,))


def test_an_error_that_passes_is_waited_out_without_reading_the_source_again(events):
    emulator = events.engine.emulator
    if not emulator:
        pytest.skip("Only the emulator fails on request.")
    events.fill("events", [(2, 1, "Riga", "2026-01-02")])
    emulator.fail_once(
        r"^merge into \S+jrn_src__events", "Transaction is aborted due to concurrent update against table"
    )
    emulator.fail_once(r"^merge into \S+jrn_src__events", "An internal error occurred and the request could not be completed.")  # fmt: skip
    emulator.fail_once(r"^create or replace table \S+scratch_compared", "Exceeded rate limits: too many table update operations")  # fmt: skip
    emulator.fail_once(r"^insert into \S+`_log`", "Job exceeded rate limits: Your table exceeded quota")
    emulator.fail_once(r"^insert into \S+`_log`", "Too many DML statements outstanding")
    emulator.fail_once(r"^merge into \S+cl_cit_client_city_his", "Access Denied: Table")
    before = len(emulator.jobs())

    results = events.build("2026-03-02", fails="cl_cit_client_city_his: (?s:.*)Access Denied")

    sent = [job["sql"] for job in emulator.jobs()[before:]]
    assert not list(emulator.folder.glob("error_*"))
    assert sum("scratch_arrived" in sql and "stg_src__events" in sql for sql in sent) == 1
    assert results["jrn_src__events"].execution_time > 1 + 2 + 1
    events.expect("jrn_src__events", "client__city _batch _is_latest", ("Oslo", 1, True), ("Riga", 2, True))
    events.expect("cl_cit_client_city_his", "city valid_to", ("Oslo", None))
    assert events.query("select name from intermediate._log where not is_success") == [("cl_cit_client_city_his",)]
    events.build("2026-03-03")
    events.expect("cl_cit_client_city_his", "city valid_to", ("Oslo", "2026-01-02"), ("Riga", None))
