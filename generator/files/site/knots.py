"""What the site says of knots: on the front page, on an entity's page, and on a knot's own."""

from collections.abc import Iterator

from generator.files.markup import markdown
from generator.files.site.snippets import QUOTE, Snippets, block
from generator.files.site.words import Words, listed, table
from generator.model.entities import Anchor, Knot
from generator.model.names import short

FIRST_VALUES = 5


def knots_section(knots: list[Knot], words: Words) -> Iterator[str]:
    if knots:
        yield "## Lists of values"
        rows = ([words.link(knot.view, knot.name), _first_values(knot), _holders(knot, words)] for knot in knots)
        yield table(["Knot", "Values", "Used by"], rows)


def knotted_columns(anchor: Anchor, words: Words) -> Iterator[str]:
    shown = [item for item in anchor.attributes if not item.access]
    columns = [f"`{item.column}` in {words.link(item.knot.view)}" for item in shown if item.knot]
    if columns:
        yield f"**Lists.** Find the values of {listed(columns)}."


def knot_guide(knot: Knot, words: Words, sql: Snippets) -> Iterator[str]:
    if not knot.values:
        yield "This list is open: it has each value that is stored, those of the past too."
        if any(attribute.access for attribute in knot.attributes):
            yield "It leaves out the values of restricted attributes."
        yield block(f"select * from {sql.marts}.{knot.view}")
    else:
        rows = (
            [str(n), markdown(row.value), markdown(row.description)] for n, row in enumerate(knot.values.values(), 1)
        )
        yield table(["Position", "Value", "Meaning"], rows)
    if knot.attributes:
        yield f"**Used by** {_holders(knot, words)}. Such a column has the value itself, so it needs no join."
    if knot.attributes and knot.values:
        attribute = knot.attributes[0]
        yield "To add what each value means, and sort in the list's order:"
        yield block(
            f"select things.{attribute.anchor.bk}, list.*\n"
            f"from {sql.view(attribute.anchor, 'now', attribute.access)} as things\n"
            f"left join {sql.marts}.{knot.view} as list\n"
            f"    on list.{QUOTE}{short(knot.name)}{QUOTE} = things.{QUOTE}{attribute.column}{QUOTE}\n"
            "order by list.position"
        )


def _first_values(knot: Knot) -> str:
    shown = ", ".join(markdown(row.value) for row in list(knot.values.values())[:FIRST_VALUES])
    if len(knot.values) > FIRST_VALUES:
        return f"{shown} and {len(knot.values) - FIRST_VALUES} more"
    return shown or "any"


def _holders(knot: Knot, words: Words) -> str:
    return ", ".join(words.entity(item.anchor, f"{item.anchor.name}.{item.column}") for item in knot.attributes)
