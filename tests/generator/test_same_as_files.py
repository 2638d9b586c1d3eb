"""What the generator makes of a same-as tie, and its faults."""

import pytest

from generator.faults import Refusal
from generator.generate import generate
from generator.init import init
from generator.project import Project
from tests.harness.warehouse import write_sheet

TIES = "anchor1,anchor2,role2,cardinality,historized,feed,value\nsale,client,,many-to-one,,,client\n"


def generated(folder, tie):
    init(folder, workbook=False)
    write_sheet(
        folder,
        sources="source,table,kind,key\ncrm,clients,current,id\nshop,sales,current,id\nmdm,links,current,id",
        anchors="name,key_type,feed\nclient,integer,clients\nsale,integer,sales",
        ties=TIES + tie,
    )
    generate(Project(folder), None)


@pytest.mark.parametrize(("tie", "message"), [
    ("client,sale,,same-as,,links,a", "ties!B3: same-as links keys of one anchor"),
    ("client,client,twin,same-as,,links,a", "ties!C3: a same-as link has no roles"),
    ("client,client,,same-as,yes,links,a", "ties!E3: a same-as link has no roles and no rule, and holds for all time"),
    ("client,client,,same-as,,links,", "ties!G3: give the key of client here"),
])  # fmt: skip
def test_a_fault_names_its_cell(tmp_path, tie, message):
    with pytest.raises(Refusal, match=message):
        generated(tmp_path, tie)


def test_the_site_shows_links_and_their_dag_builds_what_points_to_them(tmp_path):
    def text_of(pattern):
        return "".join(path.read_text(encoding="utf-8") for path in tmp_path.glob(pattern))

    generated(tmp_path, "client,client,,same-as,,links,a")
    assert "same as 1" in text_of("assets/**/*.svg")
    assert "Duplicates are merged" in text_of("models/marts/**/*.yml")
    for model in ("same_as_client", "client_aliases", "_wide_client", "sa_cl_sale_client", "_wide_sale"):
        assert model in text_of("dags/**/*mdm*.py")
