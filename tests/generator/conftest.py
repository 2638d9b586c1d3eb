import pytest

from generator.init import init


@pytest.fixture
def project(tmp_path):
    init(tmp_path / "project", workbook=False)
    return tmp_path / "project"
