"""Reads Anchor Modeler's XML, with the roles of old files and the nexuses of new ones."""

from pathlib import Path

from dbt_anchor.importing.document import Element, broken, read_document
from dbt_anchor.importing.model import Attribute, Entity, Knot, Model, Role, Stop, Tie
from dbt_anchor.importing.names import cut, some
from dbt_anchor.names import identifier
from generator.model.core import MOST_VALUES

MOST_PARTS = 3000
MOST_ROLES = 50
ROLES = ("role", "anchorRole", "knotRole")
UNFINISHED = ("", "???", "!Unnamed!")
# Each element's children and attributes that are read. Any element may also have those in ANYWHERE.
CHILDREN = {
    "schema": ("knot", "anchor", "nexus", "tie"),
    "anchor": ("attribute", "identifier"),
    "nexus": ("attribute", "identifier", *ROLES),
    "tie": ROLES,
    **dict.fromkeys(("attribute", *ROLES), ("key",)),
}
ANYWHERE = ("description", "layout", "metadata")


def read_model(path: Path) -> Model:
    root = read_document(path)
    parts = root.all(*CHILDREN["schema"])
    if root.tag != "schema" or not parts:
        problem = "this is no model of Anchor Modeler's, which is a <schema> of anchors, knots and ties."
        raise broken(path, root.line, problem)
    if len(parts) > MOST_PARTS:
        raise broken(path, parts[MOST_PARTS].line, f"a model has at most {MOST_PARTS:,} anchors, knots and ties.")
    for part in parts:
        if len(part.all("attribute")) > MOST_VALUES or len(part.all(*ROLES)) > MOST_ROLES:
            limit = f"this {part.tag} may have at most {MOST_VALUES} attributes and {MOST_ROLES} roles."
            raise broken(path, part.line, limit)
    return _Reader(path).read(root)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path, self.model = path, Model()
        self.by_mnemonic: dict[str, list[Entity | Knot]] = {}

    def read(self, root: Element) -> Model:
        """A part may be named before it is declared."""
        self.model.knots = [self._knot(element) for element in root.all("knot")]
        entities = {self._entity(element): element for element in root.all("anchor", "nexus")}
        self.model.entities = list(entities)
        for entity, element in entities.items():
            entity.attributes = [self._attribute(child, entity) for child in element.all("attribute")]
            entity.roles = self._roles(element, is_historized=False) if element.tag == "nexus" else []
        for element in root.all("tie"):
            self._add_tie(element)
        self._note_unread(root)
        return self.model

    def _note(self, element: Element, text: str) -> None:
        self.model.notes.append(f"Line {element.line}: {text}")

    def _name(self, element: Element) -> str:
        descriptor, mnemonic = element.get("descriptor"), element.get("mnemonic")
        if descriptor not in UNFINISHED:
            return _as_name(descriptor)
        name = f"unnamed_{element.tag}" if mnemonic in UNFINISHED else _as_name(mnemonic)
        self._note(element, f"this {element.tag} has no descriptor, so it is called {name}.")
        return name

    def _knot(self, element: Element) -> Knot:
        knot = Knot(self._name(element), element.get("dataRange"), _description(element))
        self.by_mnemonic.setdefault(element.get("mnemonic"), []).append(knot)
        return knot

    def _entity(self, element: Element) -> Entity:
        capsule = _setting(element, "capsule")
        domain = "" if capsule.lower() in ("", "dbo", "public") else _as_name(capsule)
        entity = Entity(self._name(element), element.get("identity"), domain, _description(element))
        self.by_mnemonic.setdefault(element.get("mnemonic"), []).append(entity)
        return entity

    def _named_by(self, element: Element, attribute: str, kinds: tuple[type, ...]) -> Entity | Knot | None:
        """None if several have that mnemonic, as in an unfinished model."""
        mnemonic = element.get(attribute)
        found = [part for part in self.by_mnemonic.get(mnemonic, []) if isinstance(part, kinds)]
        if not found and mnemonic not in UNFINISHED:
            problem = f'the {attribute} "{cut(mnemonic)}" of this {element.tag} is not in the model. Correct it.'
            raise broken(self.path, element.line, problem)
        return found[0] if len(found) == 1 else None

    def _attribute(self, element: Element, owner: Entity) -> Attribute:
        named = self._named_by(element, "knotRange", (Knot,)) if element.get("knotRange") else None
        knot = named if isinstance(named, Knot) else None
        name, data_range = self._name(element), knot.data_range if knot else element.get("dataRange")
        if element.get("knotRange") and not knot:
            self._note(element, f"{owner.name}.{name} has no knot, as its knotRange fits none or several.")
        if _setting(element, "encryptionGroup") or _setting(element, "privacy").lower() not in ("", "ignore"):
            self._note(element, f"{owner.name}.{name} is marked as private, but will be stored and shown as it is.")
        attribute = Attribute(name, owner, knot, data_range, bool(element.get("timeRange")), _description(element))
        self._add_stops(element, attribute)
        return attribute

    def _roles(self, parent: Element, is_historized: bool) -> list[Role]:
        roles = []
        for element in parent.all(*ROLES):
            kinds = {"anchorRole": (Entity,), "knotRole": (Knot,)}.get(element.tag, (Entity, Knot))
            player = self._named_by(element, "type", kinds)
            if not player:
                self._note(element, "this role was left out, as its type fits nothing or several things.")
                continue
            verb = "" if element.get("role") in UNFINISHED else _as_name(element.get("role"))
            roles.append(Role(verb, player, self._is_identifier(element), is_historized, _description(element)))
            self._add_stops(element, roles[-1])
        return roles

    def _is_identifier(self, element: Element) -> bool:
        flag = element.get("identifier").lower()
        if flag not in ("true", "1", "false", "0", ""):
            raise broken(self.path, element.line, f'identifier is "{cut(flag)}". Make it true or false.')
        return flag in ("true", "1")

    def _add_tie(self, element: Element) -> None:
        is_historized = bool(element.get("timeRange"))
        roles = self._roles(element, is_historized)
        has_entity = any(isinstance(role.player, Entity) for role in roles)
        if len(roles) < max(2, len(element.all(*ROLES))) or not has_entity:
            self._note(element, "this tie was left out. It needs two or more roles, all known, and one an anchor's.")
        else:
            self.model.ties.append(Tie(roles, is_historized, _description(element)))

    def _add_stops(self, element: Element, part: Attribute | Role) -> None:
        for key in element.all("key"):
            entity, stop = self._named_by(key, "of", (Entity,)), key.get("stop") or "1"
            if not stop.isdecimal() or len(stop) > 9:
                raise broken(self.path, key.line, f'the stop "{cut(stop)}" of this key is no number. Correct it.')
            if isinstance(entity, Entity):
                entity.routes.setdefault(key.get("route"), []).append(Stop(int(stop), key.get("branch"), part))
            else:
                self._note(key, "this part of a key was left out, as it doesn't say of which one anchor.")

    def _note_unread(self, root: Element) -> None:
        elements = list(root.walk())
        unknown = [
            f"<{cut(child.tag)}> on line {child.line}"
            for element in elements
            for child in element.children
            if child.tag not in (*CHILDREN.get(element.tag, ()), *ANYWHERE)
        ]
        if unknown:
            self.model.notes.append(f"These elements are unknown, and were left out: {some(unknown)}.")
        names = {cut(name) for item in elements if item.tag == "metadata" for name in item.attributes}
        settings = sorted(names - {"capsule"})
        others = f", nor for these settings: {some(settings)}" if settings else ""
        self.model.notes.append(f"The sheet has no place for mnemonics or the diagram's layout{others}.")


def _as_name(text: str) -> str:
    return cut(identifier(text[:200])).rstrip("_")


def _setting(element: Element, name: str) -> str:
    return "".join(metadata.get(name) for metadata in element.all("metadata"))


def _description(element: Element) -> str:
    text = "".join(text for child in element.all("description") for text in child.texts)
    return "\n".join(line.strip() for line in text.strip().splitlines())
