"""What the editor asks of the warehouse. Each of these is a job for the worker."""

import datetime as dt
import uuid
from dataclasses import dataclass
from typing import Any

from dbt_anchor.connection import plain_error
from dbt_anchor.editor.warehouse import MOST_ROWS, Copy, Request, Table
from dbt_anchor.operating.kpi_history import kpi_history
from dbt_anchor.operating.plan import Plan, make_plan
from dbt_anchor.operating.status import Status, read_status
from generator.api import Project, Refusal
from generator.faults import Faults
from generator.model.entities import Anchor
from generator.model.warehouse import Warehouse, build_warehouse
from generator.sheet.rows import parse_sheet, records_of

MOST_POINTS = 2000
MOST_PERIODS = 60
MOST_INTERVALS = 200


@dataclass(frozen=True)
class Preview:
    """The SQL is worth showing though it can't run."""

    sql: str
    table: Table | None = None
    problem: str = ""


def plan(request: Request) -> Plan:
    copy = Copy(request, is_draft=True)
    copy.spend()
    return make_plan(copy.dbt)


def status(request: Request, feed: str | None) -> Status:
    return read_status(Copy(request, is_draft=False).dbt, model_of(request), feed)


def kpi_versions(request: Request, kpi_id: int) -> str:
    return kpi_history(Copy(request, is_draft=False).dbt, str(kpi_id))


def kpi_values(request: Request, kpi_id: int) -> Table:
    copy = Copy(request, is_draft=False)
    query = f"select * from {copy.built('fct_dm_kpi')} where cast(kpi_id as numeric) = {kpi_id:d}"
    return copy.rows(f"{query} order by {copy.adapter.quote('date')} desc limit {MOST_POINTS + 1}", MOST_POINTS)


def some_keys(request: Request, anchor_name: str) -> Table:
    copy, anchor = Copy(request, is_draft=False), _anchor(request, anchor_name)
    view = copy.built(anchor.perspective("now"))  # the anchor's table also has keys that only a restricted feed names
    return copy.rows(f"select {copy.adapter.quote(anchor.bk)} from {view} limit 9", 8)


def key_history(request: Request, anchor_name: str, key: str) -> Table:
    """Its newest intervals first, with the business key of each tied entity in place of the id.

    A merged key has those of its survivor.
    """
    copy, anchor = Copy(request, is_draft=False), _anchor(request, anchor_name)
    history, quote = copy.built(anchor.perspective("history")), copy.adapter.quote
    where = f"where {quote(anchor.id)} = '{_shown_id(copy, anchor, key)}'"
    query = f"select * from {history} {where} order by valid_from desc limit {MOST_INTERVALS + 1}"
    table = copy.rows(query, MOST_INTERVALS)
    for tie in (tie for tie in anchor.to_one if tie.column in table.columns):
        index, other = table.columns.index(tie.column), tie.second
        ids = ", ".join({f"'{uuid.UUID(row[index])}'" for row in table.rows if row[index]}) or "null"
        query = f"select {quote(other.id)}, {quote(other.bk)} from {copy.built(other.table)}"
        keys = {row[0]: row[1] for row in copy.rows(f"{query} where {quote(other.id)} in ({ids})", MOST_INTERVALS).rows}
        table.columns[index] = tie.role
        for row in table.rows:
            row[index] = keys.get(row[index], row[index])
    return table


def _shown_id(copy: Copy, anchor: Anchor, key: str) -> uuid.UUID:
    if anchor.same_as:
        quote, bk_type = copy.adapter.quote, copy.macro("business_key_type", types=anchor.row.key_type)
        text = copy.macro("key_text", value=quote(anchor.bk), type=bk_type)
        is_key = f"{text} = {copy.macro('text_literal', value=key)}"
        aliases = copy.rows(f"select {quote(anchor.id)} from {copy.built(anchor.aliases)} where {is_key}", 1)
        if aliases.rows:
            return uuid.UUID(aliases.rows[0][0])
    return uuid.uuid5(uuid.UUID(int=0), key)


def mart(request: Request, name: str) -> Preview:
    copy = Copy(request, is_draft=True)
    sql, steps, problem = _compiled(copy, name)
    return _tried(copy, sql, f"{steps}select * from (\n{sql}\n) as previewed limit {MOST_ROWS + 1}", problem)


def kpi(request: Request, model: str, grain: str, first: dt.date, last: dt.date) -> Preview:
    """Runs the query over whole periods, and one period at a time where a build would."""
    copy = Copy(request, is_draft=True)
    sql, steps, problem = _compiled(copy, model)
    window = copy.macro(
        "kpi_window", kpi={"grain": grain}, request={"start_date": first, "end_date": last}, last_loaded=None
    )
    if not window:
        raise Refusal("The first day is after the last.")

    def run(windows: list[Any]) -> Preview:
        texts = [copy.macro("windowed", query=sql, window=window) for window in windows]
        selects = "\nunion all\n".join(f"select * from (\n{text}\n) as previewed" for text in texts)
        query = f"{steps}select * from (\n{selects}\n) as periods order by {copy.adapter.quote('date')} desc"
        return _tried(copy, texts[-1], f"{query} limit {MOST_POINTS + 1}", problem, MOST_POINTS)

    preview = run([window])
    if not preview.table:
        return preview
    names = [name.lower() for name in preview.table.columns]
    if "value" not in names:
        return Preview(
            preview.sql, problem=f"It must return the columns date and value, but returns {', '.join(names)}."
        )
    has_one_date = len({row[names.index("date")] for row in preview.table.rows}) <= 1
    if has_one_date and copy.macro("may_be_dated_by_window", spec={"query": sql}):
        return run(copy.macro("periods_of", window=window, grain=grain)[-MOST_PERIODS:])
    return preview


def model_of(request: Request) -> Warehouse:
    """As far as its faults allow."""
    faults = Faults()
    return build_warehouse(parse_sheet(records_of(request.book, faults), faults), Project(request.root), faults)


def _anchor(request: Request, name: str) -> Any:
    return next(anchor for anchor in model_of(request).anchors if anchor.name == name)


def _tried(copy: Copy, sql: str, query: str, problem: str, most: int = MOST_ROWS) -> Preview:
    from dbt_common.exceptions import DbtRuntimeError

    if problem:
        return Preview(sql, problem=problem)
    try:
        return Preview(sql, copy.rows(query, most))
    except DbtRuntimeError as error:
        return Preview(sql, problem=plain_error(error.msg))


def _compiled(copy: Copy, name: str) -> tuple[str, str, str]:
    """A model's SQL; a `with` clause for the marts under it that are edited or not built; and why it can't run."""
    assert copy.warehouse
    nodes, marts = copy.dbt.manifest.nodes, {mart.name for mart in copy.warehouse.marts} | set(copy.project.models)
    inputs: dict[str, Any] = {}  # each after those that it reads
    missing: list[Any] = []
    visited: set[str] = set()

    def visit(node: Any) -> bool:
        """Whether it reads something whose table doesn't show its new SQL."""
        parents = [nodes[key] for key in node.depends_on.nodes if key in nodes and key not in visited]
        for parent in parents:
            visited.add(parent.unique_id)
            if parent.name.startswith("_after_") or parent.name == "dim_kpi":
                continue  # they only set the order
            if parent.is_ephemeral:
                visit(parent)
            elif parent.name not in marts:
                missing.extend([] if copy.exists(parent) else [parent])
            elif visit(parent) or parent.name in copy.edited or not copy.exists(parent):
                inputs[parent.unique_id] = parent
        return not inputs.keys().isdisjoint(node.depends_on.nodes)

    node = copy.model(name)
    visit(node)
    copy.compile([node, *inputs.values()])

    def query(model: Any) -> str:
        sql = str(nodes[model.unique_id].compiled_code).strip().rstrip(";")
        for other in inputs.values():
            sql = sql.replace(other.relation_name, copy.adapter.quote(other.alias))
        return sql

    steps = ",\n".join(f"{copy.adapter.quote(other.alias)} as (\n{query(other)}\n)" for other in inputs.values())
    problem = (
        f"It reads {missing[0].name}, which this target doesn't have yet. Save, and run dbt build." if missing else ""
    )
    return query(node), f"with {steps}\n" if steps else "", problem
