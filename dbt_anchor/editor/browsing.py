"""A source's tables, their first rows, and the sheet's rows for them. Each of these is a job for the worker."""

from dataclasses import dataclass, replace

from dbt_anchor.drafting.catalogue import Catalogue, SourceColumn, SourceTable
from dbt_anchor.drafting.command import draft_tables, open_catalogue
from dbt_anchor.editor.previews import model_of
from dbt_anchor.editor.warehouse import Copy, Request, Table
from dbt_anchor.editor.worker import start_query_clock
from dbt_anchor.names import looks_secret
from generator.api import Project, Refusal
from generator.sheet.writing import Drafts

SAMPLE_ROWS = 20
HIDDEN = "•••••"


@dataclass(frozen=True)
class Place:
    """What `add` takes as options."""

    source: str
    schema: str = ""
    database: str = ""
    connection: str = ""


def tables(request: Request, place: Place) -> list[SourceTable]:
    return list(_catalogue(request, place).tables().values())


def feed_columns(request: Request, full_name: str) -> list[SourceColumn]:
    feed = next(feed for feed in model_of(request).feeds if feed.full_name == full_name)
    row, name = feed.row, feed.row.table
    if row.query:
        raise Refusal("This feed is a query, so no table lists its columns.")
    place = Place(row.source, row.schema_name, row.database, row.connection)
    if feed.ref:
        copy = Copy(request, is_draft=False)
        copy.built(feed.ref)
        node = copy.model(feed.ref)
        place, name = Place(row.source, node.schema, node.database), node.alias
    return list(_table(_catalogue(request, place), name).columns.values())


def sample(request: Request, place: Place, name: str) -> Table:
    """Columns that look like secrets are not read."""
    catalogue = _catalogue(request, place)
    columns = _table(catalogue, name).columns
    shown = [column.name for column in columns.values() if not looks_secret(column.name, column.type)]
    read = _remote_rows if catalogue.place.connection else _warehouse_rows
    table = read(request, catalogue, name, shown) if shown else Table([], [])
    rows = [dict(zip(shown, row, strict=True)) for row in table.rows]
    return replace(table, columns=list(columns), rows=[[row.get(name, HIDDEN) for name in columns] for row in rows])


def draft(
    request: Request, place: Place, names: list[str], key: list[str], historized: bool
) -> tuple[Drafts, list[str]]:
    found = draft_tables(model_of(request), Project(request.root), _catalogue(request, place), names, key, historized)
    return found.rows, [*found.guesses, *found.notes]


def _catalogue(request: Request, place: Place) -> Catalogue:
    dbt = Copy(request, is_draft=False).dbt
    return open_catalogue(
        model_of(request), dbt, place.source, place.schema or None, place.database or None, place.connection
    )


def _table(catalogue: Catalogue, name: str) -> SourceTable:
    found = catalogue.tables([name])
    if name not in found or not found[name].columns:
        raise Refusal(f"The table {name} can't be read. {found[name].failure if name in found else 'It is not there.'}")
    return found[name]


def _remote_rows(request: Request, catalogue: Catalogue, name: str, columns: list[str]) -> Table:
    import sqlalchemy as sa

    from dbt_anchor.extraction.remote import Remote

    table = sa.table(name, *map(sa.column, columns), schema=catalogue.place.schema)
    start_query_clock()
    with Remote(catalogue.place.connection, request.root).connect() as connection:
        return Table.of(columns, connection.execute(table.select().limit(SAMPLE_ROWS + 1)).all(), SAMPLE_ROWS)


def _warehouse_rows(request: Request, catalogue: Catalogue, name: str, columns: list[str]) -> Table:
    query = f"select {', '.join(map(catalogue.quoted, columns))} from {catalogue.relation(name)}"
    return Copy(request, is_draft=False).rows(f"{query} limit {SAMPLE_ROWS + 1}", SAMPLE_ROWS)
