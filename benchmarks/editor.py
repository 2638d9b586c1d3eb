"""How long the editor keeps its user waiting, in Chromium, with 200 anchors and 3,000 attributes."""

import time
from statistics import median

from playwright.sync_api import Page

from benchmarks.data_cases import Timings
from benchmarks.project_cases import anchors
from benchmarks.projects import Contender
from tools.editor import chromium
from tools.editor import editor as started

REPEATS = 5
PAGES = {  # each with what must be in sight
    "the whole model": ("/", ".diagram svg"),
    "a domain": ("/?domain=area3", ".diagram svg"),
    "an entity": ("/entity?name=thing70", ".ag-cell"),
    "the tab attributes": ("/sheet?tab=attributes", ".ag-cell"),
}


def editor(project: Contender, rows: int) -> Timings:
    project.sheet(**anchors(project, count=200, width=15, rows=1))
    with started(project.folder) as address, chromium() as browser:
        page = browser.new_page(base_url=address.partition("/?")[0])
        page.goto(address)
        for name, (path, part) in PAGES.items():
            yield f"showing {name}", median(_shown(page, path, part) for _ in range(REPEATS))
        page.wait_for_function("window.did_handshake")
        yield "from an edit to its fault", median(_fault(page, row) for row in range(REPEATS))


def _shown(page: Page, path: str, part: str) -> float:
    start = time.perf_counter()
    page.goto(path, wait_until="commit")
    page.wait_for_function("part => document.querySelector(part)", arg=part)
    return time.perf_counter() - start


def _fault(page: Page, row: int) -> float:
    cell = f'[row-index="{row}"] [col-id="historized"]'
    page.click(cell)
    page.keyboard.type("perhaps")
    start = time.perf_counter()
    page.keyboard.press("Enter")
    page.wait_for_function("cell => document.querySelector(cell + '.faulty')", arg=cell)
    return time.perf_counter() - start
