"""What each part of a model becomes in the sheet."""

from dbt_anchor.importing.keys import Key, choose_key
from dbt_anchor.importing.model import Attribute, Entity, Knot, Model, Role, Tie
from dbt_anchor.importing.names import cut, some
from dbt_anchor.importing.rows import Anchor, Cells, Rows, key_in_role
from dbt_anchor.importing.types import key_type, sheet_type


class Translation:
    def __init__(self, rows: Rows) -> None:
        self.rows, self.notes = rows, rows.notes
        self.anchors: dict[Entity | Knot, Anchor] = {}
        self.knots: dict[Entity | Knot, str] = {}
        self.keyless: list[str] = []

    def add(self, model: Model) -> None:
        for knot in model.knots:
            type_ = self._type(knot.data_range, f"The knot {knot.name}").replace("json", "text")
            self.knots[knot] = self.rows.add_knot(knot.name, {"type": type_, "description": knot.description})
        for entity in model.entities:
            self._add_entity(entity)
        for entity in model.entities:
            anchor = self.anchors[entity]
            for role in _entities_in(entity.roles):
                name = self.rows.name_role(anchor, role.name)
                self.rows.add_tie(anchor, self.anchors[role.player], name, _cells(role, "many-to-one"))
        for tie in model.ties:
            if len(tie.roles) == len(_entities_in(tie.roles)) == 2:
                self._add_tie(tie)
            else:
                self._add_relation(tie)
        if self.keyless:
            self.notes.append(f"These are keyed by a column id, for want of a business key: {some(self.keyless)}.")
        if self.rows.drafts["knots"]:
            self.notes.append("A model has no values for its knots, so their lists are open. Add values to close one.")

    def _type(self, data_range: str, holder: str) -> str:
        type_ = sheet_type(data_range)
        if not type_:
            reason = f'the sheet has no type "{cut(data_range)}"' if data_range else "it has no type"
            self.notes.append(f"{holder} became text, as {reason}.")
        return type_ or "text"

    def _add_entity(self, entity: Entity) -> None:
        anchor = self.anchors[entity] = self.rows.name_anchor(entity.name)
        values: list[Attribute | Role] = [*entity.attributes, *_knots_in(entity.roles)]
        columns = {value: self.rows.name_attribute(anchor, value.name) for value in values}
        key, unique, notes = choose_key(entity, columns)
        if not anchor.known:
            self.notes += notes
            self.keyless += [] if key else [anchor.name]
        surrogate = [("id", key_type(entity.identity or "int") or "text")]
        about = {"domain": entity.capsule or self.rows.source, "description": entity.description}
        self.rows.add_anchor(anchor, key or surrogate, about)
        for value, name in columns.items():
            if isinstance(value, Role):
                type_ = self.knots[value.player]
            elif value.knot:
                type_ = self.knots[value.knot]
            else:
                type_ = self._type(value.data_range, f"{anchor.name}.{name}")
            cells = {"type": type_, "historized": _flag(value.is_historized), "unique": _flag(value in unique)}
            self.rows.add_attribute(anchor, name, cells | {"description": value.description})

    def _add_tie(self, tie: Tie) -> None:
        """The identifying roles are a tie's key, so where there is one, it is the end that points."""
        near, far = sorted(tie.roles, key=lambda role: not role.is_identifier)
        cardinality = ("one-to-one", "many-to-one", "many-to-many")[near.is_identifier + far.is_identifier]
        first, second = self.anchors[near.player], self.anchors[far.player]
        roles = [f"{role.name}: {role.description}" for role in (near, far) if role.description]
        cells = _cells(far, cardinality) | {"description": "\n\n".join([tie.description, *roles]).strip()}
        self.rows.add_tie(first, second, self.rows.name_role(first, far.name), cells, role1=near.name)

    def _add_relation(self, tie: Tie) -> None:
        """An anchor keyed by the identifying roles. With none, an entity is in one row only, so the first will do."""
        first, *others = _entities_in(tie.roles)
        wanted = "_".join([first.player.name, *(role.name for role in others or _knots_in(tie.roles))])
        anchor = self.rows.name_anchor(cut(wanted).rstrip("_"))
        names = {role: self.rows.name_attribute(anchor, role.name) for role in _knots_in(tie.roles)}
        names |= {role: self.rows.name_role(anchor, role.name) for role in [first, *others]}
        identifying = [role for role in tie.roles if role.is_identifier]
        keyed_by = identifying or [first]
        key = [part for role in keyed_by for part in self._key_in(role, names[role])]
        self.rows.add_anchor(anchor, key, {"domain": self.rows.source, "description": tie.description})
        if not anchor.known:
            self.notes.append(f"The tie of {some([role.name for role in tie.roles])} became the anchor {anchor.name}.")
        for role in tie.roles:
            # What is in the key can't change.
            cells = {"historized": _flag(tie.is_historized and role not in keyed_by), "description": role.description}
            if isinstance(role.player, Knot):
                self.rows.add_attribute(anchor, names[role], cells | {"type": self.knots[role.player]})
            else:
                cells["cardinality"] = "many-to-one" if identifying else "one-to-one"
                self.rows.add_tie(anchor, self.anchors[role.player], names[role], cells)

    def _key_in(self, role: Role, name: str) -> Key:
        if isinstance(role.player, Knot):
            return [(name, key_type(role.player.data_range) or "text")]
        return key_in_role(self.anchors[role.player], name)


def _entities_in(roles: list[Role]) -> list[Role]:
    return [role for role in roles if isinstance(role.player, Entity)]


def _knots_in(roles: list[Role]) -> list[Role]:
    return [role for role in roles if isinstance(role.player, Knot)]


def _cells(role: Role, cardinality: str) -> Cells:
    return {"cardinality": cardinality, "historized": _flag(role.is_historized), "description": role.description}


def _flag(is_set: bool) -> str:
    return "yes" if is_set else ""
