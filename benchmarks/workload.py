"""Made-up customers, and the three ways of loading them."""

from benchmarks.projects import Contender

STATIC = {"name": "text", "email": "text", "born": "date", "credit": "numeric(12,2)"}
HISTORIZED = {"tier": "text", "city": "text", "renewal": "date", "balance": "numeric(12,2)"}
VALUES = [*STATIC, *HISTORIZED]


def fill_source(contender: Contender, rows: int) -> None:
    contender.sql(f"""
        create schema src;
        create table src.customers as
        select cast(n as bigint) as id, cast('2026-01-01 00:00:00+00' as timestamptz) - n * interval '1 second' as updated_at,
            'Customer ' || n as name, 'customer' || n || '@example.com' as email, date '1950-01-01' + cast(n % 20000 as integer) as born,
            cast(n % 9973 as numeric(12, 2)) as credit, 'tier ' || n % 5 as tier, 'City ' || n % 2000 as city,
            date '2026-01-01' + cast(n % 365 as integer) as renewal, cast(n % 100003 / 100.0 as numeric(12, 2)) as balance,
            cast(n % 1000 as bigint) as manager
        from generate_series(1, {rows}) as numbers (n)""")
    if contender.server:
        contender.sql("alter table src.customers add primary key (id); create index on src.customers (updated_at)")
        contender.sql("vacuum analyze src.customers")


def change_source(contender: Contender, day: int, every: int = 100) -> None:
    """Two attributes of one row in `every`, and the tie in a tenth of those."""
    contender.sql(f"""
        update src.customers set tier = 'tier {day + 5}', balance = balance + 1,
            manager = case when id % {every * 10} = {day % every} then (manager + 1) % 1000 else manager end,
            updated_at = cast('2026-01-01 00:00:00+00' as timestamptz) + interval '{day} days'
        where id % {every} = {day % every}""")


def set_up_ours(contender: Contender, kind: str = "current", increment: str = "", **tabs: list[str]) -> str:
    """Each `set_up` returns a query of the current values."""
    attributes = [f'customer,{name},"{kind}",{name in HISTORIZED}' for name, kind in (STATIC | HISTORIZED).items()]
    contender.sheet(
        sources=["source,table,kind,key,valid_from,increment", f"src,customers,{kind},id,updated_at,{increment}"],
        anchors=["name,key_type,feed", "customer,bigint,customers", "manager,bigint,"],
        attributes=["anchor,name,type,historized", *attributes],
        ties=["anchor1,anchor2,cardinality,historized,value", "customer,manager,many-to-one,yes,manager"],
        **tabs,
    )
    joins = [f"join intermediate.cu_{name[:3]}_customer_{name} using (customer_id)" for name in STATIC]
    histories = [f"cu_{name[:3]}_customer_{name}_his" for name in HISTORIZED] + ["cu_ma_customer_manager_his"]
    joins += [
        f"join (select * from intermediate.{name} where valid_to is null) as {name} using (customer_id)"
        for name in histories
    ]
    return f"select customer_bk as id, {', '.join(VALUES)}, manager_bk as manager from intermediate.cu_customer {' '.join(joins)} join intermediate.ma_manager using (manager_id)"


def _baseline(contender: Contender, files: dict[str, str]) -> None:
    contender.write(files | {
        "dbt_project.yml": f"name: {contender.name}\nprofile: {contender.name}\n"
        "on-run-start: 'create extension if not exists \"uuid-ossp\"; commit'\n",
        "models/sources.yml": "sources: [{name: src, tables: [{name: customers}]}]",
    })  # fmt: skip


def _snapshot(name: str, key: str, strategy: str, query: str) -> dict[str, str]:
    config = f"unique_key='{key}', updated_at='updated_at', {strategy}, hard_deletes='invalidate', indexes=[{{'columns': ['{key}']}}]"
    return {f"snapshots/{name}.sql": f"{{% snapshot {name} %}}{{{{ config({config}) }}}}{query}{{% endsnapshot %}}"}


def _incremental(name: str, key: str, query: str) -> dict[str, str]:
    config = f"materialized='incremental', incremental_strategy='merge', unique_key='{key}', indexes=[{{'columns': ['{key}'], 'unique': true}}]"
    return {f"models/{name}.sql": f"{{{{ config({config}) }}}}{query}"}


def set_up_plain(contender: Contender) -> str:
    """The same anchor tables from stock parts. The incrementals merge only rows newer than any that they hold."""
    staged = "from {{ ref('stg_customers') }}"
    newer = (
        staged + " {% if is_incremental() %} where updated_at > (select max(updated_at) from {{ this }}) {% endif %}"
    )
    ids = ", ".join(
        f"uuid_generate_v5(uuid_nil(), {column}::text) as {name}_id"
        for name, column in [("customer", "id"), ("manager", "manager")]
    )
    files = {"models/stg_customers.sql": f"select {ids}, * from {{{{ source('src', 'customers') }}}}"}
    files |= _incremental("customer", "customer_id", f"select customer_id, id, updated_at {newer}")
    files |= _incremental(
        "manager", "manager_id", f"select manager_id, manager, max(updated_at) as updated_at {newer} group by 1, 2"
    )
    for name in STATIC:
        files |= _incremental(name, "customer_id", f"select customer_id, {name}, updated_at {newer}")
    for name in [*HISTORIZED, "manager_id"]:
        files |= _snapshot(
            name,
            "customer_id",
            f"strategy='check', check_cols=['{name}']",
            f"select customer_id, {name}, updated_at {staged}",
        )
    _baseline(contender, files)
    joins = [f"join {name} using (customer_id)" for name in STATIC]
    joins += [
        f"join (select * from {name} where dbt_valid_to is null) as {name} using (customer_id)"
        for name in [*HISTORIZED, "manager_id"]
    ]
    return f"select id, {', '.join(VALUES)}, manager.manager from customer {' '.join(joins)} join manager using (manager_id)"


def set_up_wide(contender: Contender) -> str:
    """It compares the columns, as the other two do, rather than trusting updated_at."""
    strategy = f"strategy='check', check_cols={[*VALUES, 'manager']}"
    _baseline(
        contender, _snapshot("customers_history", "id", strategy, "select * from {{ source('src', 'customers') }}")
    )
    return "select * from customers_history where dbt_valid_to is null"


def checksum(contender: Contender, query: str) -> tuple[int, int]:
    row = f"concat_ws('|', id, {', '.join(VALUES)}, manager)"
    count, total = contender.sql(f"select count(*), sum(hashtextextended({row}, 0)) from ({query}) as current_values")[
        0
    ]
    return count, total
