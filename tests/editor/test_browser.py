"""Each job of the editor, done in Chromium as a user would."""

import re
import sqlite3
from contextlib import closing, contextmanager

import duckdb
import pytest
from playwright.sync_api import expect

from dbt_anchor.editor.worker import FOLDER
from tests.harness.editor import SHEET, User
from tests.harness.engines import DuckDB
from tests.harness.warehouse import Warehouse
from tools.editor import chromium, editor

pytestmark = pytest.mark.site
MARKUP = "<img src=x onerror=alert(1)>{{ 6 * 7 }}"
SHOP = """
    create table Customer (Id integer primary key, Name text, Tier text, Password text);
    create table Invoice (Id integer primary key, CustomerId integer references Customer (Id), Total integer);
    insert into Customer values (1, 'Ann', 'silver', 'hunter2'), (2, 'Bob', 'gold', 'hunter2');
    insert into Invoice values (1, 1, 10), (2, 1, 5), (3, 2, 7);
"""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=120_000)  # dbt's first parse, on a busy machine
    with chromium() as started:
        yield started


@contextmanager
def using(browser, address):
    user = User(browser, address)
    yield user
    user.context.close()
    assert user.mishaps == []


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    warehouse = Warehouse(DuckDB(folder), folder / "project")
    warehouse.source("clients", "id integer, name text, tier text, team_id integer", [(1, MARKUP, "silver", 7)])
    warehouse.source("teams", "id integer, name text, city text, size integer", [(7, "North", "Oslo", 3)])
    warehouse.sheet(**SHEET)
    warehouse.build("2026-03-01")
    warehouse.fill("clients", [(1, MARKUP, "gold", 7), (2, "Bob", "silver", 7)])
    warehouse.sheet(kpis=SHEET["kpis"].replace("Ann", "Bea"))
    warehouse.build("2026-03-08")
    with editor(warehouse.folder) as address:
        warehouse.address = address
        yield warehouse


@pytest.fixture
def user(browser, built):
    """Each test starts from the same sheet, with nothing unsaved."""
    sheet = {path: path.read_bytes() for path in (built.folder / "sheet").iterdir()}
    with using(browser, built.address) as user:
        yield user
        if list((built.folder / FOLDER).glob("unsaved*")):
            user.go("/review")
            user.click("Discard all")
            user.sees("Nothing is unsaved")
    for path, content in sheet.items():
        path.write_bytes(content)


def test_the_model_and_a_keys_history(user):
    expect(user.page.locator(".diagram .node")).to_have_count(3)  # two anchors and a knot
    user.press("Control+k")
    user.field("Search the sheet").fill("tier")
    expect(user.page.locator(".found")).to_have_text("client.tierattribute")
    user.press("Enter")
    user.arrive("client")
    user.field("Business key").fill("1")
    user.press("Enter")
    expect(user.page.locator(".timeline .bar")).to_have_text(["silver", "gold", MARKUP, "7"])
    expect(user.page.locator(".timeline .instant")).to_have_text(["2026-03-01", "2026-03-08"])

    user.page.locator(".diagram").locator("text", has_text="team").click()
    user.arrive("team")
    user.cell(1, "name").dblclick()
    user.pick("city")
    user.cell(1, "type").dblclick()
    expect(user.page.get_by_role("option", name="level")).to_contain_text("knot")
    user.pick("text")
    user.click("Add from the source")
    user.page.get_by_role("checkbox", name="size (integer)").click()
    user.click("Add as attributes")
    expect(user.page.locator(".diagram")).to_contain_text("size")
    user.sees("No faults")


def test_a_feeds_state_and_loads(user):
    user.follow("Sources", "Feeds")
    expect(user.page.locator(".listing .good")).to_have_text(["ok", "ok"])
    user.follow("src.clients", "src.clients")
    expect(user.page.locator(".chart")).to_have_attribute("aria-label", re.compile("keys changed.*2026-03-08"))


def test_previews_of_an_unsaved_mart_and_kpi(user, built):
    user.go("/marts?name=dim_client")
    user.type_in(user.cell(2, "column"), "rank")
    user.cell(2, "value").click()
    user.page.keyboard.type("[tier.")
    user.pick("position")
    user.press("Enter")
    user.click("Run the preview")
    expect(user.page.get_by_role("row", name="2026-03-01")).to_contain_text(f"{MARKUP}North1")
    user.page.get_by_text("SQL", exact=True).click()
    expect(user.page.locator(".code")).to_contain_text('as "rank"')

    user.go("/kpis?name=clients")
    expect(user.page.locator(".code .removed")).to_have_text("- Ann")
    user.field("sql_query").fill("select date '2026-03-02' as [date], sum([rank]) as [value] from ")
    user.page.keyboard.type("dim_c")
    user.pick("dim_client")
    expect(user.field("sql_query")).to_contain_text("from {{ ref('dim_client') }}")
    user.click("Run the preview")
    expect(user.page.locator(".chart").first).to_have_attribute("aria-label", re.compile(r", 4\b"))

    # It could not be opened for writing if the editor held it, and now the editor can't.
    with closing(duckdb.connect(built.engine.profile["path"])):
        user.click("Run the preview")
        user.sees("The DuckDB file is in use by another program")


def test_a_grid_takes_a_paste_fills_down_and_undoes(user):
    user.go("/sheet?tab=anchors")
    user.cell(2, "name").click()
    user.sees("name: The entity, such as")
    user.page.evaluate(
        "text => navigator.clipboard.writeText(text)", f'a\ttext\t\t\t\t"{MARKUP}\n""two"""\r\nb\ttxt\r\n'
    )
    user.press("Control+v")
    expect(user.cell(2, "description")).to_have_text(f'{MARKUP} "two"')
    expect(user.page.locator(".ag-cell.faulty")).to_have_text("txt")
    user.click("1 fault")
    user.page.get_by_role("link", name="anchors!B5").click()
    expect(user.cell(3, "key_type")).to_be_focused()
    user.arrive()

    user.press("Shift+ArrowUp", "Control+d")
    expect(user.cell(3, "key_type")).to_have_text("text")
    user.sees("No faults")
    user.press("Control+Delete")
    expect(user.cell(2, "name")).to_have_text("")
    user.press("Control+z", "Control+z")
    expect(user.cell(3, "key_type")).to_have_text("txt")


def test_a_rename_is_reviewed_and_saved_beside_anothers_edits(user, built):
    attributes = built.folder / "sheet/attributes.csv"
    before = attributes.read_text()
    user.go("/entity?name=client")
    other_tab = user.context.new_page()
    other_tab.goto("/sheet?tab=mappings")
    user.type_in(user.cell(0, "name"), "grade")
    expect(other_tab.locator(".ag-cell.changed")).to_have_text("[client.grade] desc, [client.name]")
    user.type_in(user.cell(1, "type"), "integer")
    user.sees("Review 3 changes")

    attributes.write_text(before.replace("client,name,text", "client,name,varchar"))
    user.follow("Choose whose edit stays", "Review")
    user.sees('type: yours is "integer", theirs is "varchar"')
    expect(user.page.get_by_role("button", name="Save")).to_be_disabled()
    user.click("Use mine")
    user.click("Run the plan")
    expect(user.page.get_by_role("status").first).to_contain_text("jrn_src__clients would be refused")

    user.go("/entity?name=client")
    user.type_in(user.cell(1, "type"), "varchar")
    user.press("Control+s")
    user.sees("Nothing would be refused")
    user.click("Save")
    user.sees("Saved.")
    assert attributes.read_text().splitlines() == [
        "anchor,name,type,historized,check,Notes,value,renamed_from",
        "client,grade,level,yes,,ask Ann,tier,tier",
        "client,name,varchar,,[name] <> [grade],",
        "team,name,text,,,",
    ]
    assert (built.folder / "models/intermediate/sales/cl_gra_client_grade_his.sql").exists()


def test_from_an_empty_project_and_a_sqlite_file_to_a_build(browser, duck, monkeypatch):
    with closing(sqlite3.connect(duck.folder / "shop.db")) as shop:
        shop.executescript(SHOP)
    with editor(duck.folder) as address, using(browser, address) as user:
        user.click("Browse a source")
        user.arrive("Browse and add tables")
        user.field("Name of the source").fill("shop")
        user.page.get_by_label("Address").fill("sqlite:///shop.db")
        user.click("List tables")
        user.click("Customer")
        expect(user.page.get_by_role("row", name="Ann")).to_have_text("1Annsilver•••••")
        user.page.get_by_role("checkbox").first.click()
        user.click("Draft the ticked tables")
        user.follow("Open the model", "The model")
        user.follow("customer", "customer")
        user.cell(1, "historized").dblclick()
        user.pick("yes")
        expect(user.page.locator(".diagram")).to_contain_text("◉ tier")

        user.follow("Marts", "Marts")
        user.click("New mart")
        user.field("Name").fill("dim_customer")
        user.choose("A row for each", "customer")
        user.choose("History", "period")
        user.click("Add")
        user.arrive("dim_customer")
        user.click("Run the preview")
        user.sees("Save, and run dbt build")

        user.follow("KPIs", "KPIs")
        user.click("New KPI")
        user.field("Name").fill("Invoices")
        user.field("Who answers for it").fill("Ann")
        user.choose("Start from a count of", "invoice_now")
        user.click("Add")
        user.arrive("Invoices")
        user.follow("Review", "Review")
        user.sees("marts.dim_customer")
        user.click("Save")
        user.sees("export DBT_ENV_SECRET_SOURCE_SHOP=…")

    monkeypatch.setenv("DBT_ENV_SECRET_SOURCE_SHOP", "sqlite:///shop.db")
    duck.command("extract")
    duck.build()
    duck.expect("marts.dim_customer", "name tier valid_to", ("Ann", "silver", None), ("Bob", "gold", None))
    duck.expect("marts.fct_dm_kpi", "value", (3,))
    assert len(duck.rows("cu_tie_customer_tier_his", "valid_from")) == 2


def test_an_analysts_save_is_taken_up_by_sync(browser, duck):
    settings = duck.folder / "dbt_project.yml"
    settings.write_text(settings.read_text().replace("vars:", "vars:\n  sync: true"))
    duck.sheet(
        kpis='metric_name_en,owner,start_date,cron,sql_query\none,Ann,2026-03-01,@daily,"select current_date as [date], 1 as [value]"\n'
    )
    deployed = (duck.folder / "sheet.lock").read_text()
    with editor(duck.folder, "--analysts") as address, using(browser, address) as user:
        user.go("/sheet?tab=anchors")
        user.sees("The tab anchors is left to an engineer")
        user.go("/kpis?name=one")
        user.field("owner").fill("Bea")
        user.follow("Review 1 change", "Review")
        user.click("Save")
        user.sees("Took up kpis!B2")
    assert (duck.folder / "sheet.lock").read_text() == deployed
    assert "Bea" in (duck.folder / ".sync/current/sheet.lock").read_text()
