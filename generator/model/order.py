"""The order in which marts refresh, as what each must wait for."""

import graphlib
from collections.abc import Iterable
from itertools import pairwise

from generator.faults import Faults
from generator.model.marts import Mart

Graph = dict[str, set[str]]


def order_marts(
    marts: list[Mart], refs: Graph, places: dict[str, str], perspectives: list[str], faults: Faults
) -> dict[str, list[str]]:
    """Sets each mart's `after`. Returns the gates: models that only wait, so that n marts need n links, not n²."""
    gates: dict[str, list[str]] = {}
    levels = sorted({mart.row.launch_order for mart in marts if mart.row.launch_order is not None})
    for earlier, later in pairwise(levels):
        gate = f"_after_launch_{earlier}"
        gates[gate] = [mart.name for mart in marts if mart.row.launch_order == earlier]
        for mart in marts:
            if mart.row.launch_order == later:
                mart.after.append(gate)
    for mart in marts:
        if mart.source_parts and mart.source_parts[-1] in refs.keys() - {mart.name}:
            mart.after.append(mart.source_parts[-1])

    graph = {name: set(parents) for name, parents in refs.items()} | {gate: set(names) for gate, names in gates.items()}
    for mart in marts:
        graph.setdefault(mart.name, set()).update(mart.after)
    last = [mart for mart in marts if mart.source_parts and mart.row.launch_order is None]
    if last:
        readers = _descendants(graph, {mart.name for mart in last})
        gates["_after_other_marts"] = [
            name for name in [*(m.name for m in marts), *perspectives] if name not in readers
        ]
        graph["_after_other_marts"] = set(gates["_after_other_marts"])
        for mart, previous in zip(last, ["_after_other_marts", *(mart.name for mart in last)], strict=False):
            mart.after.append(previous)
            graph[mart.name].add(previous)

    if cycle := find_cycle(graph):
        names = " → ".join(name for name in cycle if name not in gates)
        places = places | {
            mart.name: mart.row.at.cell("launch_order")
            for mart in marts
            if mart.after or mart.row.launch_order is not None
        }
        for name in (name for name in cycle if name in places):
            faults.add(places[name], f"these wait for each other: {names}. Change a launch_order, or remove a ref.")
    return gates


def find_cycle(graph: Graph) -> list[str]:
    try:
        graphlib.TopologicalSorter({name: sorted(parents) for name, parents in graph.items()}).prepare()
    except graphlib.CycleError as error:
        return list(error.args[1])
    return []


def _descendants(graph: Graph, roots: Iterable[str]) -> set[str]:
    children: Graph = {}
    for name, parents in graph.items():
        for parent in parents:
            children.setdefault(parent, set()).add(name)
    found, queue = set(roots), list(roots)
    while queue:
        new = children.get(queue.pop(), set()) - found
        found |= new
        queue += new
    return found
