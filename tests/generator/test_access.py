"""Faults in who may read what, and what the files and sync make of it."""

import pytest
import yaml

from dbt_anchor.sync.access import with_deployed_access
from generator.faults import Faults, Refusal
from generator.generate import generate
from generator.project import Project
from generator.sheet.rows import read_records
from tests.harness.warehouse import write_sheet

ATTRIBUTES = (
    "anchor,name,type,check,access\nemployee,title,text,,\nemployee,pay,integer,,hr\nemployee,ill,boolean,,care\n"
)
MARTS = "name,anchor,where,source,schema,access\nstaff,employee,,,,\npaid,employee,,,,hr\nteams,team,,,,\n"
MAPPINGS = "mart,column,value,aggregate\nstaff,title,[title],\npaid,pay,[pay],\n"
SHEET = {
    "sources": "source,table,kind,key\ns,people,current,id",
    "anchors": "name,key_type,feed\nemployee,integer,people\nteam,integer,",
    "ties": "anchor1,anchor2,cardinality,value\nemployee,team,many-to-one,team",
    "attributes": ATTRIBUTES,
    "marts": MARTS,
    "mappings": MAPPINGS,
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sheet").mkdir()
    (tmp_path / "dbt_project.yml").write_text("name: shop\n")
    write_sheet(tmp_path, **SHEET)
    return tmp_path


@pytest.mark.parametrize(("tab", "text", "message"), [
    ("mappings", MAPPINGS + "staff,a,[pay] > 1,", "marts!F2: staff reads employee.pay, which is for hr. Write hr here"),
    ("mappings", MAPPINGS + "teams,a,[employee.pay],sum", "marts!F4: teams reads employee.pay"),
    ("mappings", MAPPINGS + "paid,a,[ill],", "Make a mart for each access, or write public"),
    ("mappings", MAPPINGS + "staff,a,(select 1 from {{ ref('paid') }}),", "staff reads paid, which is for hr"),
    ("marts", MARTS + "rich,employee,[pay] > 9,,,", "marts!F5: rich reads employee.pay"),
    ("marts", MARTS + "copy,,,ref('employee_now_hr'),,care", "marts!F5: copy reads employee_now_hr"),
    ("marts", MARTS + "copy,,,Marts_HR.employee_now,,", "marts!F5: copy reads marts_hr"),
    ("marts", MARTS + "other,employee,,,reports,hr", "marts!E5: a mart with this access is in the schema marts_hr"),
    ("marts", MARTS + "employee_now_hr,employee,,,,", 'attributes!E3 would both be called "employee_now_hr"'),
    ("attributes", ATTRIBUTES + "employee,a,text,pay > 1 or [ill],", "attributes!D5: this reads attributes for care"),
    ("readers", "role,access\nann,rh", 'readers!B2: access "rh" is unknown'),
    ("readers", "role,access\nann,hr\nann,care", "readers!A3: readers!A2 has this role too"),
    ("readers", 'role\n"ann, bob"', "readers!A2: write one role in each row"),
], ids=lambda value: value[-20:])  # fmt: skip
def test_a_fault_says_where_and_what(folder, tab, text, message):
    write_sheet(folder, **{tab: text})
    with pytest.raises(Refusal) as refusal:
        generate(Project(folder), None)
    assert message in str(refusal.value)


def test_a_total_may_be_public_and_a_model_takes_its_own_config(folder):
    write_sheet(folder, marts=MARTS + "payroll,team,,,,public", mappings=MAPPINGS + "payroll,total,[employee.pay],sum")
    own = "models: [{name: payroll, tags: money, meta: {owner: Ann}, config: {%s}, columns: [{name: total, tags: [pii]}]}]"
    (folder / "model_tests.yml").write_text(own % "tags: [daily], meta: {level: 0}")
    generate(Project(folder), None)
    models = yaml.safe_load((folder / "models/marts/core/schema.yml").read_text())["models"]
    payroll = next(model for model in models if model["name"] == "payroll")
    assert payroll["config"]["tags"] == ["money", "daily"]
    assert {"owner": "Ann", "level": 0, "access": "public"}.items() <= payroll["config"]["meta"].items()
    assert payroll["columns"][-1]["config"]["tags"] == ["pii"]

    (folder / "model_tests.yml").write_text(own % "schema: reports, meta: {access: hr}")
    with pytest.raises(Refusal, match=r"the sheet decides schema and meta\.access"):
        generate(Project(folder), None)


def test_sync_keeps_the_deployed_rows_of_marts_with_an_access(folder):
    deployed = read_records(str(folder / "sheet"), Faults())
    marts = MARTS.replace("hr", "public") + "payroll,team,,,,public\nmore,team,,,,"
    write_sheet(folder, marts=marts, mappings=MAPPINGS + "payroll,total,[employee.pay],sum\nmore,key,[bk],")
    records, edited = with_deployed_access(deployed, read_records(str(folder / "sheet"), Faults()))
    access = {record.cells["name"]: record.cells.get("access") for record in records["marts"]}
    assert access == {"staff": None, "teams": None, "more": None, "paid": "hr"}
    assert [record.cells["mart"] for record in records["mappings"]] == ["staff", "more", "paid"]
    assert edited == ["marts!F3", "marts!A5 (a new row)", "mappings!A4 (a new row)"]
