import pytest

from tests.postgres.shop import SHEET


@pytest.fixture
def shop(pg):
    pg.source("items", "id integer, price integer, name text", [(1, 5, "pen")])
    pg.sheet(**SHEET)
    return pg
