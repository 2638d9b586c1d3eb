"""Airflow's connections as the URLs that `dbt-anchor extract` reads."""

import json
import os
from typing import Any
from urllib.parse import quote, urlencode

from airflow.sdk import Connection

SCHEMES = {"postgres": "postgresql"}  # where Airflow's name for a database is not SQLAlchemy's


def source_variable(name: str) -> dict[str, str]:
    """Nothing if the environment has the URL already."""
    variable = f"DBT_ENV_SECRET_SOURCE_{name.upper()}"
    return {} if os.environ.get(variable) else {variable: sqlalchemy_url(Connection.get(name))}


def sqlalchemy_url(connection: Any) -> str:
    extras = connection.extra_dejson.items()
    options = {name: json.dumps(value) if isinstance(value, dict) else value for name, value in extras}
    scheme = options.pop("sqlalchemy_scheme", SCHEMES.get(connection.conn_type, connection.conn_type))
    host, database = connection.host or "", connection.schema or ""
    query = "?" + urlencode(options, doseq=True) if options else ""
    if scheme == "sqlite":
        return f"sqlite:///{host or '/' + database}{query}"
    login = quote(connection.login or "", safe="")
    login += f":{quote(connection.password, safe='')}" if connection.password else ""
    address = f"[{host}]" if ":" in host and not host.startswith("[") else host
    address += f":{connection.port}" if connection.port else ""
    return f"{scheme}://{login}{'@' * bool(login)}{address}/{database}{query}"
