"""The sheet's tabs and columns. Validation, the workbook template and the reference all come from here."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PlainValidator

from generator.faults import Address
from generator.sheet import values as v
from generator.sheet.cells import as_text
from generator.sheet.retention import Retention, retention
from generator.sheet.types import KEY_TYPES, SPELLINGS, parse_type_or_knot

KINDS = ("current", "changes", "history")
CARDINALITIES = ("many-to-one", "many-to-many", "one-to-one", "same-as")
HISTORIES = ("none", "period", "daily", "weekly", "monthly", "quarterly", "yearly")
OPTIONS = ("description", "label")
GRAINS = ("day", "week", "month")
AGGREGATES = ("count", "count_distinct", "sum", "avg", "min", "max", "first")
SEVERITIES = ("error", "warn")
MATERIALIZATIONS = ("table", "view")
YES_NO = ("yes", "no")
TYPE_NAMES = (*SPELLINGS, "numeric(18,2)")


def column(note: str, default: Any = ..., offers: tuple[str, ...] = (), stand_in: str | None = None) -> Any:
    """`offers` fill a drop-down. `stand_in` replaces a faulty required cell, so that the rest of its row is checked."""
    return Field(default, description=note, examples=list(offers), title=stand_in)


@dataclass(frozen=True)
class Place:
    tab: str
    number: int
    letters: dict[str, str] = field(compare=False)

    def cell(self, name: str) -> Address:
        """Such as `attributes!C14`, or the row and the column's name if the tab lacks it."""
        if name in self.letters:
            return Address(f"{self.tab}!{self.letters[name]}{self.number}", self.tab, self.number, name)
        return Address(f"{self.tab}!{self.number}:{self.number} ({name})", self.tab, self.number, name)


class Row(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
    at: Annotated[Place, PlainValidator(lambda place: place)]


class SourceRow(Row):
    """One row for each feed: a source table, read by one key."""

    source: v.Lower = column("The system, such as jira.")
    table: v.Text = column("Its table, in its own case, or ref('model') for a seed or a hand-written model.")
    feed: v.Lower = column(
        "The name that other tabs use. Default: the table's, in lower case. One table can be several feeds. "
        "Where two sources share a name, other tabs write source.feed.",
        "",
    )
    schema_name: v.Text = Field(
        "",
        alias="schema",
        description="The table's schema. Default: a connection's own schema, or else the source's name.",
    )
    database: v.Text = column("The table's database or project. Default: the target's.", "")
    connection: v.Name = column(
        "The name of another database that has the table. `extract` then copies it into the warehouse.", ""
    )
    query: v.Text = column("With a connection: SQL that the other database runs, in place of reading the table.", "")
    kind: Annotated[str, PlainValidator(v.one_of("kind", *KINDS))] = column(
        "current: one row for each key that exists. changes: some rows, and a missing one means nothing. "
        "history: every version of every key. With no kind and no key, the row makes only a staging view.",
        "",
        KINDS,
    )
    key: v.Expressions = column(
        "SQL list: the anchor's business key. For a many-to-many tie, the first anchor's and then the second's.", ()
    )
    valid_from: v.Expression = column("SQL: when the row's values took effect. A history feed needs it.", None)
    valid_to: v.Expression = column(
        "SQL: when they stopped, exclusive. Only for history, or for changes with a valid_from.", None
    )
    timezone: v.Zone = column("The zone of the feed's dates and zoneless times. Default: the project's.", "")
    deleted: v.Expression = column("SQL: true for a row that says that its key has ended.", None)
    filter: v.Expression = column("SQL: the rows to read.", None)
    choose: v.Orders = column("SQL, an order by list: of competing rows the first wins. Nulls come last.", ())
    increment: v.Expression = column(
        "SQL that only grows, for changes: a load reads from its highest loaded value, inclusive.", None
    )
    lookback: v.Lookback = column(
        "How far before that value to start, as in 7 days or 500. A bare number is hours for a time and days for a "
        "date. Default: an hour, a day, or 1,000. 0 turns it off.",
        None,
    )
    max_loss: v.Share = column("The share of its keys that one load may lose, as in 10%. Default: 50%.", None)
    replaced_by: v.Lower = column("The feed that takes over from this one, at its own first load.", "")
    stale_after: v.Duration = column("How long the feed may bring nothing new, as in 36 hours or 2 days.", None)
    cron: v.Cron = column("When Airflow loads the feed. Default: that of its DAG's other feeds, or 0 4 * * *.", "")
    dag_id: v.DagId = column("Feeds with one dag_id share a DAG. Default: am_ and the source.", "")
    owner: v.Text = column("Who looks after the feed.", "")
    description: v.Text = column("What the table holds.", "")
    columns: v.Items = column(
        "With a connection: a list of columns to copy beside those that the feed's cells name, or * for all.", ()
    )


class AnchorRow(Row):
    """One row for each entity."""

    name: v.Name = column("The entity, such as jira_sprint.")
    key_type: v.KeyTypes = column(
        "The business key's type, or a list of them: text, integer, bigint, uuid or date.", ..., KEY_TYPES, "text"
    )
    feed: v.Lowers = column(
        "The anchor's own feeds, as a list. A key is living while any of them has it. The first is the default "
        "for attributes and ties. Blank for an anchor known only through ties.",
        (),
    )
    materialized: Annotated[str, PlainValidator(v.one_of("materialization", *MATERIALIZATIONS))] = column(
        "table stores its keys, attributes and ties. view reads them from the journals, which loads faster and takes "
        "less space, but is slower to scan. Default: the var anchor_materialized, or else table.",
        "",
        MATERIALIZATIONS,
    )
    domain: v.Name = column("The business area, which gives the folder.", "core")
    description: v.Text = column("What one key stands for.", "")


class AttributeRow(Row):
    """One row for each property of an entity."""

    anchor: v.Name = column("The entity that has it.")
    name: v.Name = column("The property, such as status.")
    type: Annotated[str, PlainValidator(lambda cell: parse_type_or_knot(as_text(cell)))] = column(
        "Its type, such as text or numeric(18,2), or a knot's name.", ..., TYPE_NAMES, "text"
    )
    historized: v.Flag = column("yes keeps every value with its interval. Default: no.", None, YES_NO)
    feed: v.Lower = column("Where it comes from. Default: the anchor's first feed.", "")
    value: v.Expression = column("SQL. Default: the column with the attribute's name.", None)
    renamed_from: v.Name = column("Its former name, whose history carries over.", "")
    priority: v.WholeNumber = column(
        "Where several rows give this, each from its own feed: the lowest number that has a value wins.", None
    )
    replaced_by: v.Lower = column("The feed whose row takes over from this one, at its first load of it.", "")
    required: v.Flag = column("A rule: yes if every living key must have a value.", None, YES_NO)
    unique: v.Flag = column("A rule: yes if no two living keys may have the same value.", None, YES_NO)
    accepted_values: v.Items = column("A rule: the only values allowed, as a list.", ())
    check: v.Expression = column("A rule: SQL over the anchor's attributes that must not be false.", None)
    severity: Annotated[str, PlainValidator(v.one_of("severity", *SEVERITIES))] = column(
        "Whether a broken rule fails the build (error) or only warns (warn). Default: error.", "error", SEVERITIES
    )
    description: v.Text = column("What it means.", "")
    access: v.Name = column("A name for those who may read it, such as hr. Blank: every reader.", "")
    keep_for: Annotated[Retention | None, PlainValidator(retention)] = column(
        "How long a value is kept after it stopped holding, as in 3 years. Blank: for good.", None
    )


class TieRow(Row):
    """One row for each relation between two entities."""

    anchor1: v.Name = column("The entity that points, in a many-to-one tie.")
    anchor2: v.Name = column("The entity that is pointed to.")
    role1: v.Name = column("What the first is in this tie. It names the column.", "")
    role2: v.Name = column("What the second is. Needed to tie an anchor to itself, or a pair twice.", "")
    cardinality: Annotated[str, PlainValidator(v.one_of("cardinality", *CARDINALITIES))] = column(
        "many-to-one, many-to-many, or one-to-one, which is loaded as many-to-one and tested. "
        "same-as says that the feed's key is a duplicate of the key in value, which survives.",
        ...,
        CARDINALITIES,
    )
    historized: v.Flag = column("yes keeps intervals. Default: no, but yes where the feed has valid_to.", None, YES_NO)
    feed: v.Lower = column("Where it comes from. Default: the first anchor's first feed.", "")
    value: v.Expressions = column(
        "SQL list, but for many-to-many: the second anchor's key. A part may be a constant.", ()
    )
    priority: v.WholeNumber = column(
        "Where several rows give this, each from its own feed: the lowest number that has a value wins.", None
    )
    replaced_by: v.Lower = column("The feed whose row takes over from this one, at its first load of it.", "")
    required: v.Flag = column("A rule: yes if every living key of the first anchor must have this tie.", None, YES_NO)
    severity: Annotated[str, PlainValidator(v.one_of("severity", *SEVERITIES))] = column(
        "Whether a broken rule fails the build (error) or only warns (warn). Default: error.", "error", SEVERITIES
    )
    description: v.Text = column("What it means. Default: made from the two anchors'.", "")


class KnotRow(Row):
    """One row for each value of a knot: a small list of values that attributes share."""

    name: v.Name = column("The list, such as level. An attribute has this name as its type.")
    type: v.Type = column("The type of its values. One of its rows is enough to say it. Default: text.", "", TYPE_NAMES)
    value: v.Text = column("One value, in the list's order. A knot of one row with no value is open: any goes.", "")
    description: v.Text = column("What the value means, or what an open list holds.", "")


class MartRow(Row):
    """One row for each mart: mapped from an anchor, cached from a view, or hand-written and only scheduled."""

    name: v.Name = column("The model's name. With neither anchor nor source, that of a hand-written model.")
    anchor: v.Name = column("A mapped mart's anchor. Its columns are in mappings.", "")
    history: Annotated[str, PlainValidator(v.one_of("history", *HISTORIES))] = column(
        "none: a row for each living key. period: intervals. daily, weekly, monthly, quarterly or yearly: a row for "
        "each key and the last day of each such period.",
        "none",
        HISTORIES,
    )
    since: v.Day = column("The day on which a mart with a history starts.", None)
    backdate: v.Flag = column("With since: yes makes each key's first known state hold from that day.", None, YES_NO)
    as_of: v.Expression = column(
        "SQL over paths, for history none: makes a fact table, whose paths are followed as of this time.", None
    )
    where: v.Expression = column("SQL over paths: the rows to keep.", None)
    source: v.Text = column("A cached mart's view: ref('model'), schema.view or project.dataset.view.", "")
    schema_name: v.Text = Field("", alias="schema", description="Where the table goes. Default: marts.")
    database: v.Text = column("Its database or project, in production. Default: the target's.", "")
    alias: v.Text = column("The table's name. Default: name.", "")
    launch_order: v.WholeNumber = column(
        "Lower numbers finish before higher ones start. Blank leaves the order to ref, and runs cached marts "
        "whose source is no ref last, in row order.",
        None,
    )
    week_day: v.WeekDays = column("Days, as a list or range: 1 (Monday) to 7, or names. With no days: daily.", ())
    month_day: v.MonthDays = column(
        "1 to 31, or last. A day past a month's end is its last. With week_day: either.", ()
    )
    cron: v.Cron = column("When Airflow refreshes the marts that are due. Default: 0 6 * * *.", "")
    dag_id: v.DagId = column("Marts with one dag_id share a DAG.", "marts")
    domain: v.Name = column("The business area, which gives the folder. Default: the anchor's, or core.", "")
    description: v.Text = column("What a row stands for.", "")
    access: v.Name = column(
        "Who may read it, such as hr, which puts it in the schema marts_hr. public keeps it open though it reads "
        "restricted attributes, as for a total.",
        "",
    )


class MappingRow(Row):
    """One row for each column of a mapped mart."""

    mart: v.Names = column("The mart, or a list of those that share this column.")
    column_name: v.Name = Field(alias="column", description="The column's name.")
    value: v.Query = column(
        "SQL over paths: [name] is the anchor's attribute, [contract.client.name] follows ties by role or anchor, "
        "[currency.id] and [currency.bk] are keys, and [status.valid_from] is when that value began.",
        stand_in="null",
    )
    aggregate: Annotated[str, PlainValidator(v.one_of("aggregate", *AGGREGATES))] = column(
        "count, count_distinct, sum, avg, min, max or first. The value may then cross one tie towards many keys.",
        "",
        AGGREGATES,
        stand_in="first",
    )
    choose: v.Orders = column("SQL over paths, an order by list: which of the many keys is first.", ())
    filter: v.Expression = column("SQL over paths: which of the many keys to take.", None)
    description: v.Text = column("Default: the attribute's, where the value is one path.", "")


class TableRow(Row):
    """Descriptions and labels for any model, hand-written ones too."""

    table: v.Text = column("A model, or schema.table for a mart or a source table.")
    option: Annotated[str, PlainValidator(v.one_of("option", *OPTIONS))] = column("description or label.", ..., OPTIONS)
    option_name: v.Text = column("The label's name, such as creator.", "")
    option_value: v.Text = column("The description, or the label's value.")


class FieldRow(Row):
    """Descriptions for the columns of any model."""

    table: v.Text = column("A model, or schema.table for a mart or a source table.")
    field: v.Text = column("The column.")
    description: v.Text = column("What it means.")


class KpiRow(Row):
    """One row for each KPI. A change to any cell makes a new version."""

    kpi_id: v.WholeNumber = column("Blank gets the next number never used, and keeps it by name.", None)
    metric_name_en: v.Text = column("The KPI's name.")
    owner: v.Text = column("Who answers for it.", stand_in="?")
    start_date: v.Day = column("The first day to compute.", stand_in="2000-01-01")
    cron: v.Cron = column("When Airflow computes it.", stand_in="0 0 * * *")
    sql_query: v.Query = column(
        "SQL that returns date and value, one row for each date and set of dimensions. {start_date} and {end_date} "
        "become the window's days as YYYY-MM-DD, with no quotes.",
        stand_in="null",
    )
    dimensions: v.Names = column("Other columns that the query returns, as a list. Each set of them has a value.", ())
    grain: Annotated[str, PlainValidator(v.one_of("grain", *GRAINS))] = column(
        "day, week or month. Windows widen to whole ones.", "day", GRAINS
    )
    lookback: v.WholeNumber = column("Days before the window that are computed again, for late rows. Default: 7.", None)
    dag_id: v.DagId = column("KPIs with one dag_id share a DAG. Default: kpi_ and the name.", "")
    sensors: v.DagIds = column("The DAGs to wait for, as a list.", ())
    tags: v.Items = column("Tags for the DAG, as a list.", ())
    pg_environment: v.Text = column("The dbt target to run on. Blank: the default target.", "")
    airflow_environment: v.Text = column("The only Airflow deployment that shows the DAG. Blank: all.", "")
    short_description_md: v.Text = column("What it measures, in a line.", "")
    long_description_md: v.Text = column("The full definition.", "")
    metric_line: v.Text = column("The family of metrics that it belongs to.", "")
    source: v.Text = column("Where its data comes from.", "")
    bi_logic: v.Text = column("How reports should use it.", "")
    comment_pa: v.Text = column("The product analyst's notes.", "")
    comment_de: v.Text = column("The data engineer's notes.", "")


class ReaderRow(Row):
    """One row for each database role that reads the warehouse. In production, each build grants what it needs."""

    role: v.Text = column("The role, in its own case. On BigQuery a principal, such as group:hr@example.com.")
    access: v.Names = column("The access names that it holds, as a list. Blank: the schema marts alone.", ())


TABS: dict[str, type[Row]] = {
    "sources": SourceRow,
    "anchors": AnchorRow,
    "attributes": AttributeRow,
    "ties": TieRow,
    "knots": KnotRow,
    "marts": MartRow,
    "mappings": MappingRow,
    "tables": TableRow,
    "fields": FieldRow,
    "kpis": KpiRow,
    "readers": ReaderRow,
}


@dataclass(frozen=True)
class Column:
    name: str
    note: str
    is_required: bool
    offers: tuple[str, ...]
    stand_in: str | None


def columns(tab: str) -> dict[str, Column]:
    found = [
        Column(info.alias or name, info.description or "", info.is_required(), tuple(info.examples or ()), info.title)
        for name, info in TABS[tab].model_fields.items()
        if name != "at"
    ]
    return {item.name: item for item in found}


@dataclass(frozen=True)
class Sheet:
    sources: list[SourceRow]
    anchors: list[AnchorRow]
    attributes: list[AttributeRow]
    ties: list[TieRow]
    knots: list[KnotRow]
    marts: list[MartRow]
    mappings: list[MappingRow]
    tables: list[TableRow]
    fields: list[FieldRow]
    kpis: list[KpiRow]
    readers: list[ReaderRow]
