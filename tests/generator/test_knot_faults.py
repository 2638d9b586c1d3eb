"""Faults in knots, and in the cells that name them."""

import pytest

from generator.faults import Refusal
from generator.generate import read_warehouse
from generator.project import Project
from tests.generator.test_faults import GOOD, MAPPING
from tests.harness.warehouse import write_sheet

KNOTS = "name,type,value\nlevel,,low\nlevel,,high\nmedium,,\n"
ATTRIBUTES = "anchor,name,type,accepted_values\nclient,urgency,level,\nclient,channel,medium,\nclient,city,text,\n"


@pytest.fixture
def read(tmp_path):
    def read(**tabs):
        (tmp_path / "sheet").mkdir()
        (tmp_path / "dbt_project.yml").write_text("name: shop\n")
        write_sheet(tmp_path, **GOOD | {"knots": KNOTS, "attributes": ATTRIBUTES} | tabs)
        return read_warehouse(Project(tmp_path), None)

    return read


@pytest.mark.parametrize(("tab", "text", "message"), [
    ("knots", KNOTS + "level,,low", "knots!C5: knots!C2 has the same value"),
    ("knots", KNOTS + 'n,"numeric(3,1)",1\nn,,1.0', "knots!C6: knots!C5 has the same value"),
    ("knots", KNOTS + "level,,", "knots!C5: level has other rows, so this one needs a value"),
    ("knots", KNOTS + "n,integer,1\nn,text,2", "knots!B6: knots!B5 says otherwise"),
    ("knots", KNOTS + "n,integer,one", 'knots!C5: "one" is not a value of the type integer'),
    ("knots", KNOTS + "n,integer,3000000000", "knots!C5: \"3000000000\" is not a value"),
    ("knots", KNOTS + 'n,"numeric(3,1)",1.25', 'knots!C5: "1.25" is not a value'),
    ("knots", KNOTS + "n,timestamptz,2026-01-01 10:00", "knots!C5: this time would be read in each reader's own"),
    ("knots", KNOTS + "n,json,", "knots!B5: json can't be compared"),
    ("knots", KNOTS + "n,level,", 'knots!B5: type "level" is unknown'),
    ("knots", KNOTS + "string,,a", 'knots!A5: "string" is a type'),
    ("knots", KNOTS + "position,,a", 'knots!A5: "position" is another column'),
    ("knots", KNOTS + "".join(f"n,,{n}\n" for n in range(1001)), "knots!C1005: a knot has at most 1,000 values"),
    ("attributes", ATTRIBUTES + "client,a,levl,", 'attributes!C5: type "levl" is unknown. Did you mean "level"?'),
    ("attributes", ATTRIBUTES + "client,a,level,dire", 'attributes!D5: the knot level has no value "dire"'),
    ("attributes", ATTRIBUTES + "client,urgency,text,", "attributes!C5: attributes!C2 says otherwise"),
    ("mappings", MAPPING + "a,[urgency.descripton]", 'urgency has no "descripton". Choose from: description, position.'),
    ("mappings", MAPPING + "a,[city.position]", "mappings!C2: in [city.position], city has no position, as its type"),
    ("marts", "name,anchor\nlevel_values,client", 'marts!A2: this and knots!A2 would both be called "level_values"'),
], ids=lambda value: value[-20:])  # fmt: skip
def test_a_fault_says_where_and_what(read, tab, text, message):
    with pytest.raises(Refusal) as refusal:
        read(**{tab: text})
    assert message in str(refusal.value)


def test_an_attribute_stores_the_type_that_any_row_of_its_knot_gives(read):
    warehouse = read(knots="name,type,value\nLevel,,02\nmedium,,\nlevel,int,1")
    level, medium = warehouse.knots
    assert (list(level.values), medium.values) == (["2", "1"], {})
    assert [(item.knot, item.row.type) for item in warehouse.anchors[0].attributes] == [
        (level, "integer"),
        (medium, "text"),
        (None, "text"),
    ]
