"""A faulty sheet: every fault by tab and cell, and nothing written."""

import pytest

from generator.faults import Refusal
from generator.generate import generate
from generator.project import Project
from tests.harness.warehouse import generator, write_sheet

GOOD = {
    "sources": 'source,table,kind,key\ncrm,clients,current,id\ncrm,links,current,"a, b"',
    "anchors": "name,key_type,feed\nclient,integer,clients\nperson,integer,\ntag,integer,",
    "attributes": "anchor,name,type\nclient,city,text",
    "ties": """
        anchor1,anchor2,role2,cardinality,feed,value
        client,person,owner,many-to-one,,a
        client,person,agent,many-to-one,,b
        client,tag,,many-to-many,links,
    """,
    "marts": "name,anchor\ndim_client,client",
}
KPIS = "metric_name_en,owner,start_date,cron,sql_query,sensors,kpi_id\n"
MAPPING = "mart,column,value\ndim_client,"


@pytest.mark.parametrize(("tab", "text", "message"), [
    ("attributes", "anchor,name,type\nclient,seen,timestmp", 'attributes!C2: type "timestmp" is unknown. Did you mean "timestamp"?'),
    ("attributes", "anchor,name,type,historised\nclient,a,text,yes", 'attributes!D1: column "historised" is unknown. Did you mean "historized"?'),
    ("attributes", "anchor,name\nclient,a", "attributes!1:1: the header lacks type"),
    ("attributes", "anchor,name,type\nclient,,text", "attributes!B2: name is required"),
    ("attributes", "anchor,name,type\nclient,a,numeric(10,2)", "attributes!D2: this row has more cells than the header"),
    ("attributes", "anchor,name,type\nclient,valid_from,date", "attributes!B2: this and a column that dbt-anchor adds"),
    ("attributes", "anchor,name,type\nclient,owner_id,text", 'ties!C2: this and attributes!B2 would both be called "owner_id"'),
    ("attributes", "anchor,name,type\nperson,a,text", "the anchor person has no feed of its own"),
    ("attributes", "anchor,name,type,value\nclient,a,text,REG'", "attributes!D2: a quote is never closed"),
    ("attributes", "anchor,name,type,value\nclient,a,text,{{ oops", "attributes!D2: its Jinja is faulty"),
    ("attributes", "anchor,name,type,value\nclient,a,text,#REF!", "attributes!D2: this cell shows the formula error #REF!"),
    ("attributes", "anchor,name,type,renamed_from\nclient,a,text,b\nclient,b,text,", 'attributes!D2: "b" is still an attribute'),
    ("attributes", "anchor,name,type,feed\nclient,a,text,links", "attributes!D2: the feed links has a key of 2 parts"),
    ("atributes", "anchor", 'atributes.csv: this tab is unknown. Did you mean "attributes"?'),
    ("anchors", GOOD["anchors"] + "\nclient,text,", 'anchors!A5: this and anchors!A2 would both be called "cl_client"'),
    ("anchors", GOOD["anchors"] + "\nrate,float,", 'anchors!B5: a key can\'t be "float"'),
    ("anchors", "name,key_type,materialized\nclient,text,veiw", 'anchors!C2: materialization "veiw" is unknown. Did you mean "view"?'),
    ("sources", GOOD["sources"] + "\nerp,clients,current,id", "anchors!C2: several sources have a feed"),
    ("sources", GOOD["sources"] + "\nerp,pasts,history,id", "a history feed needs a valid_from"),
    ("sources", GOOD["sources"] + "\nerp,ref('nothing'),,", 'sources!B4: model "nothing" is unknown'),
    ("sources", "source,table,cron\ncrm,a,0 1 * * *\ncrm,b,0 2 * * *", 'sources!C3: the DAG "am_crm" has the cron "0 1 * * *"'),
    ("ties", "anchor1,anchor2,cardinality,value\nclient,client,many-to-one,a", 'both ends would be called "client_id"'),
    ("mappings", MAPPING + "a,[cty]", 'mappings!C2: in [cty], client has no attribute "cty". Choose from: city, agent.…, bk'),
    ("mappings", MAPPING + "a,[person.bk]", "several ties to person, so name one by its role. Choose from: agent, owner."),
    ("mappings", MAPPING + "a,[tag.bk]", "one client can have many of tag"),
    ("mappings", MAPPING + "client_id,[city]", "mappings!B2: this and a column that dim_client has anyway"),
    ("marts", "name\nfct_missing", 'marts!A2: hand-written model "fct_missing" is unknown'),
    ("marts", "name,anchor,week_day\ndim_client,client,1.3", "marts!C2: the spreadsheet has turned this list into a number"),
    ("marts", "name,anchor,history,since\ndim_client,client,daily,01/02/2026", "could have the day or the month first"),
    ("marts", "name,source,launch_order\na,ref('b'),1\nb,ref('client_now'),2", "marts!C2: these wait for each other"),
    ("marts", "name,source\nsales,marts.sales", "marts!B2: the mart would replace its own source"),
    ("marts", "name,source,schema,alias\nm,a.b,crm,Clients", "marts!D2: this and the source table of sources!B2"),
    ("marts", "name,source,schema,alias\nm,a.b,intermediate,cl_client", "marts!D2: this and a model would both"),
    ("marts", "name,anchor,month_day\ndim_client,client,last-1", 'marts!C2: "last-1" runs backwards'),
    ("attributes", "anchor,name,type,value\nclient,a,text,(select 1 from {{ ref('client_now') }})", "attributes!D2: these wait"),
    ("ties", "anchor1,anchor2,cardinality,value\nclient,tag,many-to-one,{{ ref('no') }}", 'ties!D2: model "no" is unknown'),
    ("kpis", KPIS + "a,me,2026-01-01,@daily,\"select {{ source('crm', 'no') }}\",,", 'kpis!E2: source "crm.no" is unknown'),
    ("tables", "table,option,option_value\ndim_clent,description,x", 'tables!A2: table "dim_clent" is unknown. Did you mean "dim_client"?'),
    ("fields", "table,field,description\nclient_now,town,x", 'fields!B2: column "town" is unknown'),
    ("kpis", KPIS + "a,me,2026-01-01,0 0 31 2 *,select 1,,", 'kpis!D2: cron "0 0 31 2 *" is faulty'),
    ("kpis", KPIS + "a,me,2026-01-01,@daily,select 1,kpi_b,\nb,me,2026-01-01,@daily,select 1,kpi_a,", "kpis!F2: these DAGs wait"),
    ("kpis", KPIS + "a,me,2026-01-01,@daily,select 1,,1\nb,me,2026-01-01,@daily,select 1,,1", "kpis!G3: a has the id 1 too"),
    ("kpis", KPIS + "a,me,2026-01-01,@daily,select * from {{ ref('client_nw') }},,", 'kpis!E2: model "client_nw" is unknown'),
])  # fmt: skip
def test_a_fault_says_where_and_what(project, tab, text, message):
    write_sheet(project, **GOOD | {tab: text})
    with pytest.raises(Refusal) as refusal:
        generate(Project(project), None)
    assert message in str(refusal.value)


def test_all_faults_come_at_once_and_nothing_is_written(project):
    before = sorted(project.rglob("*"))
    write_sheet(
        project,
        **GOOD | {"attributes": "anchor,name,type,historized\nclint,a,txt,maybe", "mappings": MAPPING + "a,[b]"},
    )
    done = generator("--project-dir", project)
    assert done.returncode == 1
    places = [line.partition(":")[0] for line in done.stderr.splitlines()]
    assert sorted(places[:-1]) == ["attributes!A2", "attributes!C2", "attributes!D2", "mappings!C2"]
    assert sorted(project.rglob("*")) == before


def test_a_model_that_the_user_also_describes_is_named_with_their_file(project):
    (project / "models/fct_mine.sql").write_text("select 1")
    (project / "models/mine.yml").write_text("models:\n  - name: fct_mine\n")
    write_sheet(project, tables="table,option,option_value\nfct_mine,description,Mine.")
    with pytest.raises(Refusal, match=r"tables!A2: fct_mine is described both by the sheet and by models/mine\.yml"):
        generate(Project(project), None)


def test_a_folder_with_no_tabs_is_not_an_empty_sheet(project, tmp_path):
    with pytest.raises(Refusal, match="Is this the right sheet"):
        generate(Project(project), str(tmp_path))


def test_a_tab_saved_in_another_format_is_not_an_absent_one(project):
    (project / "sheet/kpis.csv").rename(project / "sheet/kpis.csv.txt")
    with pytest.raises(Refusal, match=r"Save it as kpis\.csv"):
        generate(Project(project), None)


def test_kpis_cannot_swap_ids(project):
    rows = "a,me,2026-01-01,@daily,select 1,,{}\nb,me,2026-01-01,@daily,select 1,,{}"
    write_sheet(project, kpis=KPIS + rows.format("", ""))
    generate(Project(project), None)
    write_sheet(project, kpis=KPIS + rows.format(2, 1))
    with pytest.raises(Refusal, match="kpis!G2: the id 2 and its values belong to b"):
        generate(Project(project), None)
