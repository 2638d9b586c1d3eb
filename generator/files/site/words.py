"""Links, tables, schedules and other phrases that the site's pages share. All are Markdown."""

import re
from collections.abc import Iterable
from functools import cache

from cron_descriptor import Options, get_description

from generator.files.markup import markdown
from generator.model.entities import Anchor, Attribute, Feed, Tie
from generator.model.kpis import Kpi
from generator.model.marts import Mart
from generator.model.warehouse import Warehouse
from generator.project import Project
from generator.sheet.values import LAST_DAY, WEEK_DAYS


class Words:
    def __init__(self, warehouse: Warehouse, project: Project) -> None:
        self.dags, self.zone = warehouse.dags, project.timezone
        self.pair_views = warehouse.pair_views
        self.project_name = project.settings.get("name", "")

    def link(self, model: str, label: str = "") -> str:
        return f"[{markdown(label or model)}](#!/model/model.{self.project_name}.{model})"

    def pairs(self, tie: Tie) -> str:
        """The model to query for a many-to-many tie. It has no view if one of the user's own has that name."""
        return self.pair_views.get(tie.table, tie.table)

    def entity(self, anchor: Anchor, label: str = "") -> str:
        return self.link(anchor.perspective("now"), label or anchor.name)

    def schedule(self, member: Feed | Kpi) -> str:
        return f"{_cron_in_words(self.dags[member.dag_id].cron)} ({markdown(self.zone)})"

    def refresh(self, mart: Mart) -> str:
        days = [f"{WEEK_DAYS[day - 1][0].title()}s" for day in mart.row.week_day]
        days += [f"{'the last day' if day == LAST_DAY else f'day {day}'} of the month" for day in mart.row.month_day]
        times = _cron_in_words(self.dags[mart.row.dag_id].cron, bool(days))
        return f"{times}{', only on ' + listed(days) if days else ''} ({markdown(self.zone)})"


@cache
def _cron_in_words(cron: str, has_own_days: bool = False) -> str:
    options = Options()
    options.locale_code, options.use_24hour_time_format = "en_US", True
    text = markdown(get_description(cron, options))
    is_daily = re.fullmatch(r"[\d,]+ [\d,]+ \* \* \*", cron)
    return f"{text} every day" if is_daily and not has_own_days else text


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def first_paragraph(description: str) -> str:
    return markdown(description.partition("\n\n")[0])


def facts(*pairs: tuple[str, str]) -> str:
    return "\n".join(f"- **{name}:** {value}" for name, value in pairs if value)


def without_brackets(written: str) -> str:
    """The sheet's SQL with its columns as plain names."""
    pattern = r"'[^']*'|(?<![\w\])])\[([^\W\d][^\[\]]*)\]"
    return re.sub(pattern, lambda found: found[1] or found[0], written)


def members(anchor: Anchor) -> list[Attribute | Tie]:
    """The columns of its open views."""
    return anchor.members()


def keeps_history(anchor: Anchor) -> bool:
    return any(member.is_historized for member in members(anchor))


def begins_at_first_load(anchor: Anchor) -> bool:
    feeds = [*anchor.feeds, *(feed for member in members(anchor) for feed in member.feeds)]
    return bool(anchor.feeds) and not any(feed.row.valid_from for feed in feeds)


def known_from(feed: Feed) -> str:
    """How far back a feed's past goes."""
    if not feed.row.valid_from:
        return "from the first load on, with each change dated by the load that saw it"
    column = f'"{markdown(without_brackets(feed.row.valid_from.written))}"'
    if feed.row.kind == "current":
        return f"from the source's {column}, but changes made before the first load were not seen"
    return f"as far back as the source goes, dated by its {column}"


def grain(mart: Mart) -> str:
    """What a row of a mart stands for, if the sheet says."""
    if not mart.anchor:
        return f"A copy of {markdown(mart.source_ref or mart.row.source)}" if mart.row.source else ""
    name, history = mart.anchor.name, mart.row.history
    if mart.row.as_of:
        time = markdown(without_brackets(mart.row.as_of.written))
        text = f"One row for each living {name}, with its values as they were at the time in {time}"
    elif history == "none":
        text = f"One row for each living {name}, as of the last refresh"
    elif history == "period":
        text = f"One row for each {name} and interval in which no column changed"
    elif history == "daily":
        text = f"One row for each {name} and day, as that day ended"
    else:
        period, sunday = mart.calendar, ", a Sunday" if history == "weekly" else ""
        text = f"One row for each {name} and {period}, as that ended, dated its last day{sunday}"
        text += f". The {period} under way has that date too, and changes until then"
    if any(len(aggregate.jump) == 1 for aggregate in mart.aggregates.values()):
        text += f". Any {name} that is not living also has rows while others are tied to it, so totals add up"
    return text
