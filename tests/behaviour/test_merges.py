"""A load's merge reads the table that it writes."""

from tests.harness.marks import on

ROWS = 300_000
# The second branch would find the rows that the first has marked, if it saw the merge's own writes.
MARK = """
    {% macro mark() %}
        {% set changes %}
            with changes as materialized (
                select id, 1 as mark from src.numbers where id < (select max(id) from src.marks) and id % 2 = 0
                union all select id + 1, 2 from src.marks where mark = 1
                union all select -id - 1, 0 from src.numbers
            )
            select * from changes
        {% endset %}
        {% do dbt_anchor.run_sql(dbt_anchor.merge_head('src.marks', 'known', changes, 'changes') ~ '
            on known.id = changes.id
            when matched then update set mark = changes.mark
            when not matched then insert values (changes.id, changes.mark)') %}
        {% do adapter.commit() %}
    {% endmacro %}
"""


@on("duckdb", "postgres")
def test_a_merge_does_not_read_its_own_writes(warehouse):
    warehouse.query(f"""
        create schema src;
        create table src.numbers as select id from generate_series(0, {3 * ROWS}) as series (id);
        create table src.marks as select id, case when id = {ROWS} then 3 else 0 end as mark
        from src.numbers where id <= {ROWS}""")
    warehouse.write("macros/mark.sql", MARK)
    warehouse.dbt("run-operation", "mark")
    marks = warehouse.query("select mark, count(*) from src.marks where id >= 0 group by mark order by mark")
    assert marks == [(0, ROWS // 2), (1, ROWS // 2), (3, 1)]
