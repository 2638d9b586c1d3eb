"""A new name for an anchor, attribute, feed or mart, carried through to the cells that use it."""

import re
from collections.abc import Callable, Collection
from functools import partial

from dbt_anchor.editor.checking import Checked, check_model
from dbt_anchor.editor.draft import Draft
from dbt_anchor.editor.paths import PATH_COLUMNS, crossings, root_of, with_paths
from generator.api import Project, Refusal
from generator.model.entities import Anchor, Attribute, Feed
from generator.sheet import values

NAMING = {"anchors": ("name",), "attributes": ("name",), "marts": ("name",), "sources": ("source", "table", "feed")}
ANCHOR_CELLS = {"attributes": ("anchor",), "ties": ("anchor1", "anchor2"), "marts": ("anchor",)}
FEED_CELLS = {
    "anchors": ("feed",),
    "attributes": ("feed", "replaced_by"),
    "ties": ("feed", "replaced_by"),
    "sources": ("replaced_by",),
}
PERSPECTIVES = ("now", "history", "as_of", "as_known")
REF = re.compile(r"""(\bref\(\s*['"])([^'"]+)""")


class Renaming:
    """Make one before the edit, and call `to` inside a step. `notes` then say what the author should know."""

    def __init__(self, draft: Draft, project: Project, key: str) -> None:
        self.draft, self.project, self.key = draft, project, key
        self.before = self._checked()
        self.notes: list[str] = []

    def to(self, column: str, text: str, source_columns: Callable[[Feed], Collection[str]] = lambda _: ()) -> None:
        row, old_rows = self.draft.rows[self.key], dict(self.draft.rows)
        self.draft.put(self.key, {column: text})
        thing = _things(self.before).get(self.key)
        if not thing:  # its row has a fault, so nothing uses it yet
            return
        if isinstance(thing, Feed):
            self._feed(thing)
        elif isinstance(thing, Attribute):
            self._attribute(thing, _name(text), source_columns)
        elif isinstance(thing, Anchor):
            self._anchor(thing, _name(text))
        elif row.tab == "marts":
            self._replace({"mappings": ("mart",)}, {(row.after or {})["name"].lower(): _name(text)})
        after = self._checked()
        if _things(self.before).keys() - _things(after).keys() and not isinstance(thing, Attribute):
            raise Refusal(f'"{text}" is taken, or can\'t be its name. Choose another.')
        self._models(_table_names(self.before), _table_names(after))
        if count := sum(self.draft.rows[key] != old for key, old in old_rows.items() if key != self.key):
            self.notes.insert(0, f"The new name went into {count} other {'row' if count == 1 else 'rows'}.")

    def _checked(self) -> Checked:
        return check_model(self.draft.book, self.draft.rows, self.project)

    def _anchor(self, anchor: Anchor, new: str) -> None:
        def step_for(steps: list[str], root: Anchor) -> list[str]:
            crossed = crossings(root, steps[:-1])
            for index, way in enumerate(crossed):
                role = way.tie.row.role1 if way.is_reversed else way.tie.row.role2
                if way.target is anchor and steps[index] == anchor.name != role:
                    steps[index] = new
            if (crossed[-1].target if crossed else root) is anchor:
                steps[-1] = {anchor.id: f"{new}_id", anchor.bk: f"{new}_bk"}.get(steps[-1], steps[-1])
            return steps

        self._paths(step_for)
        self._replace(ANCHOR_CELLS, {anchor.name: new})
        self._fields({anchor.id: f"{new}_id", anchor.bk: f"{new}_bk"})

    def _attribute(self, attribute: Attribute, new: str, source_columns: Callable[[Feed], Collection[str]]) -> None:
        old, anchor = attribute.row.name, attribute.anchor
        if any(other.row.name == new for other in anchor.attributes):
            return  # the row now gives that attribute, from a second feed
        for given in attribute.inputs:
            key = self.before.key_of(given.row)
            saved, cells = self.draft.rows[key].before or {}, {"name": new}
            # With no value it is read from the column of its name, which must stay the same column.
            known = source_columns(given.feed)
            is_other_column = bool(known) and (old not in known or (new in known and not saved))
            if not given.row.value and not is_other_column:
                cells["value"] = old
            elif given.row.value and given.row.value.written == new and "value" not in saved:
                cells["value"] = ""
            if saved_name := saved.get("name", "").lower():
                cells["renamed_from"] = saved.get("renamed_from", "") if saved_name == new else saved_name
            self.draft.put(key, cells)

        def step_for(steps: list[str], root: Anchor) -> list[str]:
            crossed = crossings(root, steps[:-1])
            if (crossed[-1].target if crossed else root) is anchor and steps[len(crossed)] == old:
                steps[len(crossed)] = new
            return steps

        self._paths(step_for)
        tables = {attribute.table, *map(anchor.perspective, PERSPECTIVES)}
        self._fields({old: new}, tables)
        self._note_readers(tables, old)

    def _feed(self, feed: Feed) -> None:
        if isinstance(new := _things(self._checked()).get(self.key), Feed):
            is_shared = any(other.name == new.name and other is not feed for other in self.before.feeds)
            names = {feed.full_name: new.full_name}
            if sum(other.name == feed.name for other in self.before.feeds) == 1:
                names[feed.name] = new.full_name if is_shared else new.name
            self._replace(FEED_CELLS, names)

    def _models(self, old: dict[tuple[str, int], str], new: dict[tuple[str, int], str]) -> None:
        """The models that have another name now: in each `ref`, and in the tabs that describe them."""
        names = {old[place]: new[place] for place in old.keys() & new.keys() if old[place] != new[place]}
        self._replace({"tables": ("table",), "fields": ("table",)}, names)
        for key, row in list(self.draft.rows.items()):
            for column in (column for column, text in (row.after or {}).items() if "ref(" in text):
                self._rewrite(key, column, partial(REF.sub, lambda ref: ref[1] + names.get(ref[2], ref[2])))
        if readers := [model for model, refs in self.project.refs.items() if refs & names.keys()]:
            self.notes.append(f"Hand-written models still have the old name: {', '.join(readers)}.")

    def _paths(self, step_for: Callable[[list[str], Anchor], list[str]]) -> None:
        def rewrite(root: Anchor, written: str) -> str:
            steps = [step.strip() for step in written.lower().split(".")]
            new = step_for(list(steps), root)
            return written if new == steps else ".".join(new)

        for tab, names in PATH_COLUMNS.items():
            for key, cells in self.draft.tab(tab).items():
                used = [name for name in names if name in cells]
                if used and (root := root_of(tab, cells, self.before)):
                    for name in used:
                        self._rewrite(key, name, partial(with_paths, rewrite=partial(rewrite, root)))

    def _fields(self, names: dict[str, str], tables: Collection[str] | None = None) -> None:
        for key, cells in self.draft.tab("fields").items():
            table = cells.get("table", "").rpartition(".")[2]
            if table in (tables or _table_names(self.before).values()):
                self._rewrite(key, "field", lambda text: names.get(text, text))

    def _replace(self, places: dict[str, tuple[str, ...]], names: dict[str, str]) -> None:
        """In cells that hold a name or a list of them. A model's may follow its schema."""

        def renamed(found: re.Match[str]) -> str:
            schema, dot, name = found[0].lower().rpartition(".")
            is_model = schema in ("staging", "intermediate", "marts") and name in names
            return schema + dot + names[name] if is_model else names.get(found[0].lower(), found[0])

        for tab, columns in places.items():
            for key in self.draft.tab(tab):
                for column in columns:
                    self._rewrite(key, column, partial(re.sub, r"[^\s,;'\"\[\]]+( [^\s,;'\"\[\]]+)*", renamed))

    def _rewrite(self, key: str, column: str, change: Callable[[str], str]) -> None:
        text = self.draft.cells(key).get(column, "")
        if text and change(text) != text:
            self.draft.put(key, {column: change(text)})

    def _note_readers(self, tables: Collection[str], column: str) -> None:
        """In free SQL the same word may be another table's column, so it is left for a person."""
        texts = {name: self.project.hand_written[path] for name, path in self.project.models.items()}
        texts |= {row.get("metric_name_en", ""): row.get("sql_query", "") for row in self.draft.tab("kpis").values()}
        word = re.compile(rf"\b{column}\b", re.IGNORECASE)
        readers = [name for name, text in texts.items() if word.search(text) and any(name in text for name in tables)]
        if readers:
            self.notes.append(f"The SQL of {', '.join(readers)} may still read the column {column}. Check it.")


def _name(text: str) -> str:
    try:
        return values.name(text)
    except ValueError as error:
        raise Refusal(str(error)) from None


def _things(checked: Checked) -> dict[str, object]:
    """What each row is in the model."""
    marts = checked.warehouse.marts if checked.warehouse else []
    found: dict[str, object] = {checked.key_of(feed.row): feed for feed in checked.feeds}
    found |= {checked.key_of(mart.row): mart for mart in marts if not mart.is_hand_written}
    for anchor in checked.anchors:
        found[checked.key_of(anchor.row)] = anchor
        found |= {checked.key_of(row): attribute for attribute in anchor.attributes for row in attribute.rows}
    return found


def _table_names(checked: Checked) -> dict[tuple[str, int], str]:
    """Each model's name, by the row that makes it and its place among that row's."""
    made = [(feed.row, [feed.staging, feed.journal]) for feed in checked.feeds]
    names = {checked.key_of(row): models for row, models in made}
    for anchor in checked.anchors:
        names[checked.key_of(anchor.row)] = [anchor.table, anchor.life, *map(anchor.perspective, PERSPECTIVES)]
        names |= {checked.key_of(item.row): [item.table] for item in anchor.attributes}
        names |= {checked.key_of(item.row): [item.table] for item in anchor.ties}
        if anchor.same_as:
            names[checked.key_of(anchor.same_as.row)] = [anchor.same_as.table, anchor.aliases]
    for mart in checked.warehouse.marts if checked.warehouse else []:
        names[checked.key_of(mart.row)] = [mart.name]
    return {(key, index): name for key, models in names.items() for index, name in enumerate(models)}
