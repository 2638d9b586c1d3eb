"""Grids from Google Sheets."""

import datetime as dt
import os
import re
from typing import Any

from generator.faults import Refusal
from generator.sheet import cells
from generator.sheet.cells import Cell, Grid, filled_down, refuse_past, tab_of
from generator.sheet.schema import TABS

LAST_SERIAL_DAY = 2_958_465  # 9999-12-31
FIELDS = "sheets(properties(title),merges,data(rowData(values(formattedValue,effectiveValue))))"
BUSY = (429, 500, 502, 503, 504)
RETRIES, BACKOFF_SECONDS = 6, 1.0  # the waits double, and together outlast the minute by which Google counts its quota


def read_google(key: str) -> dict[str, Grid | None]:
    try:
        import gspread
    except ImportError:
        raise Refusal("Reading Google Sheets needs the extra `sheets`: install dbt-anchor[sheets].") from None
    from requests.adapters import HTTPAdapter
    from urllib3.util import Retry

    key_file = os.environ.get("DBT_ANCHOR_GOOGLE_KEY")
    if not key_file:
        raise Refusal(
            "Set DBT_ANCHOR_GOOGLE_KEY to a service account's key file, and share the sheet with that account."
        )
    try:
        client = gspread.service_account(key_file, scopes=["https://www.googleapis.com/auth/spreadsheets.readonly"])
        client.set_timeout(60)
        retry = Retry(
            RETRIES, connect=1, read=1, status_forcelist=BUSY, backoff_factor=BACKOFF_SECONDS, raise_on_status=False
        )
        client.http_client.session.mount("https://", HTTPAdapter(max_retries=retry))
        fetch = client.http_client.fetch_sheet_metadata
        titles = [tab["properties"]["title"] for tab in fetch(key, {"fields": "sheets(properties(title))"})["sheets"]]
        ranges = [gspread.utils.absolute_range_name(title) for title in titles if tab_of(title) in TABS]
        # One request for all cells, so that they are of one moment.
        tabs = fetch(key, {"ranges": ranges, "fields": FIELDS})["sheets"] if ranges else []
    except Exception as error:  # from the file, the sign-in, the network or the API
        advice = "Check the address, the key file, and that the sheet is shared with the service account."
        if isinstance(error, gspread.exceptions.APIError) and error.response.status_code in BUSY:
            advice = f"Google is busy, or its quota is used up: {RETRIES + 1} tries failed. Try again in a few minutes."
        raise Refusal(f"The Google sheet can't be read ({error}). {advice}") from error
    return dict.fromkeys(titles) | {grid.title: grid for grid in map(_grid, tabs)}


def _grid(tab: dict[str, Any]) -> Grid:
    title = tab["properties"]["title"]
    rows = [list(map(_cell, row.get("values", []))) for part in tab.get("data", []) for row in part.get("rowData", [])]
    while rows and not any(cell is not None for cell in rows[-1]):
        rows.pop()  # formatted, but blank
    refuse_past(cells.MOST_ROWS, len(rows), title, "rows")
    merges = [
        (area.get("startRowIndex", 0), area["endRowIndex"] - 1, area.get("startColumnIndex", 0))
        for area in tab.get("merges", [])
    ]
    return Grid(title, filled_down(rows, merges))


def _cell(cell: dict[str, Any]) -> Cell:
    """A date is stored as a count of days, and shown in the sheet's locale, so it takes both to know one."""
    shown, value = cell.get("formattedValue"), cell.get("effectiveValue", {})
    stored: Cell = value.get("numberValue", value.get("boolValue", shown))
    if type(stored) is int and 366 < stored <= LAST_SERIAL_DAY and not re.fullmatch(r"[\d\s,]+(\.0+)?", shown or ""):
        return dt.date(1899, 12, 30) + dt.timedelta(days=stored)
    return stored
