"""SQL for analysts to copy. What differs between engines is Jinja, which dbt fills in for its target."""

import datetime as dt
import re
import textwrap

from generator.files.markup import string, without_html
from generator.files.site.words import begins_at_first_load
from generator.model.entities import Anchor, Tie, schema_of
from generator.model.kpis import Kpi
from generator.model.marts import Mart
from generator.model.names import short
from generator.project import Project

DAY = dt.date(2026, 3, 1)
IS_TRINO = "target.type == 'trino'"
TIME_TYPE = f"{{{{ 'timestamp ' if {IS_TRINO} else '' }}}}"
PLAIN_TIME = f"'{DAY} 00:00:00+00'"
TIME = TIME_TYPE + PLAIN_TIME
NOW = "current_timestamp"
IN_PLACE_OF_NOW = f"For the past, write a time such as `{TIME}` in place of `{NOW}`."
NO_FUNCTIONS = " Trino has neither function. A dbt model can call the macro `as_of` in their place."
WITHOUT_FUNCTIONS = f"{{{{ '{NO_FUNCTIONS}' if {IS_TRINO} else '' }}}}"
NOT_BETWEEN = (
    "Don't write `between valid_from and valid_to`: it loses each row that still holds, whose `valid_to` is null, "
    "and counts a key twice at the instant of a change."
)
NAME_WORDS = ("name", "title", "label", "summary")
QUOTE = "{{ '`' if target.type == 'bigquery' else '\"' }}"
IS_PRODUCTION = "target.name == 'prod' or target.schema in ('public', 'main')"


def block(sql: str) -> str:
    return f"```sql\n{without_html(sql)}\n```"


def holds_at(time: str, table: str = "") -> str:
    return f"where {table}valid_from <= {time}\n    and ({table}valid_to > {time} or {table}valid_to is null)"


def _either(condition: str, text: str, otherwise: str = "") -> str:
    """One Jinja expression, as dbt fails on a description with an `if` block. The texts may hold expressions."""

    def joined(template: str) -> str:
        pieces = re.split(r"\{\{ (.*?) \}\}", template)
        return " ~ ".join(f"({piece})" if place % 2 else string(piece) for place, piece in enumerate(pieces))

    return f"{{{{ {joined(text)} if {condition} else {joined(otherwise)} }}}}"


def schema_prefix(project: Project) -> str:
    """Jinja for what the target puts before a schema's name. A project's own rule can't be known, so it gets none."""
    if project.is_the_package or "dbt_anchor.generate_schema_name" in project.macro_text:
        return f"{{{{ '' if {IS_PRODUCTION} else target.schema ~ '_' }}}}"
    return "" if re.search(r"macro\s+generate_schema_name\b", project.macro_text) else "{{ target.schema }}_"


def _quoted(name: str, prefix: str = "") -> str:
    return prefix + name if re.fullmatch(r"[a-z_][a-z0-9_]*", name) else f"{QUOTE}{prefix}{name}{QUOTE}"


def example_time(anchor: Anchor) -> str:
    """A fixed time would find nothing of an entity whose first load came after it."""
    return NOW if begins_at_first_load(anchor) else TIME


def _shown(anchor: Anchor, table: str, role: str) -> str:
    """Its business key, and the text that is most likely its name."""
    texts = [item.column for item in anchor.attributes if item.row.type == "text" and not item.access]
    names = [column for column in texts if column in NAME_WORDS]
    names += [column for column in texts if column.endswith(NAME_WORDS)]
    renamed = "" if role == anchor.name else f" as {short(f'{role}_bk')}"
    columns = [f"{table}.{anchor.bk}{renamed}"]
    columns += [f"{table}.{column} as {short(f'{role}_{column}')}" for column in (names or texts)[:1]]
    return ", ".join(columns)


class Snippets:
    def __init__(self, prefix: str, pair_views: dict[str, str]) -> None:
        self.prefix, self.marts, self.pair_views = prefix, f"{prefix}marts", pair_views

    def view(self, anchor: Anchor, kind: str, access: str = "") -> str:
        return f"{self.prefix}{schema_of(access)}.{anchor.perspective(kind)}"

    def now(self, anchor: Anchor) -> str:
        return block(f"select * from {self.view(anchor, 'now')}")

    def aliases(self, anchor: Anchor) -> str:
        return block(
            f"select _aliases.{anchor.bk} as merged_key, _survivors.*\n"
            f"from {self.marts}.{anchor.aliases} as _aliases\n"
            f"join {self.view(anchor, 'now')} as _survivors on _survivors.{anchor.id} = _aliases.{anchor.id}"
        )

    def as_of(self, anchor: Anchor) -> str:
        time = example_time(anchor)
        return block(_either(IS_TRINO, self._filtered(anchor, time), f"select * from {self._called(anchor, time)}"))

    def history_at(self, anchor: Anchor, time: str = "") -> str:
        return block(self._filtered(anchor, time or example_time(anchor)))

    def _called(self, anchor: Anchor, time: str) -> str:
        return f"{self.view(anchor, 'as_of')}({time})"

    def _filtered(self, anchor: Anchor, time: str) -> str:
        return f"select * from {self.view(anchor, 'history')}\n{holds_at(time)}"

    def timeline(self, anchor: Anchor) -> str:
        return block(f"select * from {self.view(anchor, 'history')}\norder by {anchor.bk}, valid_from")

    def earliest(self, anchor: Anchor) -> str:
        return block(f"select min(valid_from) as known_since from {self.view(anchor, 'history')}")

    def join(self, tie: Tie, time: str = "") -> str:
        """Each key of the first anchor, or each pair of a many-to-many tie, at `time` or else now."""
        first, second = tie.first, tie.second
        left, right = short(f"the_{first.name}"), short(f"its_{tie.role}")
        lines = [f"select {_shown(first, left, first.name)},", f"    {_shown(second, right, tie.role)}"]
        lines.append(f"from {self._rows(first, time)} as {left}")
        target = f"{self._rows(second, time)} as {right}\n    on {right}.{second.id}"
        if not tie.is_many_to_many:
            return block("\n".join([*lines, f"left join {target} = {left}.{tie.column}"]))
        view = self.pair_views.get(tie.table)
        pairs = f"{self.marts}.{view}" if view else f"{self.prefix}intermediate.{tie.table}"
        lines.append(f"join {pairs} as pairs")
        lines.append(f"    on pairs.{tie.first_column} = {left}.{first.id}")
        lines.append(f"join {target} = pairs.{tie.column}")
        if tie.is_historized:
            lines.append(holds_at(time or NOW, "pairs."))
        return block("\n".join(lines))

    def _rows(self, anchor: Anchor, time: str) -> str:
        """An entity that is not known at a fixed time is read as it is today."""
        if not time or (time == TIME and begins_at_first_load(anchor)):
            return self.view(anchor, "now")
        return _either(IS_TRINO, f"({self._filtered(anchor, time)})", self._called(anchor, time))

    def _table(self, mart: Mart) -> str:
        database = mart.row.database and _either(IS_PRODUCTION, f"{_quoted(mart.row.database)}.")
        return f"{database}{_quoted(mart.schema, self.prefix)}.{_quoted(mart.table)}"

    def mart(self, mart: Mart) -> str:
        return block(f"select * from {self._table(mart)}")

    def mart_now(self, mart: Mart) -> str:
        return block(f"select * from {self._table(mart)}\n{holds_at(NOW)}")

    def mart_in_the_past(self, mart: Mart) -> str:
        day = max(DAY, mart.row.since + dt.timedelta(days=1)) if mart.row.since else DAY
        time = f"{TIME_TYPE}'{day} 00:00:00+00'"
        return block(f"select * from {self._table(mart)}\n{holds_at(time)}")

    def mart_at_last_date(self, mart: Mart) -> str:
        table = self._table(mart)
        last = f"select max(_all.date) from {table} as _all"
        return block(f"select * from {table} as _latest\nwhere _latest.date = ({last})")

    def kpi(self, kpi: Kpi) -> str:
        if kpi.view:
            return block(f"select * from {self.marts}.{kpi.view}\norder by date")
        return block(f"select date, value from {self.marts}.fct_dm_kpi\nwhere kpi_id = {kpi.id}\norder by date")

    def named_kpis(self) -> str:
        return block(
            f"select kpis.metric_name_en, facts.date, facts.dimensions, facts.value\n"
            f"from {self.marts}.fct_dm_kpi as facts\n"
            f"join {self.marts}.dim_kpi as kpis on kpis.kpi_id = facts.kpi_id and kpis.is_actual\n"
            "order by 1, 2"
        )

    def kpis_as_shown(self) -> str:
        return block(
            f"select kpi_id, date, dimensions, value from {self.marts}.fct_dm_kpi_history\n"
            f"where (computed_at <= {NOW} or computed_at is null)\n"
            f"    and (replaced_at > {NOW} or replaced_at is null)"
        )

    def freshness(self, names: list[str]) -> str:
        """Of all tables, if there are no `names`. One that would need escaping can't be asked for on every engine."""
        is_plain = names and all(re.fullmatch(r"[\w.-]+", name) for name in names)
        literals = ", ".join(f"'{name}'" for name in names)
        literals = "\n    ".join(textwrap.wrap(literals, 70, break_long_words=False, break_on_hyphens=False))
        where = f"\nwhere name in ({literals})" if is_plain else ""
        return block(f"select * from {self.marts}._freshness{where}\norder by refreshed_at")
