"""Facts, aggregates, rules and mending, on made-up orders. Each yields what it timed, and the seconds."""

from benchmarks import workload
from benchmarks.data_cases import Timings
from benchmarks.projects import Contender

SHEET = {
    "sources": ["source,table,kind,key", "src,clients,current,id", "src,orders,current,id"],
    "anchors": ["name,key_type,feed", "client,bigint,clients", "sale,bigint,orders"],
    "attributes": [
        "anchor,name,type,historized,required,unique",
        *("client,email,text,no,yes,yes", "client,city,text,yes,,"),
        *("sale,placed,timestamp,no,,", "sale,amount,bigint,yes,yes,"),
    ],
    "ties": ["anchor1,anchor2,cardinality,historized,value", "sale,client,many-to-one,yes,client"],
}
MARTS = {
    "marts": ["name,anchor,history,as_of", "fct_sale,sale,none,[placed]", "dim_client,client,period,"],
    "mappings": [
        "mart,column,value,aggregate",
        *("fct_sale,amount,[amount],", "fct_sale,city,[client.city],"),
        *("dim_client,city,[city],", "dim_client,spent,[sale.amount],sum"),
    ],
}


def build(project: Contender, day: int, *flags: str) -> float:
    return project.time("build", "--vars", f"{{load_time: 2026-01-{day:02} 12:00:00}}", *flags)


def set_up(project: Contender, rows: int, tabs: dict[str, list[str]]) -> None:
    """Ten orders to a client."""
    project.sheet(**tabs)
    project.sql(f"""
        create schema src;
        create table src.clients as
        select n as id, 'client' || n || '@example.com' as email, 'City ' || n % 2000 as city
        from generate_series(1, {rows // 10}) as numbers (n);
        create table src.orders as
        select n as id, 1 + n % {rows // 10} as client, n % 997 as amount,
            timestamp '2026-01-01' - n * interval '1 second' as placed
        from generate_series(1, {rows}) as numbers (n)""")


def change(project: Contender, rows: int, day: int) -> None:
    """One client in a hundred moves, and there are a thousandth more orders."""
    project.sql(f"""
        update src.clients set city = 'Town {day}' where id % 100 = {day};
        insert into src.orders select id + {day * rows}, client, amount, timestamp '2026-01-{day:02}'
        from src.orders where id <= {rows // 1000}""")


def answers(project: Contender, rows: int) -> Timings:
    marts = ("fct_sale", "dim_client")
    set_up(project, rows, SHEET | MARTS)
    for day, what in [(1, "first load"), (2, "daily load")]:
        change(project, rows, day)
        build(project, day, "--exclude", *marts)
        project.sql("analyze")
        for name in marts:
            yield f"{name}, {what}", build(project, day, "--select", name)
            yield f"{name}, {what}, the model alone", project.model_seconds()[name]
    change(project, rows, 3)
    build(project, 3, "--exclude-resource-type", "test")
    for what in ("after a daily load", "when idle"):
        yield f"three rules, {what}", build(project, 3, "--select", "resource_type:test")
    known = "marts.sale_as_known('2026-01-02 00:00:00+00', '2026-01-02 12:00:00+00')"
    yield "as_known, a sum", project.time_query(f"select sum(amount) from {known}")
    yield "as_known, one key", project.time_query(f"select * from {known} where sale_bk = 4201")


def mending(project: Contender, rows: int) -> Timings:
    set_up(project, rows, SHEET)
    build(project, 1)
    change(project, rows, 2)
    build(project, 2)
    yield "undo", project.time("undo", "orders", "--since", "2026-01-02", "--yes", program="dbt-anchor")
    yield "a scan of `_now` before the next build", project.time_query("select sum(amount) from marts.sale_now")
    yield "the build after undo", build(project, 3)
    yield "erase", project.time("erase", "client", "7", "--yes", program="dbt-anchor")
    yield "the build after erase", build(project, 4)


def expiry(project: Contender, rows: int) -> Timings:
    attributes = ["anchor,name,type,historized,keep_for", "sale,amount,bigint,yes,100 years"]
    set_up(project, rows, SHEET | {"attributes": attributes})
    build(project, 1)
    project.sql("update src.orders set amount = amount + 1 where id % 100 = 0")
    build(project, 2)
    project.time("expire", "--yes", program="dbt-anchor")
    yield "status", project.time("status", program="dbt-anchor")
    yield "expire, with nothing due", project.time("expire", "--scheduled", program="dbt-anchor")
    project.sheet(attributes=[attributes[0], "sale,amount,bigint,yes,1 day"])
    yield "expire, of one key in a hundred", project.time("expire", "--yes", program="dbt-anchor")


def same_as(project: Contender, rows: int) -> Timings:
    """One key in ten is a duplicate. The daily load changes one key in a hundred, and as many of the links."""

    def daily_load(days: tuple[int, int]) -> float:
        seconds = []
        project.sql("analyze")
        for day in days:
            workload.change_source(project, day)
            project.sql(f"update src.links set target = id - {day} where id % 1000 = {day * 10}")
            seconds.append(build(project, day))
        return min(seconds)

    workload.fill_source(project, rows)
    workload.set_up_ours(project)
    project.sql("create table src.links as select id, id - 1 as target from src.customers where id % 10 = 0")
    build(project, 1)
    yield "daily load, without links", daily_load((2, 3))
    project.sheet(
        sources=["source,table,kind,key,valid_from", "src,customers,current,id,updated_at", "src,links,current,id,"],
        ties=[
            "anchor1,anchor2,cardinality,historized,feed,value",
            *("customer,manager,many-to-one,yes,,manager", "customer,customer,same-as,,links,target"),
        ],
    )
    yield "the load that adds the links", build(project, 4)
    yield "daily load, with links", daily_load((5, 6))
