"""The checked warehouse: feeds, anchors, attributes, ties and knots."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, Self, TypeVar

from generator.model.names import ref_target, short, slug
from generator.model.spec import spec
from generator.sheet.retention import Retention
from generator.sheet.schema import AnchorRow, AttributeRow, KnotRow, SourceRow, TieRow
from generator.sheet.sql import Sql

MemberRow = TypeVar("MemberRow", AttributeRow, TieRow)
PUBLIC = "public"  # the access of what is open on purpose


def schema_of(access: str) -> str:
    return str(spec.marts_schema(access)) if access else "marts"


def for_access(model: str, access: str, joint: str = "_") -> str:
    return short(f"{model}{joint}{access}") if access else model


@dataclass(eq=False)
class Feed:
    row: SourceRow
    key_types: tuple[str, ...] = ()  # empty while nothing is loaded from it
    domain: str = "core"
    successor: Feed | None = None
    attributes: list[Attribute] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)  # many-to-one, each a column of its journal
    pairs: list[Tie] = field(default_factory=list)  # many-to-many, given by its key

    @cached_property
    def ref(self) -> str | None:
        return ref_target(self.row.table)

    @property
    def name(self) -> str:
        return self.row.feed or (self.ref or self.row.table).lower()

    @property
    def full_name(self) -> str:
        return f"{self.row.source}.{self.name}"

    @property
    def schema(self) -> str:
        return self.row.schema_name or self.row.source

    @property
    def origin(self) -> str:
        return self.ref or ".".join(filter(None, [self.row.database, self.schema, self.row.table]))

    @cached_property
    def staging(self) -> str:
        return short(f"stg_{slug(self.row.source)}__{slug(self.name)}")

    @cached_property
    def journal(self) -> str:
        return short(f"jrn_{slug(self.row.source)}__{slug(self.name)}")

    @cached_property
    def landing(self) -> str:
        """The table that `extract` fills, for a feed with a connection."""
        return short(f"{slug(self.row.source)}__{slug(self.name)}")

    @cached_property
    def dag_id(self) -> str:
        return self.row.dag_id or f"am_{slug(self.row.source)}"

    @property
    def key_columns(self) -> list[str]:
        return list(spec.key_columns(len(self.key_types)))

    @property
    def accesses(self) -> list[str]:
        """Those of the restricted attributes that it gives."""
        return sorted({attribute.access for attribute in self.attributes} - {""})

    @property
    def is_timed_by_source(self) -> bool:
        return bool(spec.is_timed_by_source(self.row.kind, self.row.valid_from is not None))


@dataclass(eq=False)
class Anchor:
    row: AnchorRow
    feeds: list[Feed]  # its own
    attributes: list[Attribute] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)  # those that it is the first anchor of
    incoming: list[Tie] = field(default_factory=list)
    same_as: Tie | None = None  # the links between its own keys, which are in neither list

    @property
    def name(self) -> str:
        return self.row.name

    @property
    def feed(self) -> Feed | None:
        """The default for its attributes and ties."""
        return next(iter(self.feeds), None)

    @cached_property
    def table(self) -> str:
        return str(spec.anchor_table_name(self.name))

    @cached_property
    def life(self) -> str:
        return str(spec.life_table_name(self.name))

    @cached_property
    def id(self) -> str:
        return str(spec.id_column(self.name))

    @cached_property
    def bk(self) -> str:
        return str(spec.business_key_column(self.name))

    @property
    def aliases(self) -> str:
        return short(f"{self.name}_aliases")

    @property
    def is_linked(self) -> bool:
        """Whether links bear on its wide rows."""
        return any(anchor.same_as for anchor in [self, *(tie.second for tie in self.to_one)])

    @property
    def audiences(self) -> list[str]:
        """It has views for each of these: "" for every reader, and the access of each restricted attribute."""
        return sorted({"", *(attribute.access for attribute in self.attributes)})

    def members(self, access: str = "") -> list[Attribute | Tie]:
        """The columns of the views for this access."""
        return [*(attribute for attribute in self.attributes if attribute.access in ("", access)), *self.to_one]

    def wide_table(self, access: str = "") -> str:
        return for_access(str(spec.wide_table_name(self.name)), access, "__")

    def has_wide_table(self, access: str = "") -> bool:
        """A journal has the wide rows of an anchor that it alone gives, unless another's history cuts them up.

        Its rows also show when a restricted value changed, if only by their number in a query's plan.
        """
        if len(self.feeds) != 1 or self.is_linked or set(self.feeds[0].accesses) - {access}:
            return True
        [feed] = self.feeds
        owners = [attribute.anchor for attribute in feed.attributes if attribute.is_historized]
        owners += [tie.first for tie in feed.ties if tie.is_historized]
        return bool(self.keyed_by) or any(owner is not self for owner in owners)

    def perspective(self, kind: str, access: str = "") -> str:
        """The model. In the schema of an access, the view has the open one's name."""
        return for_access(str(spec.perspective_name(self.name, kind)), access)

    def restricted_models(self, access: str) -> list[str]:
        return [self.perspective("now", access), self.perspective("history", access), self.wide_table(access)]

    def keyed_for(self, access: str) -> list[Feed]:
        """A feed that gives only values which a reader may not see must not date that reader's rows."""
        shown = {feed for member in self.members(access) for feed in member.feeds}
        return [feed for feed in self.keyed_by if feed in shown or access == PUBLIC]

    def life_for(self, access: str) -> str:
        feeds = self.keyed_for(access)
        if feeds == self.keyed_by:
            return self.life
        return for_access(short(f"_{self.life}"), "" if feeds == self.keyed_for("") else access, "__")

    @property
    def narrower_lives(self) -> dict[str, list[Feed]]:
        """The life tables that leave some feeds out, with those of `keyed_by` that they read."""
        lives = {self.life_for(access): self.keyed_for(access) for access in self.audiences}
        return {name: feeds for name, feeds in lives.items() if name != self.life}

    @property
    def ties_and_links(self) -> list[Tie]:
        """All the rows of the tab ties that start at it."""
        return [*self.ties, self.same_as] if self.same_as else self.ties

    @property
    def to_one(self) -> list[Tie]:
        return [tie for tie in self.ties if not tie.is_many_to_many]

    @property
    def keyed_by(self) -> list[Feed]:
        """The feeds, other than its own, whose key is this anchor's."""
        members: list[Attribute | Tie] = [*self.attributes, *self.to_one]
        return list(dict.fromkeys(feed for member in members for feed in member.feeds if feed not in self.feeds))

    @property
    def named_by(self) -> list[tuple[Feed, tuple[str, ...]]]:
        """The journal columns in which ties name this anchor's keys."""
        width = len(self.row.key_type)
        pairs = [feed for tie in self.ties if tie.is_many_to_many for feed in tie.feeds]
        found = [(feed, tuple(feed.key_columns[:width])) for feed in pairs]
        found += [
            (feed, tuple(feed.key_columns[-width:]) if tie.is_many_to_many else (tie.journal_column,))
            for tie in self.incoming
            for feed in tie.feeds
        ]
        return list(dict.fromkeys(found))


@dataclass(eq=False)
class Member(Generic[MemberRow]):
    """An attribute or a tie, as one row gives it. The anchor lists the first, and each knows them all."""

    row: MemberRow
    feed: Feed
    successor: Feed | None = field(default=None, init=False)
    inputs: list[Self] = field(default_factory=list, init=False)  # in the order in which they win

    @property
    def rows(self) -> list[MemberRow]:
        return [member.row for member in self.inputs]

    @property
    def feeds(self) -> list[Feed]:
        return [member.feed for member in self.inputs]

    @property
    def written_description(self) -> str:
        return self.row.description or next((row.description for row in self.rows if row.description), "")


@dataclass(eq=False)
class Attribute(Member[AttributeRow]):
    anchor: Anchor
    knot: Knot | None = None  # if so, the row has the knot's own type in place of its name

    @property
    def is_historized(self) -> bool:
        return any(row.historized for row in self.rows)

    @cached_property
    def access(self) -> str:
        """Empty if every reader may see it. One of its rows is enough to restrict it."""
        return next((row.access for row in self.rows if row.access not in ("", PUBLIC)), "")

    @property
    def keep_for(self) -> Retention | None:
        return next((row.keep_for for row in self.rows if row.keep_for), None)

    @cached_property
    def table(self) -> str:
        anchor, name = self.anchor.name, self.row.name
        return short(f"{anchor[:2]}_{name.replace('_', '')[:3]}_{anchor}_{name}{'_his' * self.is_historized}")

    @cached_property
    def column(self) -> str:
        return short(self.row.name)

    @cached_property
    def journal_column(self) -> str:
        return str(spec.attribute_column(self.anchor.name, self.row.name))

    @property
    def value(self) -> Sql:
        return self.row.value or Sql.column(self.row.name)

    @cached_property
    def description(self) -> str:
        return self.written_description or f"The {self.row.name} of the {self.anchor.name}, from {self.origin}."

    @cached_property
    def origin(self) -> str:
        return "; ".join(f"{item.feed.origin}: {item.value.written}" for item in self.inputs)


@dataclass(eq=False)
class Tie(Member[TieRow]):
    first: Anchor
    second: Anchor

    @property
    def is_many_to_many(self) -> bool:
        return self.row.cardinality == "many-to-many"

    @property
    def is_same_as(self) -> bool:
        return self.row.cardinality == "same-as"

    @property
    def is_historized(self) -> bool:
        return not self.is_same_as and any(tie.row.historized or tie.feed.row.valid_to for tie in self.inputs)

    @property
    def role(self) -> str:
        return "same_as" if self.is_same_as else self.row.role2 or self.second.name

    @cached_property
    def table(self) -> str:
        first, second = self.first.name, self.second.name
        if self.is_same_as:
            return str(spec.links_table_name(first))
        role = f"_{self.row.role2}" if self.row.role2 else ""
        return short(f"{first[:2]}_{second[:2]}_{first}_{second}{role}{'_his' * self.is_historized}")

    @property
    def first_column(self) -> str:
        return str(spec.id_column(self.row.role1 or self.first.name))

    @property
    def column(self) -> str:
        return str(spec.id_column(self.role))

    @property
    def journal_column(self) -> str:
        return str(spec.tie_column(self.first.name, self.role))

    @property
    def description(self) -> str:
        if self.is_same_as:
            return self.written_description or f"Which keys are one and the same {self.first.name}."
        first, second = (anchor.row.description or anchor.name for anchor in (self.first, self.second))
        return self.written_description or f"{first} → {second}" + (f" ({self.row.role2})" if self.row.role2 else "")

    @property
    def origin(self) -> str:
        cells = ((tie.feed, tie.row.value or tie.feed.row.key) for tie in self.inputs)
        return "; ".join(f"{feed.origin}: {', '.join(part.written for part in parts)}" for feed, parts in cells)


@dataclass(eq=False)
class Knot:
    rows: list[KnotRow]
    type: str
    values: dict[str, KnotRow]  # in their order. An open list has none.
    attributes: list[Attribute] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.rows[0].name

    @property
    def view(self) -> str:
        return short(f"{self.name}_values")
