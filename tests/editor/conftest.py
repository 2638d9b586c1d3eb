import pytest

from generator.init import init
from tests.harness.editor import SHEET
from tests.harness.warehouse import write_sheet


@pytest.fixture
def project(tmp_path):
    init(tmp_path / "project", workbook=False)
    write_sheet(tmp_path / "project", **SHEET)
    return tmp_path / "project"
