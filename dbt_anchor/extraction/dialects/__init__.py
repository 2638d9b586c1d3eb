"""How each kind of database is asked for exact values. Any that has no class here is read through its driver."""

import sqlalchemy as sa

from dbt_anchor.extraction.dialects.base import Dialect, Oracle
from dbt_anchor.extraction.dialects.mysql import MySQL
from dbt_anchor.extraction.dialects.postgresql import PostgreSQL
from dbt_anchor.extraction.dialects.sqlite import SQLite

DIALECTS = {"sqlite": SQLite, "postgresql": PostgreSQL, "mysql": MySQL, "mariadb": MySQL, "oracle": Oracle}


def dialect_of(connection: sa.Connection) -> Dialect:
    """From here on the connection only reads, and sees one moment where the database can do that."""
    return DIALECTS.get(connection.dialect.name, Dialect)(connection)
