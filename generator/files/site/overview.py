"""The front page of the docs site."""

from collections.abc import Iterator

from generator.files.markup import markdown
from generator.files.nodes import Node
from generator.files.site.diagram import Picture
from generator.files.site.freshness import VIEW
from generator.files.site.knots import knots_section
from generator.files.site.snippets import NOT_BETWEEN, NOW, PLAIN_TIME, Snippets, example_time
from generator.files.site.words import Words, first_paragraph, grain, keeps_history, known_from, listed, members, table
from generator.model.entities import Anchor, Attribute, Feed, Tie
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
        link = self.words.link
        sql = Snippets("", self.warehouse.pair_views)  # a docs block doesn't know the target
        anchor = max(self.warehouse.anchors, key=lambda anchor: sum(item.is_historized for item in members(anchor)))
        now, history = link(anchor.perspective("now")), link(anchor.perspective("history"))
        rows = [
            ["A report's table", "a mart, below"] if self.warehouse.marts else [],
            ["A KPI's values", link("fct_dm_kpi")] if self.warehouse.kpis else [],
            ["How things are now", f"an entity's `_now` view, such as {now}"],
        ]
        if keeps_history(anchor):
            rows.append(
                ["How they were at a past time", f"its function, such as `{anchor.perspective('as_of')}(time)`"]
            )
            rows.append(["Every change", f"its `_history` view, such as {history}"])
        rows.append(["What was known before a correction", f"`{anchor.perspective('as_known')}(time, known_at)`"])
        rows.append(["Whether a table is fresh", link(VIEW)])
        yield "## What to query"
        yield table(["For", "Query"], filter(None, rows))
        yield "In production all are in the schema `marts`. Each one's page has its columns, joins and SQL to copy."
        if not keeps_history(anchor):
            yield sql.now(anchor)
            return
        yield sql.history_at(anchor, NOW)
        yield (
            f"For the past, write a time such as `{PLAIN_TIME}` in place of `{NOW}`. "
            "On Trino, which has none of the functions, put `timestamp` before it."
        )
        if example_time(anchor) == NOW:
            yield f"There is no {anchor.name} before the first load."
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
                self.words.link(kpi.view or kpi.model, kpi.row.metric_name_en),
                *map(markdown, [str(kpi.id), kpi.row.short_description_md, kpi.row.owner]),
                listed(["run" if kpi.is_snapshot else kpi.row.grain, *map(markdown, kpi.row.dimensions)]),
                self.words.schedule(kpi),
            ]
            for kpi in self.warehouse.kpis
        ]
        if rows:
            yield "## KPIs"
            yield table(["KPI", "kpi_id", "What it measures", "Owner", "A value for each", "Computed"], rows)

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
            self.words.link(anchor.perspective("history")) if keeps_history(anchor) else "only when each was living",
            ", ".join(map(self.words.entity, others)),
        ]

    def loads(self) -> Iterator[str]:
        owners: dict[Feed, list[Anchor]] = {}
        for anchor in self.warehouse.anchors:
            for feed in anchor.feeds:
                owners.setdefault(feed, []).append(anchor)
        rows = [self._load(feed, owners.get(feed, [])) for feed in self.warehouse.feeds]
        if rows:
            yield "## Source loads"
            yield f"A feed is not a table to query. {self.words.link(VIEW)} says when each was last loaded."
            yield table(["Feed", "What it is", "Query it in", "Owner", "Loaded", "Its past is kept"], rows)

    def _load(self, feed: Feed, own: list[Anchor]) -> list[str]:
        """`own` are the entities whose keys it gives."""
        anchors = [*own, *(attribute.anchor for attribute in feed.attributes), *(tie.first for tie in feed.ties)]
        views = [anchor.perspective("now") for anchor in anchors] + list(map(self.words.pairs, feed.pairs))
        views += [tie.first.aliases for tie in feed.ties if tie.is_same_as]
        given: list[Attribute | Tie] = [*feed.attributes, *feed.ties, *feed.pairs]
        if any(member.is_historized for member in given):
            past = known_from(feed)
        elif own:
            past = f"only of when each {listed(anchor.name for anchor in own)} was living"
        else:
            past = "no"
        return [
            markdown(feed.full_name),
            markdown(feed.row.description or f"The table {feed.origin}."),
            ", ".join(map(self.words.link, dict.fromkeys(views))),
            markdown(feed.row.owner),
            self.words.schedule(feed),
            past,
        ]
