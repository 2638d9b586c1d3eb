"""The model as a picture that Graphviz lays out. Its marks are the docs site's: a double ring means history."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import urlencode

from pygraphviz import AGraph

from generator.model.entities import Anchor, Attribute, Tie

MOST_WITH_ATTRIBUTES = 10  # anchors in one picture
MOST_ATTRIBUTES = 12
MOST_NEIGHBOURS = 24
RED, PALE, INK, GREY, LINE = "#c2412d", "#fbeeeb", "#22262b", "#6b7280", "#8a8f98"


def of_anchors(anchors: list[Anchor]) -> str:
    """These anchors, and in a paler colour the others that they are tied to."""
    graph = _graph()
    ties = list(dict.fromkeys(tie for anchor in anchors for tie in [*anchor.ties_and_links, *anchor.incoming]))
    others = list(dict.fromkeys(end for tie in ties for end in (tie.first, tie.second) if end not in anchors))
    most = 0 if len(anchors) > MOST_WITH_ATTRIBUTES else MOST_ATTRIBUTES
    for anchor in anchors:
        _add_anchor(graph, anchor, most)
    for anchor in others[:MOST_NEIGHBOURS]:
        graph.add_node(anchor.name, label=anchor.name, fillcolor=PALE, color=PALE, **_link("/entity", name=anchor.name))
    if rest := len(others[MOST_NEIGHBOURS:]):
        graph.add_node("more neighbours", label=f"and {rest} more", shape="plain", style="", fontcolor=GREY)
    for tie in ties:
        if graph.has_node(tie.first.name) and graph.has_node(tie.second.name):
            _add_tie(graph, tie)
    return _svg(graph)


def of_domains(anchors: list[Anchor]) -> str:
    """For a model that is too large for one picture."""
    graph = _graph()
    for domain, count in Counter(anchor.row.domain for anchor in anchors).items():
        label = (
            f'<<b>{escape(domain)}</b><br/><font color="{GREY}">{count} {"anchor" if count == 1 else "anchors"}</font>>'
        )
        graph.add_node(domain, label=label, fillcolor=PALE, color=RED, **_link("/", domain=domain))
    pairs = Counter((tie.first.row.domain, tie.second.row.domain) for anchor in anchors for tie in anchor.ties)
    for (first, second), count in pairs.items():
        if first != second:
            graph.add_edge(first, second, label=f" {count} ")
    return _svg(graph)


def width(svg: str) -> float:
    return float(svg.partition('width="')[2].partition("pt")[0])


def _graph() -> Any:
    graph = AGraph(directed=True, strict=False, rankdir="LR", nodesep=0.25, ranksep=0.7, bgcolor="transparent", pad=0.1)
    graph.graph_attr.update(pack=24, packmode="array_t4")
    graph.node_attr.update(
        shape="box", style="rounded,filled", fontname="Arial", fontsize=10, fontcolor=INK, height=0.35
    )
    graph.edge_attr.update(color=LINE, fontname="Arial", fontsize=9, fontcolor=GREY, arrowsize=1.0)
    return graph


def _link(path: str, **query: str) -> dict[str, str]:
    return {"href": f"{path}?{urlencode(query)}", "tooltip": f"Open {next(iter(query.values()))}"}


def _add_anchor(graph: Any, anchor: Anchor, most: int) -> None:
    shown = anchor.attributes[:most]
    name = f'<font color="white"><b>{escape(anchor.name)}</b></font>'
    head = f'<tr><td colspan="2" bgcolor="{RED}" cellpadding="5">{name}</td></tr>'
    rows = [head, *map(_attribute_row, shown)]
    if rest := len(anchor.attributes) - len(shown):
        words = f"and {rest} more" if shown else f"{rest} {'attribute' if rest == 1 else 'attributes'}"
        rows.append(f'<tr><td colspan="2"><font color="{GREY}">{words}</font></td></tr>')
    table = (
        f'<table bgcolor="white" color="{RED}" cellborder="0" cellspacing="0" cellpadding="3">{"".join(rows)}</table>'
    )
    graph.add_node(anchor.name, label=f"<{table}>", shape="plain", style="", **_link("/entity", name=anchor.name))
    for knot in _knots(anchor.attributes):
        graph.add_node(f"knot {knot}", label=knot, fillcolor="white", color=RED, **_link("/sheet", tab="knots"))
        graph.add_edge(anchor.name, f"knot {knot}", style="dashed", arrowhead="none")


def _knots(attributes: Iterable[Attribute]) -> list[str]:
    return list(dict.fromkeys(attribute.knot.name for attribute in attributes if attribute.knot))


def _attribute_row(attribute: Attribute) -> str:
    mark = f'<font color="{RED}">{"◉" if attribute.is_historized else "○"}</font>'
    type_name = escape(attribute.knot.name if attribute.knot else attribute.row.type)
    return (
        f'<tr><td align="left">{mark} {escape(attribute.row.name)}  </td>'
        f'<td align="right"><font color="{GREY}" point-size="9">{type_name}</font></td></tr>'
    )


def _add_tie(graph: Any, tie: Tie) -> None:
    """A crow's foot is at an end that has many."""
    graph.add_edge(
        tie.first.name,
        tie.second.name,
        label=" ".join(filter(None, ["◉" * tie.is_historized, "same as" if tie.is_same_as else tie.row.role2])),
        style="dashed" if tie.is_same_as else "solid",
        dir="both",
        arrowtail="tee" if tie.row.cardinality == "one-to-one" else "crow",
        arrowhead="crow" if tie.is_many_to_many else "tee",
        tooltip=f"{tie.first.name} to {tie.role}: {tie.row.cardinality}",
    )


def _svg(graph: Any) -> str:
    return _laid_out(graph.string())


@lru_cache(maxsize=64)  # most edits leave the picture as it was
def _laid_out(dot: str) -> str:
    text: str = AGraph(string=dot).draw(format="svg", prog="dot").decode()
    return text[text.index("<svg") :]
