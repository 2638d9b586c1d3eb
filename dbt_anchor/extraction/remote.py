"""A database that the sheet names in `connection`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, quote_plus

import sqlalchemy as sa

from dbt_anchor.extraction.tls import is_tls_option, tls_arguments
from generator.faults import Refusal

# A URL that names no driver gets one that is installed with the extra.
DRIVERS = {
    "postgres": "postgresql+psycopg2",
    "postgresql": "postgresql+psycopg2",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
EXAMPLE = "mysql://user:password@host/database"
SECRET_OPTION = re.compile(r"pass|pwd|secret|token|odbc_connect", re.IGNORECASE)
AIRFLOW_OPTIONS = ("cursor", "client")  # extras of its MySQL connections that say nothing to the server


class ConnectionFailure(Refusal):
    """In the database's own words."""


class Remote:
    def __init__(self, name: str, folder: Path) -> None:
        """The path of a SQLite file starts from `folder`."""
        self.name, self.variable = name, f"DBT_ENV_SECRET_SOURCE_{name.upper()}"
        self.url = self._read_url()
        if self.url.get_backend_name() == "sqlite" and "uri" not in self.url.query:
            path = folder / (self.url.database or "")
            if not path.is_file():  # connecting would make an empty one
                raise Refusal(f"{self.variable} names the SQLite file {path.absolute()}, which does not exist.")
            self.url = self.url.set(database=str(path.absolute()))

    def _read_url(self) -> sa.URL:
        text = os.environ.get(self.variable, "").strip()
        if not text:
            raise Refusal(f'The connection "{self.name}" has no address. Set {self.variable}, as in {EXAMPLE}.')
        # The rest of such a password would be taken for the host's name, and sent out as one.
        if re.search(r"://[^:/]*:[^@]*@.*@", text):
            raise Refusal(f"{self.variable} has more than one @. In a password or an option, write it as %40.")
        try:
            url = sa.make_url(text)
        except (sa.exc.ArgumentError, ValueError):
            raise Refusal(f"{self.variable} is not a SQLAlchemy URL, such as {EXAMPLE}.") from None
        return url.set(drivername=DRIVERS.get(url.drivername, url.drivername))

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Nothing is ever committed."""
        url, arguments = self.url, {}
        try:
            if url.drivername.endswith("+pymysql"):
                arguments = tls_arguments(url.query)
                url = url.difference_update_query([*filter(is_tls_option, url.query), *AIRFLOW_OPTIONS])
        except (ValueError, OSError) as error:
            raise Refusal(self._masked(f"{self.variable} can't be used, so nothing was sent: {error}.")) from None
        try:
            engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=arguments)
        except (ImportError, sa.exc.ArgumentError, ValueError) as error:
            advice = f"Check {self.variable}, and install the driver for {self.url.drivername}."
            raise Refusal(self._masked(f"{error}. {advice}")) from None
        with self.explained(), engine.connect() as connection:
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Whatever goes wrong inside becomes a refusal with no password in it."""
        try:
            yield
        except Refusal:
            raise
        except Exception as error:  # drivers share no base class
            cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
            raise ConnectionFailure(
                self._masked(f'The connection "{self.name}" failed: {str(cause).strip()}')
            ) from None

    def _masked(self, message: str) -> str:
        options = self.url.normalized_query
        secrets = [self.url.password, *(text for key in options if SECRET_OPTION.search(key) for text in options[key])]
        for secret in filter(None, secrets):
            for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
                message = message.replace(spelling, "*****")
        return message


def schemas_to_try(connection: sa.Connection, source: str) -> list[str]:
    """Where a source's tables are if the sheet gives no schema: in the connection's own, or the one of its name."""
    inspector = sa.inspect(connection)
    own = inspector.default_schema_name
    return [own, *([source] if source in inspector.get_schema_names() else [])] if own else [source]
