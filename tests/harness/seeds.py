"""Seeds for property tests: a few fixed ones, and any on request, as in `TEST_SEEDS=7,100-120`.

The seed is in the test's name, and so in the report of a failure. With every third seed the core tables are views.
"""

import os

import pytest

ENGINES = ("duckdb", "postgres")
NAME = "TEST_SEEDS={}".format


def requested():
    ranges = [part.split("-") for part in os.environ.get("TEST_SEEDS", "").split(",") if part]
    return [seed for ends in ranges for seed in range(int(ends[0]), int(ends[-1]) + 1)]


def materialize_by(warehouse, seed):
    if seed % 3 == 0:
        warehouse.materialize("view")


def seeded(quick, on_bigquery=False, on_trino=False):
    """Gives a test its `engine` and `seed`: 1 on the `quick` engine, and among the slow tests 2 on the other and 3."""
    [other] = set(ENGINES) - {quick}
    fixed = [(quick, 1, ()), (other, 2, pytest.mark.slow), (quick, 3, pytest.mark.slow)]
    runs = [(engine, seed, ()) for seed in requested() for engine in ENGINES] or fixed
    if on_bigquery or os.environ.get("BIGQUERY_ALL"):
        runs += [("bigquery", seed, pytest.mark.bigquery) for seed in requested() or [1]]
    if on_trino or os.environ.get("TRINO_ALL"):
        runs += [("trino", seed, pytest.mark.trino) for seed in requested() or [1]]
    cases = [pytest.param(engine, seed, marks=marks, id=f"{engine}-{NAME(seed)}") for engine, seed, marks in runs]
    return pytest.mark.parametrize(("engine", "seed"), cases, indirect=["engine"])


# Gives a `seed` to a test that chooses its own engines.
each_seed = pytest.mark.parametrize("seed", requested() or [1], ids=NAME)
