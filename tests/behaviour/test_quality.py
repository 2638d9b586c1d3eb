"""Quality rules and freshness from the sheet, and users' own tests on generated models."""

import datetime as dt
import time

import pytest

from generator.faults import Refusal
from tests.harness.marks import BIGQUERY, on, slow

COLUMNS = "id integer, tier text, email text, age integer, boss integer"
GOOD = [(1, "gold", "a@x", 30, 2), (2, "ref('o{{k')", "b@x", 40, 1)]
SHEET = {
    "sources": 'source,table,kind,key,stale_after\nsrc,clients,current,id,2 days\nsrc,tags,current,"id, tag",',
    "anchors": "name,key_type,feed\nclient,integer,clients\ntag,text,",
    "attributes": """
        anchor,name,type,historized,required,unique,accepted_values,check,severity
        client,tier,text,yes,yes,,"gold, ref('o{{k')",,
        client,email,text,no,,yes,,,
        client,age,integer,yes,,,"30, 40, 50",[Age] >= 18 or tier = 'gold',warn
        """,
    "ties": """
        anchor1,anchor2,role2,cardinality,historized,feed,value,required
        client,client,boss,many-to-one,no,,boss,yes
        client,tag,,many-to-many,yes,tags,,yes
        """,
}


def rules(results, *statuses):
    return {name for name, result in results.items() if "rule" in result.node.tags and result.status in statuses}


def spared(results):
    return {name for name in rules(results, "pass") if "have not changed" in results[name].node.compiled_code}


@on("postgres", slow("duckdb"), BIGQUERY)
def test_rules_fail_while_broken_and_rest_while_idle(warehouse):
    warehouse.source("clients", COLUMNS, GOOD)
    warehouse.source("tags", "id integer, tag text", [(1, "new"), (2, "new")])
    warehouse.write("models/marts/head_count.sql", "select count(*) as clients from {{ ref('client_now') }}")
    warehouse.sheet(**SHEET)
    every = rules(warehouse.build("2026-03-01"), "pass")
    assert len(every) == 7
    assert spared(warehouse.build("2026-03-02")) == every
    assert not spared(warehouse.dbt("test", "--select", "tag:rule"))

    warehouse.fill("clients", [(1, None, "a@x", 30, 2), (2, "tin", "a@x", 7, 1), (3, "gold", None, None, None)])
    results = warehouse.build("2026-03-03", fails="client_tier_is_required")
    assert {name: results[name].failures for name in rules(results, "fail")} == {
        "client_tier_is_required": 1,
        "client_tier_is_accepted": 1,
        "client_email_is_unique": 2,
        "client_boss_is_required": 1,
        "client_tag_is_required": 1,
    }
    assert rules(results, "warn") == {"client_age_is_accepted", "client_age_passes_check"}
    warehouse.expect("marts.head_count", "clients", (3,))
    again = warehouse.start("2026-03-04")
    console = again.communicate()[0]
    assert again.returncode == 1
    assert (
        "client_email_is_unique: No two keys of client may have the same email. It is broken by 2 keys: 1, 2."
        in console
    )

    # An erased key lacks its required tier for good.
    warehouse.command("erase client 1 --yes")
    assert "client_tier_is_required" in rules(warehouse.dbt("test", "--select", "client_tier_is_required"), "pass")

    warehouse.fill("clients", GOOD)
    assert rules(warehouse.build("2026-03-05"), "pass") == every
    warehouse.build(None, "--empty")


def test_a_rule_is_read_again_when_a_future_row_takes_effect(duck):
    duck.source("prices", "id integer, price integer, since timestamptz", [(1, 5, "2026-01-01")])
    duck.sheet(
        sources="source,table,kind,key,valid_from\nsrc,prices,history,id,since",
        anchors="name,key_type,feed\nitem,integer,prices",
        attributes="anchor,name,type,historized,check\nitem,price,integer,yes,price > 0",
    )
    duck.build()  # so that the next is quick, even on a busy machine
    soon = dt.datetime.now(dt.UTC) + dt.timedelta(seconds=12)
    duck.fill("prices", [(1, 5, "2026-01-01"), (1, -1, soon.isoformat())])
    duck.build()
    time.sleep(max(0, (soon - dt.datetime.now(dt.UTC)).total_seconds()))
    duck.build(fails="item_price_passes_check")


def test_tests_of_ones_own_run_on_generated_models(warehouse):
    warehouse.source("clients", COLUMNS, GOOD)
    own = """
        models:
          - name: client_now
            columns:
              - name: age
                data_tests:
                  - not_null
                  - accepted_values: {name: age_is_30, arguments: {values: [0, "{{ 15 * 2 }}"], quote: false}}
        """
    warehouse.write("model_tests.yml", own)
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,clients,current,id",
        anchors="name,key_type,feed\nclient,integer,clients",
        attributes="anchor,name,type\nclient,age,integer",
    )
    results = warehouse.build("2026-03-01", fails="age_is_30: Got 1 result")
    assert results["not_null_client_now_age"].status == "pass"


def test_a_feed_that_brings_nothing_new_goes_stale(warehouse):
    warehouse.source("clients", COLUMNS, GOOD)
    warehouse.write("models/marts/codes.sql", "select 1 as id")
    warehouse.sheet(
        sources="source,table,kind,key,stale_after\nsrc,clients,current,id,2 days\nsrc,ref('codes'),current,id,36 h",
        anchors="name,key_type,feed\nclient,integer,clients\ncode,integer,codes",
    )
    journals = ("--select", "+jrn_src__clients", "+jrn_src__codes")
    warehouse.build("2026-03-01", *journals)
    warehouse.fill("clients", GOOD[:1])
    warehouse.build(None, *journals)
    results = warehouse.dbt("source", "freshness", fails="src__codes")
    statuses = {name: result.status for name, result in results.items() if name.startswith("src__")}
    assert statuses == {"src__clients": "pass", "src__codes": "error"}


def test_faulty_rules_and_tests_say_where_and_what_to_do(duck):
    duck.write("models/mine.yml", "models:\n  - name: client_history\n    data_tests: [unique]")
    duck.write("model_tests.yml", "models:\n  - name: client_nwo\n  - name: client_now\n    columns: [{name: aeg}]")
    with pytest.raises(Refusal) as refusal:
        duck.sheet(
            sources="source,table,kind,key,stale_after\nsrc,clients,current,id,\nsrc,unused,,,1 day",
            anchors="name,key_type,feed\nclient,integer,clients",
            attributes="anchor,name,type,unique,accepted_values,check\nclient,age,integer,,old,[aje] > 0\n"
            "client,extra,json,yes,,",
        )
    for expected in [
        'attributes!E2: "old" is not a value of the type integer',
        'attributes!F2: attribute "aje" is unknown',
        "attributes!D3: json can't be compared",
        "sources!E3: no anchor, attribute or tie loads from this feed",
        "put its tests in model_tests.yml",
        'Did you mean "client_now"?',
        'column "aeg" is unknown',
    ]:
        assert expected in str(refusal.value)


def test_a_check_takes_the_day_from_the_projects_zone(warehouse):
    warehouse.source("sales", "id integer, sold timestamptz, day date", [(1, "2026-03-01 20:00+00", "2026-03-01")])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,sales,current,id",
        anchors="name,key_type,feed\nsale,integer,sales",
        attributes="""
            anchor,name,type,check
            sale,sold,timestamptz,[day] = {{ dbt_anchor.local_date('sold') }}
            sale,day,date,[day] = cast([sold] as date)
            """,
    )
    assert rules(warehouse.build("2026-03-02"), "pass") == {"sale_day_passes_check", "sale_sold_passes_check"}
    warehouse.dbt("test", "--select", "tag:rule", "--store-failures")
    warehouse.dbt("test", "--select", "tag:rule", timezone="Asia/Tokyo", fails="sale_day_passes_check")
