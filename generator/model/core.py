"""Checks the tabs anchors, attributes and ties against each other and the feeds."""

from generator.faults import Faults, unknown
from generator.model.entities import Anchor, Attribute, Feed, Tie
from generator.model.feeds import Feeds
from generator.model.names import Namespace, short
from generator.model.precedence import join_rows
from generator.sheet.schema import AnchorRow, AttributeRow, Row, Sheet, TieRow

MOST_VALUES = 700  # a load needs two columns for each, and PostgreSQL allows 1,600
OWN_COLUMNS = ("insert_ts", "valid_from", "valid_to")
SYSTEM_COLUMNS = ("xmin", "xmax", "cmin", "cmax", "ctid", "tableoid")


class Core:
    def __init__(self, sheet: Sheet, models: Namespace, faults: Faults) -> None:
        self.faults = faults
        self.models = models
        self._feeds = Feeds(sheet.sources, models, faults)
        self.feeds = self._feeds.by_full_name
        self.anchors: dict[str, Anchor] = {}
        self._columns: dict[str, Namespace] = {}
        self._journal_columns = Namespace(faults)
        for anchor in sheet.anchors:
            self._add_anchor(anchor)
        for attributes in self._attributes_by_name(sheet.attributes):
            shared = ("type", "historized", "access", "keep_for")
            self._add_attribute(join_rows(attributes, shared, self._feeds, faults))
        for ties in self._ties_by_role(sheet.ties):
            tie = join_rows(ties, ("cardinality", "role1", "historized"), self._feeds, faults)
            (self._add_same_as if tie.is_same_as else self._add_tie)(tie)
        for built in self.anchors.values():
            self._check_anchor(built)
        self._feeds.check_successors()

    def anchor_in(self, row: Row, column: str) -> Anchor | None:
        name = getattr(row, column)
        if name not in self.anchors:
            self.faults.add(row.at.cell(column), unknown("anchor", name, self.anchors))
        return self.anchors.get(name)

    def _feed_in(self, row: AttributeRow | TieRow, anchor: Anchor | None) -> Feed | None:
        if row.feed:
            return self._feeds.named(row.feed, row.at.cell("feed"))
        if anchor and not anchor.row.feed:
            self.faults.add(row.at.cell("feed"), f"the anchor {anchor.name} has no feed of its own. Name one here.")
        return anchor.feed if anchor else None

    def _read_by(self, feed: Feed, anchors: list[Anchor], row: Row) -> None:
        """A feed's key takes its types from the anchors that it identifies."""
        types = tuple(part for anchor in anchors for part in anchor.row.key_type)
        names = " and ".join(anchor.name for anchor in anchors)
        if feed.row.key and len(types) != len(feed.row.key):
            problem = (
                f"the feed {feed.name} has a key of {len(feed.row.key)} parts, but {names} must have {len(types)}."
            )
            self.faults.add(row.at.cell("feed"), f"{problem} Add a feed with that key to sources, and name it here.")
        elif feed.key_types and feed.key_types != types:
            problem = f"the feed {feed.name} is read with a key of {', '.join(feed.key_types)} elsewhere"
            self.faults.add(row.at.cell("feed"), f"{problem}, not {', '.join(types)}. Add another feed for {names}.")
        elif not feed.key_types:
            feed.key_types, feed.domain = types, anchors[0].row.domain

    def _add_anchor(self, row: AnchorRow) -> None:
        feeds = [self._feeds.named(name, row.at.cell("feed")) for name in row.feed]
        anchor = Anchor(row, list(dict.fromkeys(filter(None, feeds))))
        place = row.at.cell("name")
        if not self.models.take(anchor.table, place):
            return
        for name in (anchor.life, *map(anchor.perspective, ("now", "history", "as_of", "as_known"))):
            self.models.take(name, place)
        self.anchors[anchor.name] = anchor
        ours = dict.fromkeys([anchor.id, anchor.bk, *OWN_COLUMNS], "a column that dbt-anchor adds")
        self._columns[anchor.name] = Namespace(self.faults, ours | dict.fromkeys(SYSTEM_COLUMNS, "a PostgreSQL column"))
        for feed in anchor.feeds:
            self._read_by(feed, [anchor], row)
            if feed.successor and feed.successor not in anchor.feeds:
                problem = f"{feed.successor.name} replaces {feed.name}, after which every {anchor.name} would end."
                self.faults.add(row.at.cell("feed"), f"{problem} List both feeds here.")

    def _attributes_by_name(self, rows: list[AttributeRow]) -> list[list[Attribute]]:
        groups: dict[tuple[Anchor, str], list[Attribute]] = {}
        for row in rows:
            anchor = self.anchor_in(row, "anchor")
            feed = self._feed_in(row, anchor)
            if anchor and feed:
                groups.setdefault((anchor, row.name), []).append(Attribute(row, feed, anchor))
        return list(groups.values())

    def _ties_by_role(self, rows: list[TieRow]) -> list[list[Tie]]:
        groups: dict[tuple[Anchor, Anchor, str], list[Tie]] = {}
        for row in rows:
            first, second = self.anchor_in(row, "anchor1"), self.anchor_in(row, "anchor2")
            feed = self._feed_in(row, first)
            if first and second and feed:
                tie = Tie(row, feed, first, second)
                groups.setdefault((first, second, tie.role if tie.is_same_as else row.role2), []).append(tie)
        return list(groups.values())

    def _add_attribute(self, attribute: Attribute) -> None:
        anchor, place = attribute.anchor, attribute.row.at.cell("name")
        advice = "Give the attribute another name, with the source's column as its value."
        if self._columns[anchor.name].take(attribute.column, place, advice):
            self.models.take(attribute.table, place)
            self._journal_columns.take(attribute.journal_column, place)
            anchor.attributes.append(attribute)
            for given in attribute.inputs:
                self._read_by(given.feed, [anchor], given.row)
                given.feed.attributes.append(given)

    def _add_tie(self, tie: Tie) -> None:
        place, advice = tie.row.at.cell("role2"), "Give this tie a role2 of its own."
        if tie.first_column == tie.column:
            self.faults.add(place, f'both ends would be called "{tie.column}". {advice}')
        self.models.take(tie.table, place, advice)
        if not tie.is_many_to_many:
            self._columns[tie.first.name].take(tie.column, place, advice)
            self._journal_columns.take(tie.journal_column, place)
        for given in tie.inputs:
            self._check_tie_row(given)
            self._read_by(given.feed, [tie.first, tie.second] if tie.is_many_to_many else [tie.first], given.row)
            (given.feed.pairs if tie.is_many_to_many else given.feed.ties).append(given)
        tie.first.ties.append(tie)
        tie.second.incoming.append(tie)

    def _add_same_as(self, tie: Tie) -> None:
        anchor, place = tie.first, tie.row.at.cell("cardinality")
        if tie.second is not anchor:
            self.faults.add(tie.row.at.cell("anchor2"), f"same-as links keys of one anchor. Write {anchor.name} here.")
            return
        for name in (tie.table, anchor.aliases):
            self.models.take(name, place)
        self._journal_columns.take(tie.journal_column, place)
        for given in tie.inputs:
            for column in ("role1", "role2", "historized", "required"):
                if getattr(given.row, column):
                    problem = "a same-as link has no roles and no rule, and holds for all time. Clear this."
                    self.faults.add(given.row.at.cell(column), problem)
            self._check_tie_row(given)
            self._read_by(given.feed, [anchor], given.row)
            given.feed.ties.append(given)
        anchor.same_as = tie

    def _check_tie_row(self, tie: Tie) -> None:
        row, parts = tie.row, len(tie.second.row.key_type)
        if tie.is_many_to_many and row.value:
            self.faults.add(row.at.cell("value"), "a many-to-many tie takes both keys from its feed's key. Clear this.")
        elif not tie.is_many_to_many and len(row.value) != parts:
            self.faults.add(row.at.cell("value"), f"give the key of {tie.second.name} here, as a list of {parts}.")
        if row.historized is False and tie.is_historized:
            self.faults.add(row.at.cell("historized"), "a feed of this tie has a valid_to, so this must be yes.")

    def _check_anchor(self, anchor: Anchor) -> None:
        if len(anchor.attributes) + len(anchor.to_one) > MOST_VALUES:
            self.faults.add(anchor.row.at.cell("name"), f"an anchor has at most {MOST_VALUES} attributes and ties.")
        owners = {attribute.row.name: "" for attribute in anchor.attributes}
        for row in (row for attribute in anchor.attributes for row in attribute.rows if row.renamed_from):
            if owners.setdefault(row.renamed_from, row.name) != row.name:
                problem = f'"{row.renamed_from}" is still an attribute, or another was renamed from it.'
                self.faults.add(row.at.cell("renamed_from"), f"{problem} Only one can have its past.")


def name_pair_views(anchors: list[Anchor], models: Namespace) -> dict[str, str]:
    """The view of each many-to-many tie, by the tie's table. A model that has its name already stays in its place."""
    views = {}
    for tie in (tie for anchor in anchors for tie in anchor.ties if tie.is_many_to_many):
        name = short(f"{tie.first.name}_to_{tie.role}")
        if name not in models.owners:
            models.take(name, tie.row.at.cell("anchor1"))
            views[tie.table] = name
    return views
