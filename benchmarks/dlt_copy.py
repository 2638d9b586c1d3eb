"""Copies a table into PostgreSQL with dlt, in dlt's own environment: `dlt_copy.py BACKEND SOURCE TABLE WAREHOUSE`."""

import os
import sys
import tempfile

import dlt
import sqlalchemy as sa
from dlt.sources.sql_database import sql_table

SETTINGS = {
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "RUNTIME__LOG_LEVEL": "ERROR",
    "DATA_WRITER__FILE_MAX_ITEMS": "500000",  # several files, so that they load side by side
    "LOAD__WORKERS": str(os.cpu_count()),
}


def main(backend: str, source: str, table: str, warehouse: str) -> None:
    os.environ.update(SETTINGS)
    url = sa.make_url(source)
    plain = url.set(drivername=url.get_backend_name()).render_as_string(hide_password=False)
    options = {"pyarrow": {"tz": "UTC"}, "connectorx": {"conn": plain, "return_type": "arrow_stream"}}[backend]
    rows = sql_table(sa.create_engine(url), table=table, backend=backend, backend_kwargs=options, chunk_size=100_000)
    with tempfile.TemporaryDirectory() as folder:
        destination = dlt.destinations.postgres(warehouse)
        pipeline = dlt.pipeline("copy", pipelines_dir=folder, destination=destination, dataset_name="by_dlt")
        # It loads Parquet through ADBC, which fails on a file that holds only ConnectorX's last, empty batch.
        pipeline.run(rows.add_filter(len), loader_file_format="parquet")


if __name__ == "__main__":
    main(*sys.argv[1:])
