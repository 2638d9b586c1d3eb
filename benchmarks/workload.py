"""Made-up customers, and the three ways of loading them."""

from benchmarks.projects import Contender

STATIC = {"name": "text", "email": "text", "born": "date", "credit": "numeric(12,2)"}
HISTORIZED = {"tier": "text", "city": "text", "renewal": "date", "balance": "numeric(12,2)"}
TYPES = STATIC | HISTORIZED
VALUES = list(TYPES)
TWO_FEEDS = [
    "src,customers,customers,current,id,updated_at,",
    "src,customers,billing,current,id,updated_at,id % 10 = 0",
]
SOURCE = "from {{ source('src', 'customers') }}"
STAGED = "from {{ ref('stg_customers') }}"


def fill_source(contender: Contender, rows: int) -> None:
    contender.sql(f"""
        create schema src;
        create table src.customers as
        select cast(n as bigint) as id,
            cast('2026-01-01 00:00:00+00' as timestamptz) - n * interval '1 second' as updated_at,
            'Customer ' || n as name, 'customer' || n || '@example.com' as email,
            date '1950-01-01' + cast(n % 20000 as integer) as born, cast(n % 9973 as numeric(12, 2)) as credit,
            'tier ' || n % 5 as tier, 'City ' || n % 2000 as city,
            date '2026-01-01' + cast(n % 365 as integer) as renewal,
            cast(n % 100003 / 100.0 as numeric(12, 2)) as balance, cast(n % 1000 as bigint) as manager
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
    attributes = [f'customer,{name},"{kind}",{name in HISTORIZED}' for name, kind in TYPES.items()]
    contender.sheet(
        sources=["source,table,kind,key,valid_from,increment", f"src,customers,{kind},id,updated_at,{increment}"],
        anchors=["name,key_type,feed", "customer,bigint,customers", "manager,bigint,"],
        attributes=["anchor,name,type,historized", *attributes],
        ties=["anchor1,anchor2,cardinality,historized,value", "customer,manager,many-to-one,yes,manager"],
        **tabs,
    )
    tables = [f"intermediate.cu_{name[:3]}_customer_{name}" for name in STATIC]
    histories = [f"cu_{name[:3]}_customer_{name}_his" for name in HISTORIZED] + ["cu_ma_customer_manager_his"]
    tables += [f"(select * from intermediate.{name} where valid_to is null) as {name}" for name in histories]
    return f"""
        select customer_bk as id, {", ".join(VALUES)}, manager_bk as manager
        from intermediate.cu_customer {_joined(tables)} join intermediate.ma_manager using (manager_id)"""


def set_up_views(contender: Contender) -> str:
    contender.has_views = True
    return set_up_ours(contender)


def set_up_increment(contender: Contender) -> str:
    return set_up_ours(contender, kind="changes", increment="updated_at")


def set_up_two_feeds(contender: Contender) -> str:
    """A second feed knows the city of every tenth customer better."""
    query = set_up_ours(contender)
    attributes = [f'customer,{name},"{kind}",{name in HISTORIZED},customers,2' for name, kind in TYPES.items()]
    contender.sheet(
        sources=["source,table,feed,kind,key,valid_from,filter", *TWO_FEEDS],
        attributes=["anchor,name,type,historized,feed,priority", *attributes, "customer,city,text,yes,billing,1"],
    )
    return query


def _joined(tables: list[str]) -> str:
    return " ".join(f"join {table} using (customer_id)" for table in tables)


def _baseline(contender: Contender, files: dict[str, str]) -> None:
    hook = "on-run-start: 'create extension if not exists \"uuid-ossp\"; commit'\n"
    contender.write(files | {
        "dbt_project.yml": f"name: {contender.name}\nprofile: {contender.name}\n{hook if contender.server else ''}",
        "models/sources.yml": "sources: [{name: src, tables: [{name: customers}]}]",
    })  # fmt: skip


def _snapshot(name: str, key: str, columns: list[str], query: str, also_indexed: list[str]) -> dict[str, str]:
    """dbt merges a snapshot on dbt_scd_id, so that has an index too."""
    indexes = [{"columns": [column]} for column in [key, "dbt_scd_id", *also_indexed]]
    config = f"unique_key='{key}', updated_at='updated_at', strategy='check', check_cols={columns}"
    body = f"{{{{ config({config}, hard_deletes='invalidate', indexes={indexes}) }}}}{query}"
    return {f"snapshots/{name}.sql": f"{{% snapshot {name} %}}{body}{{% endsnapshot %}}"}


def _incremental(name: str, columns: list[str], also_indexed: list[str]) -> dict[str, str]:
    """It merges only rows that are newer than any that it holds."""
    indexes = [{"columns": [column], "unique": True} for column in [columns[0], *also_indexed]]
    config = f"materialized='incremental', incremental_strategy='merge', unique_key='{columns[0]}', indexes={indexes}"
    newer = "{% if is_incremental() %} where updated_at > (select max(updated_at) from {{ this }}) {% endif %}"
    query = f"select {', '.join(columns)}, updated_at {STAGED} {newer}"
    if name == "manager":
        query = f"select manager_id, manager, max(updated_at) as updated_at {STAGED} {newer} group by 1, 2"
    return {f"models/{name}.sql": f"{{{{ config({config}) }}}}{query}"}


def set_up_plain(contender: Contender) -> str:
    """The same anchor tables from stock parts, with the same indexes."""
    ids = "uuid_generate_v5(uuid_nil(), id::text) as customer_id, uuid_generate_v5(uuid_nil(), manager::text)"
    files = {"models/stg_customers.sql": f"select {ids} as manager_id, * {SOURCE}"}
    files |= _incremental("customer", ["customer_id", "id"], ["id"])
    files |= _incremental("manager", ["manager_id", "manager"], ["manager"])
    for name in STATIC:
        files |= _incremental(name, ["customer_id", name], [])
    histories = [*HISTORIZED, "manager_id"]
    for name in histories:
        query = f"select customer_id, {name}, updated_at {STAGED}"
        files |= _snapshot(name, "customer_id", [name], query, [name] if name == "manager_id" else [])
    _baseline(contender, files)
    tables = [*STATIC, *(f"(select * from {name} where dbt_valid_to is null) as {name}" for name in histories)]
    return f"""
        select id, {", ".join(VALUES)}, manager.manager
        from customer {_joined(tables)} join manager using (manager_id)"""


def set_up_wide(contender: Contender) -> str:
    """It compares the columns, as the other two do, rather than trusting updated_at."""
    _baseline(contender, _snapshot("customers_history", "id", [*VALUES, "manager"], f"select * {SOURCE}", []))
    return "select * from customers_history where dbt_valid_to is null"


def set_up_nothing(contender: Contender) -> None:
    """One constant row, which shows what dbt itself takes."""
    _baseline(contender, {"models/one.sql": "select 1 as one"})


def checksum(contender: Contender, query: str) -> tuple[int, int]:
    row = f"concat_ws('|', id, {', '.join(VALUES)}, manager)"
    digest = f"hashtextextended({row}, 0)" if contender.server else f"hash({row})"
    [(count, total)] = contender.sql(f"select count(*), sum({digest}) from ({query}) as current_values")
    return count, total
