"""Which of a schema's tables to draft."""

from collections.abc import Callable, Sequence

from dbt_anchor.drafting.catalogue import SourceTable
from dbt_anchor.drafting.names import matching
from dbt_anchor.names import looks_secret
from generator.faults import Refusal


def choose(
    found: dict[str, SourceTable],
    names: Sequence[str],
    key: Sequence[str],
    is_known: Callable[[SourceTable], bool],
    notes: list[str],
) -> list[SourceTable]:
    """With no `names`, all that can be. A table that the sheet has is chosen for its new columns."""
    tables, left_out = [], dict[str, list[str]]()
    for name in dict.fromkeys(matching(name, found, "table") for name in names) or found:
        table = found[name]
        if table.failure or is_known(table):
            tables.append(table)
        elif names:
            table.key = [matching(part, table.columns, "column") for part in key] or table.key
            if not table.key:
                raise Refusal(f"{name} declares no primary key. Add it alone, with --key COLUMN[,COLUMN].")
            tables.append(table)
        elif reason := _reason_to_skip(table, found):
            left_out.setdefault(reason, []).append(name)
        else:
            tables.append(table)
    for reason, alike in left_out.items():
        notes.append(f"{', '.join(alike)} {'was' if len(alike) == 1 else 'were'} left out: {reason}")
    return [table for table in tables if table.columns or table.failure]


def readable(tables: list[SourceTable], is_named: bool, notes: list[str]) -> list[SourceTable]:
    for table in (table for table in tables if table.failure):
        if is_named:
            raise Refusal(f"{table.name} can't be read. {table.failure}")
        notes.append(f"{table.name} was left out, as it can't be read. {table.failure}")
    return [table for table in tables if not table.failure]


def _reason_to_skip(table: SourceTable, found: dict[str, SourceTable]) -> str | None:
    if table.is_view:
        return "a view has no primary key. Add it alone, with --key."
    ancestor = found.get(table.inherits or "")
    while ancestor and not ancestor.key:
        ancestor = found.get(ancestor.inherits or "")
    if ancestor:
        return f"the feed of {ancestor.name} reads the tables that inherit from it. Name one to add it all the same."
    if not table.key:
        return "no primary key is declared. Add such a table alone, with --key."
    if any(looks_secret(part, table.columns[part].type) for part in table.key):
        return "the key looks like a secret, and marts show keys. Name the table to add it all the same."
    return None
