"""Faults in fact tables and aggregates."""

import pytest

from generator.faults import Refusal
from generator.generate import generate
from generator.project import Project
from tests.generator.test_faults import GOOD
from tests.harness.warehouse import write_sheet

MARTS = "name,anchor,history,as_of,backdate\ndim_client,client,"
MAPPINGS = "mart,column,value,aggregate,choose,filter\ndim_client,a,"


@pytest.mark.parametrize(("tab", "text", "message"), [
    ("marts", MARTS + "period,[city],", "marts!D2: as_of makes a fact table"),
    ("marts", MARTS + "none,[tag.id],", "marts!D2: in [tag.id], one client can have many of tag"),
    ("marts", MARTS + "period,,yes", "marts!E2: backdate needs a since"),
    ("mappings", MAPPINGS + "[city],max,,", "mappings!D2: no path of this mapping leads from one client to many"),
    ("mappings", MAPPINGS + "[city],,,[city] > 1", "mappings!F2: filter needs an aggregate"),
    ("mappings", MAPPINGS + "[tag.id],max,[tag.bk],", "mappings!E2: choose is the order for the aggregate first"),
    ("mappings", MAPPINGS + "[tag.client.id],count,,", "mappings!C2: in [tag.client.id], one tag can have many"),
    ("mappings", MAPPINGS + "[owner.client.id],count,,", "person has several ties to client, so name one by its role"),
    ("mappings", MAPPINGS + "[tag.id],count,,[owner.agent.bk] > 1", "mappings!F2: [owner.agent.bk] and [tag.id] lead"),
    ("mappings", MAPPINGS + "[owner.agent.id],count,,[city] > 1", "mappings!F2: [city] must start with owner"),
    ("mappings", MAPPINGS + "[tags.id],count,,", 'mappings!C2: in [tags.id], client has no tie "tags"'),
    ("mappings", MAPPINGS + "[owner.valid_from],,,", "mappings!C2: in [owner.valid_from], valid_from must follow a hist"),
    ("mappings", MAPPINGS + "[tag.id],average,,", "count_distinct, first, max, min, sum.\n1 fault."),
    ("mappings", "mart,column,value,aggregate\ndim_client,a,[owner.agent.city],avg", "mappings!C2: avg needs a number"),
])  # fmt: skip
def test_a_fault_says_where_and_what(project, tab, text, message):
    write_sheet(project, **GOOD | {tab: text})
    with pytest.raises(Refusal) as refusal:
        generate(Project(project), None)
    assert message in str(refusal.value)
