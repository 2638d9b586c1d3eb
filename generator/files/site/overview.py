"""The front page of the docs site."""

from collections.abc import Iterator

from generator.files.markup import markdown
from generator.files.nodes import Node
from generator.files.site.diagram import Picture
from generator.files.site.guides import NOT_BETWEEN
from generator.files.site.knots import knots_section
from generator.files.site.snippets import Snippets
from generator.files.site.words import Words, first_paragraph, grain, known_from, table
from generator.model.entities import Anchor
from generator.model.warehouse import Warehouse
from generator.project import ASSETS, Project

TERMS = """## Words used here

| Word | Meaning |
| --- | --- |
| entity, or anchor | A kind of thing that has an identity, such as a customer or an order. |
| attribute | A fact about an entity, such as its name. It is a column of the entity's views. |
| tie | A relationship between two entities. |
| knot | A small list of values that attributes share, such as the levels of urgency. |
| business key, `_bk` | What the source system calls one of them, such as an order number. Filter by it. |
| id, `_id` | A UUID made from the business key. Join by it. It never equals a source's own id. |
| living | Present in its source and not deleted. A key that others only refer to is not living. |
| mart | A table made for reports, and refreshed on a schedule. |
| feed | A source table, as the warehouse loads it. Its journal keeps all that it has ever said. |"""
DIAGRAM_KEY = (
    "In the diagrams, a red square is an entity and a circle one of its attributes. A diamond is a tie between the two "
    "entities that its lines reach. The mark at each end says how many can stand there: **n** and **1** mean that "
    "many of the first share one of the second, and **n** at both ends means many to many. A double outline keeps "
    "history, and a pale square is drawn in full in another diagram. A rounded box is a knot, whose values the "
    "attribute beside it takes."
)


def overview(warehouse: Warehouse, pictures: list[Picture], nodes: list[Node], project: Project) -> str:
    page = _Page(warehouse, project)
    descriptions = {node.name: node.description for node in nodes}
    parts = ["# The warehouse", *page.start(), *page.marts(descriptions), *page.kpis(), TERMS]
    parts += [*page.entities(pictures), *knots_section(warehouse.knots, page.words), *page.loads()]
    # dbt allows one front page. A project that has its own can still show this block with doc().
    name = "anchor_overview" if project.has_overview else "__overview__"
    return f"{{% docs {name} %}}\n" + "\n\n".join(parts) + "\n{% enddocs %}\n"


class _Page:
    def __init__(self, warehouse: Warehouse, project: Project) -> None:
        self.warehouse, self.words = warehouse, Words(warehouse, project)

    def start(self) -> Iterator[str]:
        if not self.warehouse.anchors:
            return
        link, sql = self.words.link, Snippets(prefix="")  # a docs block doesn't know the target
        anchor = max(self.warehouse.anchors, key=lambda anchor: sum(item.is_historized for item in anchor.attributes))
        now, history = link(anchor.perspective("now")), link(anchor.perspective("history"))
        rows = [
            ["A report's table", "a mart, below"] if self.warehouse.marts else [],
            ["A KPI's values", link("fct_dm_kpi")] if self.warehouse.kpis else [],
            ["How things are now", f"an entity's `_now` view, such as {now}"],
            ["How they were at a past time", f"its function, such as `{anchor.perspective('as_of')}(time)`"],
            ["Every change", f"its `_history` view, such as {history}"],
            ["What was known before a correction", f"`{anchor.perspective('as_known')}(time, known_at)`"],
        ]
        yield "## What to query"
        yield table(["For", "Query"], filter(None, rows))
        yield "In production all are in the schema `marts`. Each one's page has its columns, joins and SQL to copy."
        yield sql.as_of(anchor)
        yield f"{NOT_BETWEEN} The `+00` makes a time UTC. Days begin at midnight in {markdown(self.words.zone)}."

    def marts(self, descriptions: dict[str, str]) -> Iterator[str]:
        words = self.words
        rows = [
            [
                words.link(mart.name),
                first_paragraph(descriptions.get(mart.name, "")) or grain(mart),
                words.refresh(mart),
            ]
            for mart in sorted(self.warehouse.marts, key=lambda mart: (mart.domain, mart.name))
        ]
        if rows:
            yield "## Marts"
            yield table(["Mart", "What it holds", "Refreshed"], rows)

    def kpis(self) -> Iterator[str]:
        rows = [
            [
                self.words.link(kpi.model, kpi.row.metric_name_en),
                *map(markdown, [str(kpi.id), kpi.row.short_description_md, kpi.row.owner, kpi.row.grain]),
                self.words.schedule(kpi),
            ]
            for kpi in self.warehouse.kpis
        ]
        if rows:
            yield "## KPIs"
            yield table(["KPI", "kpi_id", "What it measures", "Owner", "Period", "Computed"], rows)

    def entities(self, pictures: list[Picture]) -> Iterator[str]:
        if pictures:
            yield "## Entities"
            yield DIAGRAM_KEY
        for domain in dict.fromkeys(picture.domain for picture in pictures):
            own = [picture for picture in pictures if picture.domain == domain]
            anchors = sorted((anchor for picture in own for anchor in picture.anchors), key=lambda anchor: anchor.name)
            yield f"### {markdown(domain)}"
            yield table(["Entity", "What it is", "Its past", "Tied to"], map(self._entity, anchors))
            yield from (f"![The anchor model of {domain}]({ASSETS / picture.file})" for picture in own)

    def _entity(self, anchor: Anchor) -> list[str]:
        others = dict.fromkeys([*(tie.second for tie in anchor.ties), *(tie.first for tie in anchor.incoming)])
        return [
            self.words.entity(anchor),
            markdown(anchor.row.description),
            self.words.link(anchor.perspective("history")),
            ", ".join(map(self.words.entity, others)),
        ]

    def loads(self) -> Iterator[str]:
        rows = [
            [
                self.words.link(feed.staging, feed.full_name),
                *map(markdown, [feed.row.description, feed.row.owner]),
                self.words.schedule(feed),
                known_from(feed) if feed.key_types else "",
            ]
            for feed in self.warehouse.feeds
        ]
        if rows:
            yield "## Source loads"
            yield f"{self.words.link('_log')} says when each table was last loaded."
            yield table(["Feed", "What it is", "Owner", "Loaded", "Its past is known"], rows)
