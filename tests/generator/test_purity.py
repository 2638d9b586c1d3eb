"""Which SQL lets a mart load only the keys that changed."""

import pytest

from generator.model.purity import is_pure
from generator.sheet.sql import Sql


@pytest.mark.parametrize("cell", [
    "[age]", "null", "-[age] % 2 + 1.5e3", "case when [age] is distinct from 3 then 'select' end",
    "extract(year from [born])", "[a] in (1, 2) and not [b] between 1 and 2", "[name] ilike 'a%' -- now()",
    "coalesce(round([a]::numeric(9, 2), 1), 0)", "[doc] ->> 'a' || lower([name])", "[name] ~ '^a'",
    "date_trunc('month', [born] at time zone 'UTC')", "[born] + interval '1 day'", "strftime([born], '%Y')",
    "date_diff([a], [b], day)", "date_trunc([born], week)", "safe_divide([a], safe_cast([b] as int64))",
])  # fmt: skip
def test_sql_over_paths_alone_is_pure(cell):
    assert is_pure(Sql.parse(cell))


@pytest.mark.parametrize("cell", [
    "current_date", "[a] < now()", "[a] < localtimestamp", "get_current_timestamp()", "clock_timestamp()", '"now"()',
    "cast('today' as date)", "[a] < timestamp 'now'", "age([born])", "rand()", "[a] # random()", "[a] || current_user",
    "[a] || user", "[age] in (select age from src.picked)", "[age] in (from src.picked)", "[age] in picked",
    "exists (select 1)", "count(*) over ()", "lag([a]) over (order by [a])", "corr([a], [b])", "mine([a])",
    "util.lower([a])", "[a] > {{ var('limit') }}", "'{{ run_started_at }}'", "[a] +", "1); select (1",
    "(" * 2000 + "1" + ")" * 2000,
], ids=lambda cell: cell[:40])  # fmt: skip
def test_sql_that_may_read_a_clock_or_other_rows_is_not(cell):
    assert not is_pure(Sql.parse(cell))
