"""What a cell offers as one types: its choices, the sheet's names, paths, refs and the source's columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from dbt_anchor.drafting.catalogue import SourceColumn
from dbt_anchor.drafting.names import as_sql
from dbt_anchor.editor.checking import Checked
from dbt_anchor.editor.paths import PATH_COLUMNS, next_steps, root_of
from dbt_anchor.editor.renaming import ANCHOR_CELLS, FEED_CELLS
from dbt_anchor.names import identifier
from generator.api import Project
from generator.files.marts import mart_node
from generator.model.entities import Feed
from generator.sheet.editing import Cells
from generator.sheet.schema import columns

# The cells that name a source's columns.
SOURCE_COLUMNS = {
    "sources": ("key", "valid_from", "valid_to", "deleted", "filter", "choose", "increment", "columns"),
    "attributes": ("name", "value"),
    "ties": ("value",),
}
LISTS = {("anchors", "feed"), ("anchors", "key_type"), ("mappings", "mart"), ("kpis", "sensors")}
Choices = Iterable[tuple[str, str]]  # each with a word about it


@dataclass(frozen=True)
class Offer:
    label: str
    detail: str
    text: str  # what replaces the part that was typed


@dataclass(frozen=True)
class Typing:
    tab: str
    column: str
    cells: Cells
    before: str  # the cell's text up to the caret
    after: str = ""

    def feed(self, checked: Checked) -> Feed | None:
        """The feed whose columns this cell names."""
        cells = self.cells
        if self.column not in SOURCE_COLUMNS.get(self.tab, ()):
            return None
        if self.column == "name" and "name" in cells:
            return None  # it is being renamed, and Enter must not take a column for the new name
        if self.tab == "sources":
            written = (cells.get("source", "").lower(), cells.get("table"))
            return next((feed for feed in checked.feeds if (feed.row.source, feed.row.table) == written), None)
        anchor = checked.anchor(cells.get("anchor", cells.get("anchor1", "")))
        if "feed" in cells:
            return checked.feed(cells["feed"])
        return anchor.feed if anchor else None


def suggest(typing: Typing, checked: Checked, project: Project, source: list[SourceColumn]) -> tuple[str, list[Offer]]:
    """The end of the text that is being completed, and the offers for it."""
    before, tab, column = typing.before, typing.tab, typing.column
    if ref := re.search(r"""\bref\(\s*(['"])(\w*)$""", before):
        is_in_jinja = before.count("{{") > before.count("}}")
        closing = "" if re.match(r"""\w*['"]""", typing.after) else f"{ref[1]})" + " }}" * is_in_jinja
        return ref[2], [Offer(name, detail, name + closing) for name, detail in models(checked, project)]
    if column in PATH_COLUMNS.get(tab, ()):
        return _path(typing, checked)
    if column == "sql_query":
        return _query(before, typing.after, checked, project)
    if (tab, column) == ("attributes", "name"):
        return before, _plain((item.name, item.type) for item in source if item.name == identifier(item.name))
    if column in SOURCE_COLUMNS.get(tab, ()):
        return _column(before, typing.after, [(item.name, item.type) for item in source])
    typed = re.split(r"[,;]\s*", before)[-1] if (tab, column) in LISTS else before
    return typed, _plain(_choices(typing, checked, project))


def models(checked: Checked, project: Project) -> Choices:
    marts = checked.warehouse.marts if checked.warehouse else []
    found = {mart.name: "mart" for mart in marts}
    found |= {anchor.perspective(kind): "view" for anchor in checked.anchors for kind in ("now", "history")}
    found |= {anchor.aliases: "view" for anchor in checked.anchors if anchor.same_as}
    found |= {knot.view: "knot" for knot in (checked.warehouse.knots if checked.warehouse else [])}
    found |= {name: "hand-written" for name in project.node_files if name not in found}
    found |= {tie.table: "tie" for anchor in checked.anchors for tie in anchor.ties if tie.is_many_to_many}
    return (found | {feed.staging: "staging" for feed in checked.feeds}).items()


def _plain(choices: Choices) -> list[Offer]:
    return [Offer(name, detail, name) for name, detail in dict(choices).items()]


def _path(typing: Typing, checked: Checked) -> tuple[str, list[Offer]]:
    root = root_of(typing.tab, typing.cells, checked)
    opened = re.search(r"\[([\w.]*)$", typing.before)
    if not root or not (opened or re.fullmatch(r"\w*", typing.before + typing.after)):
        return "", []
    *steps, typed = (opened[1] if opened else typing.before).split(".")
    opening = "" if opened else "["
    closing = "" if re.match(r"[\w.]*\]", typing.after) else "]"
    return typed, [
        Offer(name, detail, opening + name + ("" if name.endswith(".") else closing))
        for name, detail in next_steps(root, [step.lower() for step in steps])
        if typing.tab != "attributes" or not name.endswith(".")
    ]


def _column(before: str, after: str, choices: Choices, is_alone: bool = True) -> tuple[str, list[Offer]]:
    if opened := re.search(r"\[([^\[\]]*)$", before):
        closing = "" if re.match(r"[^\[\]]*\]", after) else "]"
        return opened[1], [Offer(name, detail, name + closing) for name, detail in choices]
    if is_alone and (item := re.fullmatch(r"(?:[^()]*,\s*)?(\w*)", before)):
        return item[1], [Offer(name, detail, as_sql([name])) for name, detail in choices]
    return "", []


def _query(before: str, after: str, checked: Checked, project: Project) -> tuple[str, list[Offer]]:
    if table := re.search(r"\b(?:from|join)\s+(\w*)$", before, re.IGNORECASE):
        return table[1], [Offer(name, note, f"{{{{ ref('{name}') }}}}") for name, note in models(checked, project)]
    if window := re.search(r"'\{(\w*)$", before):
        closing = "" if re.match(r"\w*\}", after) else "}'"
        return window[1], [Offer(name, "of the window", name + closing) for name in ("start_date", "end_date")]
    known = {name: model for model, names in _columns(checked) if f"'{model}'" in before + after for name in names}
    return _column(before, after, known.items(), is_alone=False)


def _columns(checked: Checked) -> Iterable[tuple[str, list[str]]]:
    """Those of the models that the sheet alone defines."""
    for mart in checked.warehouse.marts if checked.warehouse else []:
        if mart.anchor:
            yield mart.name, list(mart_node(mart).columns)
    for anchor in checked.anchors:
        names = [anchor.id, anchor.bk, *(item.column for item in anchor.attributes)]
        names += [tie.column for tie in anchor.to_one]
        yield anchor.perspective("now"), names
        yield anchor.perspective("history"), [*names, "valid_from", "valid_to"]


def _choices(typing: Typing, checked: Checked, project: Project) -> Choices:
    tab, column, warehouse = typing.tab, typing.column, checked.warehouse
    yield from ((name, "") for name in columns(tab)[column].offers)
    if not warehouse:
        return
    if column in ANCHOR_CELLS.get(tab, ()):
        yield from ((anchor.name, anchor.row.domain) for anchor in checked.anchors)
    elif column in FEED_CELLS.get(tab, ()):
        names = [feed.name for feed in checked.feeds]
        yield from ((f.name if names.count(f.name) == 1 else f.full_name, f.origin) for f in checked.feeds)
    elif (tab, column) == ("attributes", "type"):
        yield from ((knot.name, "knot") for knot in warehouse.knots)
    elif (tab, column) == ("mappings", "mart"):
        yield from ((mart.row.name, mart.anchor.name) for mart in warehouse.marts if mart.anchor)
    elif (tab, column) == ("marts", "source"):
        yield from ((f"ref('{name}')", detail) for name, detail in models(checked, project))
    elif column == "table" and tab != "sources":
        yield from models(checked, project)
    elif column == "domain":
        yield from ((anchor.row.domain, "") for anchor in checked.anchors)
    elif column == "sensors":
        yield from ((dag.id, dag.kind) for dag in warehouse.dags.values())
