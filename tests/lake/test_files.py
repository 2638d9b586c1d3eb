"""What the catalog's folder holds, and who else can read it."""

import json

import pyarrow.parquet as pq
import pytest
from pyiceberg.avro.file import AvroFile
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.table import StaticTable

from tests.lake.clients import CITIES, day, define, expect_idle

pytestmark = pytest.mark.trino


def content(file):
    if file.suffix == ".parquet":
        return str(pq.ParquetFile(file).read().to_pylist())
    if file.suffix == ".avro":
        with AvroFile(PyArrowFileIO().new_input(str(file))) as records:
            return str(list(records))
    return file.read_text(errors="replace")


def kinds_of_files_with(lake, text):
    """But for the source's own."""
    files = lake.engine.files.glob(f"{lake.engine.prefix}[!s]*/**/*")
    return {file.suffix for file in files if file.is_file() and text in content(file)}


def test_an_erased_value_is_in_no_file_and_another_engine_reads_the_rest(lake):
    marts = {
        "marts": "name,anchor,history\ndim_client,client,period",
        "mappings": "mart,column,value\ndim_client,city,[city]",
    }
    define(lake, [(1, "Zzyzx"), (2, "Riga")], **marts)
    lake.dbt("run", at=day(1))
    assert kinds_of_files_with(lake, "Zzyzx") == {".parquet", ".avro"}
    lake.command("erase client 1 --yes")
    assert kinds_of_files_with(lake, "Zzyzx") == set()

    lake.dbt("run", at=day(2))
    lake.command("compact --yes")
    assert kinds_of_files_with(lake, "Zzyzx") == set()
    expect_idle(lake.dbt("run", at=day(2)))
    assert lake.query(f"select count(comment) from information_schema.columns where table_name = '{CITIES}'"
        f" and table_schema = '{lake.engine.prefix}intermediate'") == [(5,)]  # fmt: skip

    entry = json.loads((lake.engine.files / f"{lake.engine.prefix}marts/dim_client/.trinoSchema").read_text())
    mart = StaticTable.from_metadata(entry["parameters"]["metadata_location"])
    assert sorted(mart.scan().to_arrow()["city"].to_pylist(), key=str) == [None, "Riga"]
