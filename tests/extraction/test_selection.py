"""Which columns are copied and as what, with no warehouse."""

import uuid

import pytest

from dbt_anchor.extraction.dialects import dialect_of
from dbt_anchor.extraction.landing import PostgreSQL
from dbt_anchor.extraction.records import Details
from dbt_anchor.extraction.remote import Remote
from dbt_anchor.extraction.selection import select
from generator.faults import Refusal
from generator.generate import read_warehouse
from generator.init import init
from generator.project import Project
from tests.harness.warehouse import write_sheet


@pytest.fixture
def copied(tmp_path):
    """Each column of the first feed's copy, with its type and values."""
    init(tmp_path / "project", workbook=False)

    def read(**tabs):
        write_sheet(tmp_path / "project", **tabs)
        feeds = read_warehouse(Project(tmp_path / "project"), None).feeds
        with Remote(feeds[0].row.connection, tmp_path).connect() as connection:
            rows = select(dialect_of(connection), feeds[0], feeds, Details(), PostgreSQL).rows
            found = [list(row.values()) for batch in rows.batches() for row in batch.to_pylist()]
        return {column.name: (column.type, *(row[n] for row in found)) for n, column in enumerate(rows.columns)}

    return read


def test_only_the_columns_that_cells_name_are_copied(lite, copied):
    lite('create table t (id int, Name text, "a b" int, region, md5, gone, test, quoted, password, note, listed)')
    attributes = """
        anchor,name,type,value
        t,name,text,
        t,code,text,"md5([a b]) || {{ dbt_anchor.quoted('quoted') }} -- note"
    """
    feed = "source,table,connection,kind,key,filter,columns\ns,t,lite,current,id,REGION <> 'test',"
    tabs = {"anchors": "name,key_type,feed\nt,integer,t", "attributes": attributes}
    assert list(copied(sources=feed + "listed", **tabs)) == ["id", "Name", "a b", "region", "quoted", "listed"]
    assert "password" in copied(sources=feed + "*")
    with pytest.raises(Refusal, match=r"nope, named in sources!G2"):
        copied(sources=feed + "nope")
    bare = copied(sources="source,table,connection\ns,t,lite", anchors="name,key_type", attributes="anchor,name,type")
    assert "note" in bare
    assert "password" not in bare
    assert "password" in copied(sources="source,table,connection,columns\ns,t,lite,password")


def test_no_value_changes_what_another_row_means(lite, copied):
    lite("create table t (id integer, version integer, code numeric, raw); insert into t values (1, 9, 42, x'11ee')")
    tabs = {
        "sources": "source,table,connection,kind,key,choose,query\ns,t,lite,current,id,version desc,",
        "anchors": "name,key_type,feed\nt,integer,t",
        "attributes": "anchor,name,type\nt,code,text\nt,raw,text",
    }
    alone = {"id": ("bigint", "1"), "version": ("bigint", "9"), "code": ("text", "42"), "raw": ("text", "\\x11ee")}
    assert copied(**tabs) == alone
    lite("insert into t values (2, 10, 42.5, 'n/a')")
    assert {name: found[:2] for name, found in copied().items()} == alone

    lite("insert into t values (0, '', 1, 1)")
    for query in ("", "select * from t order by id"):
        with pytest.raises(Refusal, match=r"where id is 0, version has the value '', which does not fit .* `query`"):
            copied(sources=tabs["sources"] + query)
    mended = "\"select id, cast(nullif(version, '') as integer) as version, code, raw from t\""
    assert copied(sources=tabs["sources"] + mended)["version"] == ("bigint", "9", "10", None)


@pytest.mark.parametrize(
    ("source", "declared", "value", "problem"),
    [
        ("lite", "text", "'a' || char(0)", "NUL"),
        ("lite", "text", "cast(x'ff' as text)", "not UTF-8"),
        ("lite", "datetime", "'yesterday'", "type timestamp"),
        ("postgresql", "numeric(5,2)", "'NaN'", r"type numeric\(38,2\)"),
        ("postgresql", "numeric", "1 / 3.0", r"type numeric\(38,9\)"),
        ("postgresql", "json", "'\"\\u0000\"'", "NUL"),
        ("maria", "date", "'2026-01-00'", "type date"),
    ],
)
def test_a_value_that_cant_be_copied_is_named(source, declared, value, problem, request, copied):
    request.getfixturevalue(source)(
        f"create table t (id int, v {declared}); insert into t values (6, null), (7, {value})"
    )
    with pytest.raises(Refusal, match=f"In t, where id is '?7'?, v has the value .*{problem}") as refusal:
        copied(sources=f"source,table,connection\ns,t,{source}")
    assert "7" not in refusal.value.recorded
    if not declared.startswith(("text", "json")):
        found = copied(
            sources=f"source,table,connection,kind,key\ns,t,{source},current,id",
            anchors="name,key_type,feed\nt,integer,t",
            attributes="anchor,name,type\nt,v,text",
        )
        assert found["v"][0] == "text"


@pytest.mark.parametrize(
    ("source", "text"), [("maria", "varchar(4)"), ("postgresql", "citext"), ("lite", "text collate nocase")]
)
def test_a_foreign_key_is_copied_as_its_parents_spell_it(source, text, request, copied):
    request.getfixturevalue(source)(f"""{"create extension citext;" * (source == "postgresql")}
        create table country (code {text} primary key);
        create table city (code {text}, name {text}, primary key (code, name), foreign key (code) references country (code));
        create table t (id int, code {text}, name {text}, foreign key (code, name) references city (code, name));
        insert into country values ('NO'); insert into city values ('no', 'Oslo');
        insert into t values (1, 'No', 'OSLO'), (2, null, 'rome')""")
    found = copied(
        sources=f"source,table,connection,kind,key\ns,t,{source},current,id",
        anchors='name,key_type,feed\nt,integer,t\ncity,"text, text",',
        ties='anchor1,anchor2,cardinality,value\nt,city,many-to-one,"code, name"',
    )
    assert (found["code"], found["name"]) == (("text", "NO", None), ("text", "Oslo", "rome"))


def test_a_row_policy_is_refused_unless_a_query_means_it(postgresql, copied, monkeypatch, tmp_path):
    reader = f"reader_{uuid.uuid4().hex[:8]}"
    postgresql(f"""
        create role {reader} login; create table t (id int, pay int); grant select (id) on t to {reader};
        insert into t values (1, 5), (2, 6)""")
    remote = Remote("postgresql", tmp_path)
    monkeypatch.setenv(remote.variable, str(remote.url.set(username=reader)))
    feed = "source,table,connection,kind,key,query\ns,t,postgresql,current,id,"
    assert copied(sources=feed) == {"id": ("bigint", "1", "2")}
    postgresql("alter table t enable row level security; create policy one on t using (id = 1)")
    with pytest.raises(Refusal, match="row policy"):
        copied()
    assert copied(sources=feed + "select id from t") == {"id": ("bigint", "1")}
