"""Which columns of its source a feed's copy has."""

from collections import Counter
from dataclasses import dataclass

import sqlalchemy as sa

from dbt_anchor.extraction.cells import Cell, cells_of, lost_columns, named_columns, refuse_lost
from dbt_anchor.extraction.columns import Column
from dbt_anchor.extraction.dialects.base import Conversion, Dialect
from dbt_anchor.extraction.landing import SINCE, Landing
from dbt_anchor.extraction.records import Details
from dbt_anchor.extraction.remote import schemas_to_try
from dbt_anchor.extraction.rows import Rows, Source
from dbt_anchor.names import looks_secret
from generator.faults import Refusal
from generator.model.entities import Feed
from generator.model.spec import md5

ERASED_AS = "_erased_as"  # see macros/feeds/erased_copies.sql
DECIDING = ("filter", "deleted", "choose")
NEEDED = ("key", "tie", "valid_from", "valid_to", "increment")


@dataclass(frozen=True)
class Selection:
    rows: Rows
    increment: Column | None
    details: Details
    secrets: list[str]  # left out


def select(dialect: Dialect, feed: Feed, feeds: list[Feed], last: Details, landing: Landing) -> Selection:
    """`feeds` are all of the sheet's, and `last` tells of the copy that is in place."""
    source, cells = _source(dialect, feed), list(cells_of(feed))
    digest = md5(repr([feed.row.query, *((cell.role, cell.sql.written) for cell in cells)]))
    refuse_lost(lost_columns(cells, source.names, last.columns if digest == last.cells else []))
    named = named_columns(cells, source.names)
    takes_all = not feed.row.kind or "*" in feed.row.columns
    siblings = [other for other in feeds if other is not feed and _is_same_table(dialect, feed, other)]

    # To erase another feed's values from this copy, that feed's key must be in it.
    wanted, values = set(source.names if takes_all else named), set(_with_role(named, "value"))
    in_use, readers = set(named), {name: [*named.get(name, [])] for name in source.names}
    for sibling in siblings:
        theirs = named_columns(cells_of(sibling), source.names)
        in_use.update(theirs)
        if shared := wanted.intersection(_with_role(theirs, "value")):
            values.update(shared)
            for name in _with_role(theirs, "key"):
                wanted.add(name)
                readers[name] += [cell for cell in theirs[name] if cell.role == "key"]
    names = [name for name in source.names if name in wanted] or source.names[:1]
    _check_names(names, landing)

    conversions = source.conversions(names)
    if not isinstance(source.origin, str):
        dialect.check_readable(source.origin)
    unasked = [name for name in names if not readers[name] and takes_all and "*" not in feed.row.columns]
    secrets = [name for name in unasked if looks_secret(name, conversions[name].type)]
    columns = [Column(n, conversions[n], readers[n], landing.holds_nul) for n in names if n not in secrets]
    if values.intersection(_with_role(named, *DECIDING)):
        columns.append(Column(ERASED_AS, Conversion("text", "null")))
    if not columns:
        raise Refusal(f"Every column of {source.label} looks like a secret. Name those to copy in `columns`.")

    is_plain = feed.row.increment and feed.row.increment.only_column
    increment = next((c for c in columns if is_plain and c.name in _with_role(named, "increment")), None)
    unnamed = [name for name in source.names if name not in in_use and not takes_all]
    still_new = last.new_columns if digest == last.cells else []
    anchors = {cell.anchor for cell in cells if cell.anchor}
    details = Details(
        columns=source.names,
        new_columns=[name for name in unnamed if name in still_new or (last.columns and name not in last.columns)],
        cells=digest,
        siblings=[sibling.full_name for sibling in siblings],
        key=_plain_key(cells, named),
        needs=_with_role(named, *NEEDED),
        decides=_with_role(named, *DECIDING),
        values={anchor: [n for n in named if any(c.anchor == anchor for c in named[n])] for anchor in sorted(anchors)},
    )
    return Selection(Rows(source, columns, _with_role(named, "key")), increment, details, secrets)


def _with_role(named: dict[str, list[Cell]], *roles: str) -> list[str]:
    return [name for name, cells in named.items() if any(cell.role in roles for cell in cells)]


def _plain_key(cells: list[Cell], named: dict[str, list[Cell]]) -> list[tuple[str, str]]:
    parts = [cell for cell in cells if cell.role == "key"]
    if not all(part.sql.only_column and part.type for part in parts):
        return []
    return [(next(name for name in named if part in named[name]), part.type) for part in parts]


def _schemas(dialect: Dialect, feed: Feed) -> list[str]:
    return [feed.row.schema_name] if feed.row.schema_name else schemas_to_try(dialect.connection, feed.row.source)


def _table(dialect: Dialect, feed: Feed) -> sa.TableClause | None:
    tables = (sa.table(feed.row.table, schema=schema) for schema in _schemas(dialect, feed))
    return next((table for table in tables if dialect.column_names(table)), None)


def _source(dialect: Dialect, feed: Feed) -> Source:
    origin = feed.row.query or _table(dialect, feed)
    if origin is None:
        raise Refusal(
            f'The connection "{feed.row.connection}" shows no table {feed.row.table} in '
            f"{' or '.join(_schemas(dialect, feed))}. Check the feed's `table` and `schema`, and the user's privileges."
        )
    return Source(dialect, origin)


def _is_same_table(dialect: Dialect, feed: Feed, other: Feed) -> bool:
    """A `query` is taken to read the table that its row names."""
    if (feed.row.connection, feed.row.table.lower()) != (other.row.connection, other.row.table.lower()):
        return False
    return getattr(_table(dialect, feed), "schema", None) == getattr(_table(dialect, other), "schema", None)


def _check_names(names: list[str], landing: Landing) -> None:
    for name in names:
        if signs := [sign for sign in landing.not_in_names if sign in name]:
            raise Refusal(
                f"The warehouse allows no {signs[0]} in a column's name. Rename {name}, in the feed's `query`."
            )
    for name, count in Counter(n if landing.tells_case else n.lower() for n in [*names, SINCE, ERASED_AS]).items():
        if count > 1:
            raise Refusal(f"The landing table would have two columns called {name}. Rename one, in the feed's `query`.")
