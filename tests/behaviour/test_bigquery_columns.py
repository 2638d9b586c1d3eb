"""BigQuery's own kinds of column, its changes of type, and its policy tags."""

import json
import re
from decimal import Decimal

import pytest
from google.cloud.bigquery import PolicyTagList, SchemaField

from tests.harness.warehouse import Warehouse, generator

pytestmark = pytest.mark.bigquery
TAG = "projects/local/locations/us/taxonomies/1/policyTags/2"
SHEET = {"sources": "source,table,kind,key\nsrc,people,current,id", "anchors": "name,key_type,feed\nperson,integer,people"}  # fmt: skip


@pytest.fixture
def people(big_query, tmp_path):
    return Warehouse(big_query, tmp_path / "project")


def table_of(warehouse, name):
    return warehouse.engine.client.get_table(warehouse.engine.qualify(name))


def test_arrays_structs_places_and_bytes_build_as_add_drafts_them(people):
    people.source("other", "id integer")
    people.query("""
        create table src.people (
            id int64, tags array<string>, home struct<city string, floor int64>, pets array<struct<name string>>,
            place geography, photo bytes, wakes time, primary key (id) not enforced);
        insert into src.people values
            (1, ['a', 'b'], struct('Oslo' as city, 2 as floor), [struct('Rex' as name)], st_geogpoint(10, 59), from_hex('00ff'), time '07:30:00'),
            (2, ['c'], null, [struct('Tom' as name)], null, null, null)""")
    places = ["--project-dir", people.folder, "--profiles-dir", people.folder]
    added = generator("add", "src", "people", "--schema", people.engine.prefix + "src", *places)
    assert added.returncode == 0, added.stdout + added.stderr
    people.sheet()
    people.build("2026-03-01")

    first, second = sorted(people.rows("marts.people_now", "people_bk tags home pets place photo wakes"))
    assert [json.loads(text) for text in first[1:4]] == [["a", "b"], {"city": "Oslo", "floor": 2}, [{"name": "Rex"}]]
    assert re.fullmatch(r"POINT ?\(10 59\)", first[4])
    assert first[5:] == ("\\x00ff", "07:30:00")
    assert (second[2], *second[4:]) == (None, None, None, None)
    assert people.build("2026-03-02")["jrn_src__people"].adapter_response["rows_affected"] == 0


def test_types_change_as_google_allows_and_policy_tags_outlive_every_edit(people):
    if not people.engine.emulator:
        pytest.skip("A real project needs a taxonomy of its own.")

    def edit(description, **types):
        rows = "".join(f'\nperson,{name},"{kind}",{description}' for name, kind in types.items())
        people.sheet(**SHEET, attributes="anchor,name,type,description" + rows)

    def tagged():
        fields = [field for name in tables for field in table_of(people, name).schema]
        return {field.name: list(field.policy_tags.names) for field in fields if field.policy_tags and field.policy_tags.names}  # fmt: skip

    columns = "id integer, pay numeric(6,2), tiny numeric(6,2), count integer, rate numeric(6,2), whole integer"
    people.source("people", columns, [(1, "10.25", "0.25", 3, "1.5", 4)])
    edit("Old", pay="numeric(6,2)", tiny="numeric(14,12)", count="integer", rate="numeric(6,2)", whole="numeric(5,0)")
    people.build("2026-03-01", "--exclude", "path:models/marts")
    tables = ["intermediate.jrn_src__people", "intermediate.pe_pay_person_pay", "intermediate.pe_rat_person_rate"]
    for name in tables:
        table = table_of(people, name)
        tags = {"policyTags": PolicyTagList([TAG]).to_api_repr()}
        table.schema = [
            SchemaField.from_api_repr(field.to_api_repr() | (tags if field.name.endswith(("pay", "rate")) else {}))
            for field in table.schema
        ]
        people.engine.client.update_table(table, ["schema"])
    before = tagged()
    assert before == {name: [TAG] for name in ("person__pay", "person__rate", "pay", "rate")}

    edit("New", pay="numeric(6,2)", tiny="float", count="numeric(12,2)", rate="numeric(9,3)", whole="integer")
    people.build("2026-03-02", "--exclude", "path:models/marts")

    assert tagged() == before
    assert table_of(people, tables[1]).schema[1].description.startswith("New")
    altered = [re.findall(r"alter column `(\w+)` set data type (\S+)", job["sql"]) for job in people.engine.emulator.jobs()]  # fmt: skip
    assert [pair for pairs in altered for pair in pairs] == [
        (name, "numeric(9,3)") for name in ("person__rate", "rate")
    ]
    stored = people.engine.run("select person__pay, person__tiny, person__count, person__rate, person__whole from intermediate.jrn_src__people")  # fmt: skip
    assert stored == [(Decimal("10.25"), 0.25, Decimal(3), Decimal("1.5"), 4)]
    people.expect("jrn_src__people", "_batch _loaded_at", (1, "2026-03-01"))
    assert [type(value) for value in stored[0]] == [Decimal, float, Decimal, Decimal, int]
    assert table_of(people, tables[0]).clustering_fields == ["_batch", "_is_latest", "_valid_from"]


def test_json_takes_any_number(people):
    people.source(
        "people", "id integer, place text", [(1, '{"lat": 67.174118, "wide": 123456789012345678901234567890}')]
    )
    people.sheet(**SHEET, attributes="anchor,name,type\nperson,place,json")
    people.build(None, "--select", "+jrn_src__people")
    [(place,)] = people.rows("jrn_src__people", "person__place")
    assert json.loads(place)["lat"] == 67.174118


def test_a_label_is_no_edit_and_an_update_is(people):
    def load():
        return people.build(None, "--select", "+jrn_src__people")["jrn_src__people"].adapter_response["code"]

    people.source("people", "id integer", [(1,)])
    people.sheet(**SHEET)
    load()
    journal = table_of(people, "intermediate.jrn_src__people")
    journal.labels = {"owner": "finance"}
    people.engine.client.update_table(journal, ["labels"])
    assert load() == "LOAD" or not people.engine.emulator  # Google's own takes half an hour to be believed
    people.query("update intermediate.jrn_src__people set _changed = null where true")
    assert load() == "REREAD"
