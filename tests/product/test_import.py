"""The command `import`, from the file to the sheet's rows."""

import pytest

from dbt_anchor.importing.command import import_model
from generator.faults import Refusal
from generator.generate import read_warehouse
from generator.project import Project
from generator.sheet.template import empty_csvs, empty_workbook
from tests.harness.warehouse import write_sheet

SHOP = """<schema format="0.99">
    <tie><anchorRole role="livesIn" type="CI" identifier="false"/><anchorRole role="who" type="CU" identifier="true"/></tie>
    <tie timeRange="date"><role role="fan" type="CU" identifier="true"/><role role="of" type="CI" identifier="true"/></tie>
    <tie><role role="" type="CU" identifier="false"/><role role="" type="CU" identifier="false"/></tie>
    <tie timeRange="date">
        <anchorRole role="by" type="CU" identifier="true"/><knotRole role="at" type="TIE" identifier="true"/>
        <anchorRole role="to" type="CI" identifier="false"/>
    </tie>
    <knot mnemonic="TIE" descriptor="Tier" dataRange="tinyint"/>
    <anchor mnemonic="CU" descriptor="Customer" identity="bigint">
        <description>=Someone who buys, &amp; "pays" {{ 1 }}.</description>
        <metadata capsule="Sales"/>
        <attribute mnemonic="EMA" descriptor="EMail" dataRange="nvarchar(max)" timeRange="datetime">
            <metadata privacy="Encrypt"/><key stop="1" route="1st" of="CU"/>
        </attribute>
        <attribute mnemonic="TIE" descriptor="Tier" knotRange="TIE" timeRange=""/>
        <attribute mnemonic="VFR" descriptor="ValidFrom" dataRange="datetime2(7)"/>
        <attribute mnemonic="SPO" descriptor="Spot" dataRange="geography"/>
    </anchor>
    <anchor mnemonic="CI" descriptor="City" identity="int">
        <attribute mnemonic="COD" descriptor="Code" dataRange="char(3)">
            <key stop="1" route="1st" of="CI"/><key stop="10" route="1st" of="SA" branch="2"/>
        </attribute>
    </anchor>
    <nexus mnemonic="SA" descriptor="Sale" identity="int">
        <attribute mnemonic="DAY" descriptor="Day" dataRange="date"><key stop="1" route="1st" of="SA" branch="1"/></attribute>
        <attribute mnemonic="SUM" descriptor="Sum" dataRange="money"/>
        <role role="in" type="CI" identifier="false"><key stop="2" route="1st" of="SA" branch="2"/></role>
        <role role="of" type="TIE" identifier="false"/>
    </nexus>
</schema>"""
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "sheet").mkdir()
    (tmp_path / "dbt_project.yml").write_text("name: warehouse\n")
    for name, text in empty_csvs().items():
        (tmp_path / "sheet" / name).write_text(text)
    return Project(tmp_path)


def run(project, content, source="shop", sheet=None):
    path = project.root / "model.xml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return import_model(path, source, project, sheet or project.sheet)


def files(project):
    return {path.name: path.read_bytes() for path in (project.root / "sheet").iterdir()}


def anchors_of(project, sheet=None):
    return {anchor.name: anchor for anchor in read_warehouse(project, sheet).anchors}


def test_each_part_of_a_model_becomes_its_rows(project):
    said = run(project, SHOP.encode("utf-16"))
    anchors = anchors_of(project)
    assert {name: ([p.written for p in a.feed.row.key], a.row.key_type) for name, a in anchors.items()} == {
        "customer": (["id"], ("bigint",)),
        "city": (["code"], ("text",)),
        "sale": (["day", "in_city_code"], ("date", "text")),
        "customer_to_city": (["by_customer_id", "at_tier"], ("bigint", "integer")),
    }
    assert [
        (name, item.row.name, item.knot.name if item.knot else item.row.type, item.is_historized, item.row.unique)
        for name, anchor in anchors.items()
        for item in anchor.attributes
    ] == [
        ("customer", "e_mail", "text", True, True),
        ("customer", "tier", "tier", False, None),
        ("customer", "source_valid_from", "timestamp", False, None),
        ("customer", "spot", "text", False, None),
        ("city", "code", "text", False, None),
        ("sale", "day", "date", False, None),
        ("sale", "sum", "numeric(19,4)", False, None),
        ("sale", "of_tier", "tier", False, None),
        ("customer_to_city", "at_tier", "tier", False, None),
    ]
    assert [
        (name, tie.second.name, tie.role, tie.row.cardinality, tie.is_historized, tie.origin.partition(": ")[2])
        for name, anchor in anchors.items()
        for tie in anchor.ties
    ] == [
        ("customer", "city", "lives_in_city", "many-to-one", False, "lives_in_city_code"),
        ("customer", "city", "of_city", "many-to-many", True, "fan_customer_id, of_city_code"),
        ("customer", "customer", "other_customer", "one-to-one", False, "other_customer_id"),
        ("sale", "city", "in_city", "many-to-one", False, "in_city_code"),
        ("customer_to_city", "customer", "by_customer", "many-to-one", False, "by_customer_id"),
        ("customer_to_city", "city", "to_city", "many-to-one", True, "to_city_code"),
    ]
    customer = anchors["customer"].row
    assert (customer.domain, customer.description) == ("sales", '=Someone who buys, & "pays" {{ 1 }}.')
    for named in ("e_mail is marked as private", "e_mail can change", '"geography"', "sale: day, in_city_code, sum"):
        assert named in said


def test_a_second_import_adds_only_what_is_new_and_another_source_gets_other_names(project):
    run(project, SHOP)
    sources = project.root / "sheet/sources.csv"
    sources.write_text(sources.read_text().replace("current,code", "current,iata"))
    before = files(project)
    assert "There is nothing to add." in run(project, SHOP)
    assert files(project) == before

    grown = '<tie><role type="SA" identifier="true"/><role role="sentTo" type="CI"/></tie></schema>'
    assert "sale: sent_to_city_iata\n\nAdded rows: 1 to ties." in run(project, SHOP.replace("</schema>", grown))
    run(project, SHOP, source="web")
    anchors = anchors_of(project)
    assert (anchors["web_sale"].feed.origin, anchors["web_sale"].ties[0].second.name) == ("web.sale", "web_city")
    assert anchors["web_customer"].attributes[1].knot.name == "web_tier"


def test_an_unfinished_model_and_names_that_clash_still_generate(project):
    attributes = ["!Unnamed!", "!Unnamed!", "Id", "RoleName", "Null", "Имя", "x" * 500, "x" * 501]
    body = "".join(f'<attribute mnemonic="???" descriptor="{name}" dataRange=""/>' for name in attributes)
    said = run(
        project,
        f"""<schema><knot mnemonic="DAT" descriptor="Date" dataRange="json"/><knot mnemonic="P" descriptor="Position"/>
        <anchor mnemonic="US" descriptor="User">{body}<future/></anchor>
        <anchor mnemonic="UR" descriptor="UserRole"><attribute descriptor="Name" knotRange="???"/></anchor>
        <anchor mnemonic="???" descriptor="!Unnamed!"/><anchor mnemonic="???" descriptor="!Unnamed!"/>
        <tie><role role="???" type="???"/><role role="???" type="US"/></tie></schema>""",
    )
    anchors = anchors_of(project)
    assert list(anchors) == ["user", "user_role", "unnamed_anchor", "shop_unnamed_anchor"]
    assert len(anchors["user"].attributes) == len(attributes)
    for named in ("Line 5: this tie was left out", "<future> on line 2", "The knot date is called shop_date"):
        assert named in said


def test_a_workbook_takes_the_rows_too(project):
    book = project.root / "sheet.xlsx"
    book.write_bytes(empty_workbook())
    run(project, SHOP, sheet=str(book))
    assert anchors_of(project, str(book))["sale"].attributes[2].knot.type == "integer"


@pytest.mark.parametrize(("content", "message"), [
    ("", "line 1: this can't be read as XML"),
    (SHOP[:900], r"line \d+: this can't be read as XML"),
    ("<schema>é</schema>".encode("latin-1"), "can't be read as XML"),
    ('<?xml version="1.0" encoding="none"?><schema/>', "can't be read as XML"),
    ("<schema>&nowhere;</schema>", "undefined entity"),
    (f'<!DOCTYPE schema [<!ENTITY e0 "ha">{LAUGHS}]><schema date="&e12;"/>', "a DOCTYPE can declare entities"),
    ('<!DOCTYPE schema [<!ENTITY e SYSTEM "dbt_project.yml">]><schema>&e;</schema>', "a DOCTYPE can declare"),
    ("<html><anchor/></html>", "no model of Anchor Modeler's"),
    ("<schema/>", "no model of Anchor Modeler's"),
    (SHOP + " " * 10_000_000, "more than 10,000,000 bytes"),
    ("<schema>" + "<a/>" * 50_000, "at most 50,000 elements"),
    ("<a>" * 100, "nested at most 50 deep"),
    ("<schema>" + "<knot/>" * 3001 + "</schema>", "at most 3,000 anchors"),
    ("<schema><tie>" + "<role/>" * 51 + "</tie></schema>", "this tie may have at most"),
    (SHOP.replace('knotRange="TIE"', 'knotRange="CU"'), 'line 16: the knotRange "CU" of this attribute is not in'),
    (SHOP.replace('"true"', '"maybe"'), 'line 2: identifier is "maybe"'),
    (SHOP.replace('stop="10"', 'stop="ten"'), 'the stop "ten"'),
    (SHOP.replace("=Someone", "x" * 50_000), r"anchors!F2: this cell has more than .*row starts customer"),
], ids=lambda value: value[:20] if isinstance(value, str) else "bytes")  # fmt: skip
def test_a_bad_file_is_refused_and_changes_nothing(project, content, message):
    before = files(project)
    with pytest.raises(Refusal, match=message):
        run(project, content)
    assert files(project) == before


def test_a_faulty_sheet_is_not_added_to(project):
    write_sheet(project.root, anchors="name,key_type\nthing,float")
    with pytest.raises(Refusal, match="anchors!B2"):
        run(project, SHOP)
