"""Each knot's view, and the SQL of a path that ends in a knot."""

from pathlib import PurePosixPath

from generator.files.markup import Code, call, literal, ref
from generator.files.nodes import Column, Node
from generator.model.entities import Knot
from generator.model.knots import Lookup
from generator.model.names import short


def knot_node(knot: Knot) -> Node:
    if knot.values:
        values = [(value, row.description) for value, row in knot.values.items()]
        sql = call("knot", name=knot.name, type=knot.type, values=values)
        description, origin = f"The values that the knot {knot.name} allows.", "the sheet"
        meaning, position = "What the value means.", "Its place in the list, from 1. Sort by it."
    else:
        tables = [attribute.table for attribute in knot.attributes if not attribute.access]
        sql = call("knot", name=knot.name, type=knot.type, attributes=list(map(ref, tables)))
        description = f"The values that the attributes of the knot {knot.name} hold. {knot.rows[0].description}"
        origin = ", ".join(tables)
        meaning = position = "Null, as the list is open."
    columns = {
        short(knot.name): Column(f"A value of {knot.name}.", origin),
        "description": Column(meaning),
        "position": Column(position),
    }
    domains = {attribute.anchor.row.domain for attribute in knot.attributes}
    folder = PurePosixPath("marts", domains.pop() if len(domains) == 1 else "core")
    return Node(knot.view, folder, "knot", sql, description.strip(), origin, columns)


def lookup_call(column: str, lookup: Lookup) -> Code:
    """`column` has the attribute's value."""
    knot = lookup.knot
    pairs: list[tuple[str, str | int]]
    if lookup.field == "position":
        pairs, result_type = [(value, position) for position, value in enumerate(knot.values, 1)], "integer"
    else:
        pairs, result_type = [(value, row.description) for value, row in knot.values.items()], "text"
    arguments = [Code(f"dbt_anchor.quoted({literal(column)})"), knot.type, pairs, result_type]
    written = ", ".join(literal(argument, depth=0) for argument in arguments)
    # A description that mentions ref('model') would be taken for one when the marts are put in order.
    return Code("dbt_anchor.knot_lookup({})".format(written.replace("ref(", "ref\\u0028")))
