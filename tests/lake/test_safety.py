"""With no transactions and no locks, a kill or a race must lose and double nothing."""

from itertools import count

import pytest

from tests.lake.clients import CITIES, ONLY_CITIES, day, define, expect_idle, expect_moves, moved

pytestmark = pytest.mark.trino

KILLER = r"""
    {% macro trino__send(statement, fetch) %}
        {% set writes = dbt_anchor.run_memory().setdefault('writes', []) %}
        {% if writes | length >= var('writes', 1000) %}
            {% do exceptions.raise_compiler_error('killed') %}
        {% elif modules.re.match('(merge|insert|update|delete|create (?!or replace table))', statement | trim)
            and model.name is defined and modules.re.match('jrn_|cl_cit', model.name) %}
            {% do writes.append(statement) %}
        {% endif %}
        {{ return(dbt_anchor.trino__send(statement, fetch)) }}
    {% endmacro %}
"""
DISPATCH = "dispatch: [{macro_namespace: dbt_anchor, search_order: [project, dbt_anchor]}]\n"


def is_killed(lake, at, writes):
    """Nothing at all is sent after so many writes of the journal and the attribute."""
    try:
        lake.dbt("run", *ONLY_CITIES, at=at, writes=writes)
    except AssertionError as failure:
        if "killed" not in str(failure):
            raise
        return True
    return False


def test_a_load_that_is_killed_after_any_of_its_writes_is_finished_by_the_next(lake):
    settings = lake.folder / "dbt_project.yml"
    settings.write_text(settings.read_text() + DISPATCH)
    lake.write("macros/killer.sql", KILLER)
    define(lake, moved(1))
    # Each try at the first load starts from what the last one left.
    assert next(writes for writes in count(1) if not is_killed(lake, day(1), writes)) > 3
    expect_moves(lake, [1])

    for today in count(2):
        lake.fill("clients", moved(today))
        if not is_killed(lake, day(today), writes=today - 1):
            break
        lake.dbt("run", *ONLY_CITIES, at=day(today))
        expect_moves(lake, range(1, today + 1))
    assert today > 6


def test_builds_that_race_double_no_batch_and_lose_no_history(lake):
    define(lake, moved(1))
    for today in (1, 2, 3):
        lake.fill("clients", moved(today))
        racers = [lake.start(day(today), *ONLY_CITIES, command=("run",)) for _ in range(2)]
        for racer in racers:
            said = racer.communicate()[0]
            assert racer.returncode == 0 or today == 1 or "Another run wrote to this table" in said, said
        lake.dbt("run", *ONLY_CITIES, at=day(today))
        expect_moves(lake, range(1, today + 1))


def test_a_batch_is_refused_if_another_lands_between_its_comparison_and_its_write(lake):
    define(lake, moved(1))
    lake.dbt("run", *ONLY_CITIES, at=day(1))
    settings = lake.folder / "dbt_project.yml"
    settings.write_text(settings.read_text() + DISPATCH)
    lake.write(
        "macros/rival.sql",
        """
        {% macro trino__send(statement, fetch) %}
            {% if var('rival', false) and statement.startswith('merge') %}
                {% do adapter.execute(statement.replace(invocation_id, 'a rival')) %}
            {% endif %}
            {{ return(dbt_anchor.trino__send(statement, fetch)) }}
        {% endmacro %}""",
    )
    lake.fill("clients", moved(2))
    lake.dbt("run", *ONLY_CITIES, at=day(2), rival=True, fails="Another run wrote to this table")
    lake.dbt("run", *ONLY_CITIES, at=day(2))
    expect_moves(lake, [1, 2])


def test_compaction_is_no_edit_but_a_rollback_is(lake):
    define(lake, moved(1))
    for today in (1, 2):
        lake.fill("clients", moved(today))
        lake.dbt("run", *ONLY_CITIES, at=day(today))
    for table in ("jrn_src__clients", CITIES):
        lake.query(f"alter table intermediate.{table} execute optimize")
    expect_idle(lake.dbt("run", *ONLY_CITIES, at=day(2)))

    def roll_back(table, which):
        [(snapshot,)] = lake.query(
            f'select {which}(snapshot_id, committed_at) from intermediate."{table}$snapshots" where parent_id is not null'
        )
        lake.query(f"call system.rollback_to_snapshot('{lake.engine.prefix}intermediate', '{table}', {snapshot})")

    roll_back(CITIES, "min_by")
    roll_back("jrn_src__clients", "min_by")
    lake.dbt("run", *ONLY_CITIES, at=day(3), fails="Restore the journal")
    roll_back("jrn_src__clients", "max_by")
    lake.dbt("run", *ONLY_CITIES, at=day(3))
    expect_moves(lake, [1, 2])
