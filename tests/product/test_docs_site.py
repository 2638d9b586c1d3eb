"""The docs site, in a real browser."""

import functools
import json
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.behaviour.test_example import copy_example
from tests.harness.engines import DuckDB
from tests.harness.warehouse import Warehouse

pytestmark = pytest.mark.site

HOSTILE = "<b id=injected>bold</b> <img src=x onerror=document.title=1> {{ 1 / 0 }} {% enddocs %} a|b"


def test_the_site_shows_the_model_and_keeps_text_as_text(tmp_path):
    example = Warehouse(DuckDB(tmp_path), copy_example(tmp_path / "example"))
    tabs = {tab: (example.folder / f"sheet/{tab}.csv").read_text() for tab in ("anchors", "attributes")}
    example.sheet(
        anchors=tabs["anchors"].replace("A piece of work in Jira.", HOSTILE),
        attributes=tabs["attributes"].replace("The issue's title.", HOSTILE),
    )
    example.build()
    generating = example.start(command=["docs", "generate"], work="target")
    output = generating.communicate()[0]
    assert generating.returncode == 0, output

    site = example.folder / "target"
    manifest = json.loads((site / "manifest.json").read_text())
    nodes = manifest["nodes"]
    assert manifest["parent_map"]["model.dbt_anchor.issue_weekly"] == ["model.dbt_anchor.issue_now"]
    assert manifest["parent_map"]["model.dbt_anchor._after_launch_1"] == []
    assert "<img" not in json.dumps(nodes)
    assert all(node["description"] for node in nodes.values() if node["resource_type"] == "model")
    for name, table in json.loads((site / "catalog.json").read_text())["nodes"].items():
        assert all(nodes[name]["columns"][column]["description"] for column in table["columns"]), name

    browser_path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert browser_path, "Install Chromium or Chrome to test the docs site."
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        page = playwright.chromium.launch(executable_path=browser_path).new_page(
            viewport={"width": 1300, "height": 1500}
        )
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        expect(page.get_by_role("cell", name=HOSTILE)).to_be_visible(timeout=30_000)
        page.wait_for_function("document.querySelector('img[alt^=The]').naturalWidth > 300")
        expect(page.get_by_role("row", name="issue_weekly")).to_contain_text("At 06:00, only on Mondays (UTC)")
        expect(page.get_by_role("row", name="jira.changelog")).to_contain_text("At 03:00 every day (UTC)")
        expect(page.get_by_role("link", name="open_issues", exact=True)).to_be_visible()
        loads = page.get_by_role("row", name="jira.teams")
        expect(loads).to_contain_text("only of when each team was living")
        expect(loads.get_by_role("link")).to_have_text(["team_now"])
        page.screenshot(path=tmp_path / "front.png")

        for link, text in [("open_issues", "the 7 days before"), ("fct_team_monthly", "from marts._freshness")]:
            page.get_by_role("link", name=link, exact=True).click()
            expect(page.locator(".model-markdown").first).to_contain_text(text)
            expect(page.locator(".detail-value", has_text="{")).to_have_count(0)
            page.screenshot(path=tmp_path / f"{link}.png")
            page.go_back()

        page.get_by_role("link", name="issue", exact=True).first.click()
        description = page.locator(".model-markdown").first
        for text in (HOSTILE, "such as SHOP-1", "marts.issue_as_of(", "any number of sprint rows"):
            expect(description).to_contain_text(text)
        expect(page.locator(".detail-value", has_text="{")).to_have_count(0)
        page.get_by_role("cell", name="summary", exact=True).click()
        expect(page.get_by_text("jira_issues: summary").first).to_be_visible()
        page.screenshot(path=tmp_path / "entity.png")

        page.get_by_placeholder("Search for models").fill("lead time")
        expect(page.locator(".result-body h4").first).to_contain_text("fct_lead_time")
        expect(page.locator(".result-body h4", has_text="_after_")).to_have_count(0)
        page.get_by_placeholder("Search for models").fill("bold")
        expect(page.locator(".result-body").first).to_be_visible()
        assert page.locator("#injected, img[src=x]").count() == 0
        server.shutdown()
