"""What an Anchor Modeler file describes, in its own terms. Names are already such as the sheet takes."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(eq=False)
class Knot:
    name: str
    data_range: str
    description: str


@dataclass(eq=False)
class Entity:
    """An anchor or a nexus."""

    name: str
    identity: str  # the type of its surrogate key
    capsule: str
    description: str
    attributes: list[Attribute] = field(default_factory=list)
    roles: list[Role] = field(default_factory=list)  # a nexus's
    routes: dict[str, list[Stop]] = field(default_factory=dict)  # its business keys, by name


@dataclass(eq=False)
class Attribute:
    name: str
    owner: Entity
    knot: Knot | None
    data_range: str  # its own, or its knot's
    is_historized: bool
    description: str


@dataclass(eq=False)
class Role:
    verb: str
    player: Entity | Knot
    is_identifier: bool
    is_historized: bool
    description: str

    @property
    def name(self) -> str:
        """Roles are words such as `at` and `of`, which alone would name a column badly."""
        return self.player.name if self.verb in ("", self.player.name) else f"{self.verb}_{self.player.name}"


@dataclass(frozen=True)
class Stop:
    """A step of a business key: a role that leads to another entity, or a value that is a part of the key."""

    number: int
    branch: str
    part: Attribute | Role


@dataclass(eq=False)
class Tie:
    roles: list[Role]
    is_historized: bool
    description: str


@dataclass
class Model:
    knots: list[Knot] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what could not be carried over
