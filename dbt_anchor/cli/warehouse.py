"""The commands that look at the warehouse, or mend it."""

import json
import sys
from collections.abc import Callable
from typing import Any

import click

from dbt_anchor.cli.options import Command, chosen, connection_options, project_options
from dbt_anchor.connection import Connection
from dbt_anchor.operating import mending
from dbt_anchor.operating.drift import drift_lines, find_drift
from dbt_anchor.operating.plan import make_plan
from dbt_anchor.operating.reports import paragraphs
from dbt_anchor.operating.schedule import running_warehouse
from dbt_anchor.operating.status import read_status
from generator.faults import Refusal
from generator.generate import generate, read_warehouse

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", is_flag=True, help="Don't ask first.")


def warehouse_command(name: str) -> Callable[[Command], click.Command]:
    return lambda command: click.command(name)(project_options(connection_options(command)))


def carry_out(change: mending.Change, yes: bool) -> None:
    click.echo(change.preview)
    if change.apply:
        if not yes:
            click.confirm("Go on?", abort=True)
        click.echo(change.apply())


@warehouse_command("plan")
@json_option
def plan_command(as_json: bool, **dbt: Any) -> None:
    """Say what the next build would do, and why. It writes nothing."""
    project, sheet = chosen()
    if generate(project, sheet, check=True):
        raise Refusal("The files are not those that the sheet gives. Run `dbt-anchor`, and plan again.")
    connection = Connection(project, **dbt)
    plan = make_plan(connection)
    drift = find_drift(read_warehouse(project, sheet), connection.ask("give_source_report"))
    if as_json:
        click.echo(json.dumps(vars(plan) | {"drift": drift}, indent=2, ensure_ascii=False))
    else:
        click.echo(paragraphs([drift_lines(drift), [plan.text()]]))
    sys.exit(1 if plan.refusals else 0)


@warehouse_command("status")
@click.argument("feed", required=False)
@json_option
def status_command(feed: str | None, as_json: bool, **dbt: Any) -> None:
    """Show how the feeds and tables stand or, with a FEED, its loads."""
    project, sheet = chosen()
    status = read_status(Connection(project, **dbt), read_warehouse(project, sheet), feed)
    click.echo(json.dumps(vars(status), indent=2, ensure_ascii=False) if as_json else status.text())
    sys.exit(0 if status.is_well else 1)


def undoing_command(name: str, purpose: str) -> click.Command:
    @click.argument("feed")
    @click.option("--since", required=True, metavar="TIME", help="The first load time, in ISO 8601.")
    @click.option("--before", metavar="TIME", help="The load time at which to stop. Default: none.")
    @yes_option
    def command(feed: str, since: str, before: str | None, yes: bool, **dbt: Any) -> None:
        carry_out(mending.undo(Connection(chosen()[0], **dbt), feed, since, before, is_redo=name == "redo"), yes)

    command.__doc__ = purpose
    return warehouse_command(name)(command)


@warehouse_command("erase")
@click.argument("anchor")
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@click.option("--keep", metavar="ATTRIBUTES", multiple=True, help="Spare these attributes, as in pay,grade.")
@yes_option
def erase_command(anchor: str, keys: tuple[str, ...], keep: tuple[str, ...], yes: bool, **dbt: Any) -> None:
    """Remove every value of these keys' attributes, for good."""
    kept = [name.strip().lower() for names in keep for name in names.split(",")]
    carry_out(mending.erase(Connection(chosen()[0], **dbt), anchor.lower(), list(keys), kept), yes)


@warehouse_command("expire")
@click.option("--scheduled", is_flag=True, help="Don't ask, but refuse a keep_for that nobody has confirmed.")
@yes_option
def expire_command(scheduled: bool, yes: bool, **dbt: Any) -> None:
    """Remove, for good, the values that stopped holding more than their keep_for ago."""
    project, sheet = chosen()
    anchors = running_warehouse(project, sheet).anchors
    carry_out(mending.expire(Connection(project, **dbt), anchors, scheduled), yes or scheduled)


@warehouse_command("compact")
@yes_option
def compact_command(yes: bool, **dbt: Any) -> None:
    """Rewrite the warehouse's tables, so that its files hold only the present rows."""
    carry_out(mending.compact(Connection(chosen()[0], **dbt)), yes)


@warehouse_command("prune")
@click.argument("journals", metavar="[JOURNAL]...", nargs=-1)
@yes_option
def prune_command(journals: tuple[str, ...], yes: bool, **dbt: Any) -> None:
    """Drop the tables that edits of the sheet have left behind. A journal goes only if it is named."""
    carry_out(mending.prune(Connection(chosen()[0], **dbt), list(journals)), yes)


WAREHOUSE_COMMANDS = [
    plan_command,
    status_command,
    undoing_command("undo", "Void a feed's loads. Nothing is deleted."),
    undoing_command("redo", "Make loads that were undone count again."),
    erase_command,
    expire_command,
    compact_command,
    prune_command,
]
