"""Fact tables, backdating and aggregates, against a model that works out each day by itself."""

import random
from decimal import Decimal

from tests.behaviour.test_rules import day
from tests.harness.days import began, periods, values_on
from tests.harness.rules import Feed, Statement
from tests.harness.seeds import materialize_by, seeded

CLIENTS, ACCOUNTS, TAGS, SALES = range(6), range(10), range(3), range(30)
# The last client is only ever inferred, and the last two have nothing but accounts.
LISTED, BUYERS = CLIENTS[:-1], CLIENTS[:-2]
DAYS, SINCE, FACT_DAY = range(32), 3, 15
CLIENT_COLUMNS = "region total accounts least most best over_region tags sales mean kinds newest"
SALE_COLUMNS = "region balance holder_region total most tags since"
SHEET = {
    "sources": """
        source,table,kind,key,valid_from,deleted
        src,clients,current,id,,
        src,accounts,changes,id,since,gone
        src,tagged,current,"client, tag",,
        src,sales,current,id,,
    """,
    "anchors": """
        name,key_type,feed
        client,integer,clients
        account,integer,accounts
        tag,integer,
        sale,integer,sales
    """,
    "attributes": """
        anchor,name,type,historized
        client,region,integer,yes
        account,balance,float,yes
        sale,sold,date,no
    """,
    "ties": """
        anchor1,anchor2,cardinality,historized,feed,value
        account,client,many-to-one,yes,,client
        client,tag,many-to-many,yes,tagged,
        sale,client,many-to-one,no,,client
        sale,account,many-to-one,no,,account
    """,
    "marts": f"""
        name,anchor,history,since,backdate,as_of
        dim_period,client,period,,,
        dim_backdated,client,period,{day(SINCE)},yes,
        fct_daily,client,daily,{day(SINCE)},yes,
        dim_now,client,none,,,
        dim_tag,tag,none,,,
        fct_sale,sale,none,,,[sold]
        fct_client,client,none,,,date '{day(FACT_DAY)}'
    """,
    "mappings": """
        mart,column,value,aggregate,choose,filter
        CLIENTS,region,[region],,,
        CLIENTS,total,[account.balance],sum,,
        CLIENTS,accounts,[account.id],count,,
        CLIENTS,least,[account.balance],min,,
        CLIENTS,most,[account.balance],max,,[account.bk] > 2
        CLIENTS,best,[account.bk],first,[account.balance] desc,
        CLIENTS,over_region,[account.bk],sum,,[account.balance] > [region]
        CLIENTS,tags,[tag.bk],count,,
        CLIENTS,sales,[sale.account.balance],count,,
        CLIENTS,mean,[account.balance],avg,,
        CLIENTS,kinds,[account.balance],count_distinct,,
        CLIENTS,newest,[account.balance.valid_from],max,,
        dim_tag,regions,[client.region],sum,,
        fct_client,region,[region],,,
        fct_client,total,[account.balance],sum,,
        fct_sale,region,[client.region],,,
        fct_sale,balance,[account.balance],,,
        fct_sale,holder_region,[account.client.region],,,
        fct_sale,total,[client.account.balance],sum,,
        fct_sale,most,[client.account.balance],max,,[client.account.bk] > 2
        fct_sale,tags,[client.tag.id],count,,
        fct_sale,since,[account.balance.valid_from],,,
    """.replace("CLIENTS", '"dim_period, dim_backdated, fct_daily, dim_now"'),
}


class Bank:
    """Random source tables, and what the marts should make of them."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.clients, self.tagged, self.sales = (Feed("current", is_timed=False) for _ in range(3))
        self.accounts = Feed("changes", is_timed=True)
        self.sold = {}

    def load_current(self, feed, rows, now):
        feed.load([(key, None, Statement(values)) for key, values in rows.items()], now)

    def change_clients(self, warehouse, now):
        rows = {key: (self.chance.choice([0, 1, 2, None]),) for key in self.chance.sample(LISTED, 3)}
        self.load_current(self.clients, rows, now)
        warehouse.source("clients", "id integer, region integer", [(key, *values) for key, values in rows.items()])

    def change_accounts(self, warehouse, now, count=20):
        """Late rows, corrections, and some that are dated in the future."""
        pick = self.chance.choice
        slots = sorted({(pick(ACCOUNTS), pick(DAYS[:-2])) for _ in range(count)})
        rows = [
            (*slot, pick([0, 0, *CLIENTS, None]), pick([0.1, 0.2, 2.7, -0.3, 1e15, None]), pick(range(8)) == 0)
            for slot in slots
        ]
        if count > len(ACCOUNTS):
            # A key with many versions is joined in another way.
            rows = [row for row in rows if row[0]]
            rows += [(0, time, time // 5 % 2, 0.5 + pick(range(50)), time == 12) for time in DAYS[:-2]]
        self.accounts.load([(row[0], row[1], Statement(None if row[4] else row[2:4])) for row in rows], now)
        columns = "id integer, since date, client integer, balance float8, gone boolean"
        warehouse.source("accounts", columns, [(key, day(time), *rest) for key, time, *rest in rows])

    def correct_an_account(self, warehouse, now):
        self.change_accounts(warehouse, now, count=2)

    def change_tags(self, warehouse, now):
        pairs = self.chance.sample([(client, tag) for client in BUYERS for tag in TAGS], 6)
        self.load_current(self.tagged, dict.fromkeys(pairs, (True,)), now)
        warehouse.source("tagged", "client integer, tag integer", pairs)

    def change_sales(self, warehouse, now):
        pick = self.chance.choice
        for key in self.chance.sample(SALES, 14):
            self.sold[key] = (pick([*BUYERS, None]), pick(ACCOUNTS), pick([*DAYS, None]))
        self.load_current(self.sales, self.sold, now)
        rows = [(key, *ids, None if time is None else day(time)) for key, (*ids, time) in self.sold.items()]
        warehouse.source("sales", "id integer, client integer, account integer, sold date", rows)

    def account(self, key, time):
        return values_on(self.accounts, key, time) or (None, None)

    def balance_since(self, key, time):
        return day(began(lambda earlier: self.account(key, earlier)[1], time))

    def has_tag(self, client, tag, time, backdates):
        return values_on(self.tagged, (client, tag), time, backdates) is not None

    def summary(self, client, time, backdates):
        (region,) = values_on(self.clients, client, time, backdates) or (None,)
        held = {key: self.account(key, time)[1] for key in ACCOUNTS if self.account(key, time)[0] == client}
        known = {key: balance for key, balance in held.items() if balance is not None}
        over = [key for key, balance in known.items() if region is not None and balance > region]
        sales = [sale for key, sale in self.sold.items() if values_on(self.sales, key, time, backdates)]
        total = float(sum(Decimal(str(balance)) for balance in known.values())) if known else None
        return {
            "region": region,
            "total": total,
            "accounts": len(held),
            "least": min(known.values(), default=None),
            "most": max((balance for key, balance in known.items() if key > 2), default=None),
            "best": min(held, key=lambda key: (key not in known, -known.get(key, 0), key), default=None),
            "over_region": sum(over) if over else None,
            "tags": sum(self.has_tag(client, tag, time, backdates) for tag in TAGS),
            "sales": sum(sale[0] == client and self.account(sale[1], time)[1] is not None for sale in sales),
            "mean": total / len(known) if known else None,
            "kinds": len(set(known.values())),
            "newest": max((self.balance_since(key, time) for key in known), default=None),
        }

    def has_row(self, client, time, backdates=False):
        """It is living, or has a member."""
        summary = self.summary(client, time, backdates)
        sales = [key for key, sale in self.sold.items() if sale[0] == client]
        has_sale = any(values_on(self.sales, key, time, backdates) for key in sales)
        return values_on(self.clients, client, time, backdates) or summary["accounts"] or summary["tags"] or has_sale

    def client(self, key, time, backdates=False):
        return tuple(self.summary(key, time, backdates).values()) if self.has_row(key, time, backdates) else None

    def client_facts(self, now):
        """Which clients have a row is a matter of now, though the row is as of another day."""
        for key in CLIENTS:
            if values_on(self.clients, key, now) or self.summary(key, now, backdates=False)["accounts"]:
                then = self.summary(key, FACT_DAY, backdates=True)
                yield key, then["region"], then["total"]

    def backdated_client(self, key, time):
        return self.client(key, time, backdates=True)

    def tag(self, key, now):
        tagged = [values_on(self.clients, client, now) for client in CLIENTS if self.has_tag(client, key, now, False)]
        regions = [values[0] for values in tagged if values and values[0] is not None]
        return key, sum(regions) if regions else None

    def sale(self, key):
        client, account, time = self.sold[key]
        if time is None:
            return key, None, None, None, None, None, 0, None
        holder, balance = self.account(account, time)
        buyer = {"tags": 0} if client is None else self.summary(client, time, backdates=True)
        (holder_region,) = values_on(self.clients, holder, time, backdates=True) or (None,)
        totals = buyer.get("total"), buyer.get("most"), buyer["tags"]
        return key, buyer.get("region"), balance, holder_region, *totals, self.balance_since(account, time)


def expect_periods(warehouse, mart, state, days):
    rows = [(*row, day(start), end and day(end)) for *row, start, end in periods(state, CLIENTS, days)]
    warehouse.expect(mart, f"@client_id {CLIENT_COLUMNS} valid_from valid_to", *rows)


def expect_marts(warehouse, bank, now):
    expect_periods(warehouse, "marts.dim_period", bank.client, DAYS)
    expect_periods(warehouse, "marts.dim_backdated", bank.backdated_client, DAYS[SINCE:])
    slots = [(key, time) for key in CLIENTS for time in range(SINCE, now + 1)]
    days = [(key, *values, day(time)) for key, time in slots if (values := bank.backdated_client(key, time))]
    warehouse.expect("marts.fct_daily", f"@client_id {CLIENT_COLUMNS} date", *days)
    present = [(key, *values) for key in CLIENTS if (values := bank.client(key, now))]
    warehouse.expect("marts.dim_now", f"@client_id {CLIENT_COLUMNS}", *present)
    tags = {tag for _, tag in bank.tagged.timelines}
    warehouse.expect("marts.dim_tag", "@tag_id regions", *(bank.tag(key, now) for key in tags))
    warehouse.expect("marts.fct_sale", f"@sale_id {SALE_COLUMNS}", *map(bank.sale, bank.sold))
    warehouse.expect("marts.fct_client", "@client_id region total", *bank.client_facts(now))


@seeded("duckdb", on_bigquery=True)
def test_facts_and_aggregates_agree_with_a_daily_model_and_a_rebuild(warehouse, seed):
    materialize_by(warehouse, seed)
    bank = Bank(seed)
    warehouse.sheet(**SHEET)
    # Loads that change one feed show that each is traced to the rows that it affects.
    for now, changes in [
        (10, [bank.change_clients, bank.change_accounts, bank.change_tags, bank.change_sales]),
        (14, [bank.change_accounts, bank.change_sales]),
        (17, [bank.change_clients]),
        (20, [bank.change_tags, bank.correct_an_account]),
        (28, []),
    ]:
        for change in changes:
            change(warehouse, now)
        warehouse.build(day(now), "--exclude-resource-type", "test")
        expect_marts(warehouse, bank, now)

    marts = ["dim_period", "dim_backdated", "fct_daily", "dim_now", "dim_tag", "fct_sale", "fct_client"]
    results = warehouse.build(day(now), "--full-refresh", "--select", *marts)
    assert {name: results[name].adapter_response["rows_affected"] for name in marts} == dict.fromkeys(marts, 0)


def test_a_mart_is_left_alone_only_if_its_sql_is_known_to_be_pure(warehouse):
    warehouse.source("people", "id integer, age integer", [(1, 30), (2, 40)])
    warehouse.source("picked", "age integer", [(30,)])
    call = "anchor='person', paths={'age': [ref('pe_age_person_age_his')]}, columns={'age': 'age'}, history='period'"
    warehouse.write("models/marts/by_hand.sql", "{{ dbt_anchor.mart(" + call + ") }}")
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,people,current,id",
        anchors="name,key_type,feed\nperson,integer,people",
        attributes="anchor,name,type,historized\nperson,age,integer,yes",
        marts="name,anchor,history\ndim_pure,person,period\ndim_picked,person,period",
        mappings="mart,column,value\ndim_pure,answer,[age] + 1\ndim_picked,answer,[age] in (select age from src.picked)",
    )
    warehouse.build(day(1), "--exclude-resource-type", "test")
    warehouse.fill("picked", [(40,)])
    marts = {"dim_pure": "idle", "dim_picked": "rebuild", "by_hand": "rebuild"}
    results = warehouse.build(day(2), "--select", *marts)
    assert {name: results[name].adapter_response["code"].lower() for name in marts} == marts
    warehouse.expect("marts.dim_picked", "@person_id answer", (1, False), (2, True))


def test_a_self_tie_infinite_sums_and_a_date_in_the_projects_zone(warehouse):
    columns = "id integer, boss integer, pay float8, since timestamptz, hired date"
    rows = [
        (1, None, 1, "2026-01-01 00:00:00+00", "2026-01-03"),
        (2, 1, 0.1, "2026-01-01 00:00:00+00", "2026-01-03"),
        (3, 1, "inf", "2026-01-01 00:00:00+00", "2026-01-03"),
        (3, 1, 0.2, "2026-01-02 00:00:00+00", "2026-01-03"),
        (1, None, 2, "2026-01-02 20:00:00+00", "2026-01-03"),  # five hours into 3 January in Tokyo
    ]
    warehouse.source("staff", columns, rows)
    warehouse.sheet(
        sources="source,table,kind,key,valid_from\nsrc,staff,history,id,since",
        anchors="name,key_type,feed\nperson,integer,staff",
        attributes="anchor,name,type,historized\nperson,pay,float,yes\nperson,hired,date,no",
        ties="anchor1,anchor2,role1,role2,cardinality,value\nperson,person,report,boss,many-to-one,boss",
        marts="name,anchor,history,as_of,where\ndim_boss,person,period,,[bk] = 1\nfct_hire,person,none,[hired],",
        mappings="""
            mart,column,value,aggregate
            dim_boss,payroll,[report.pay],sum
            fct_hire,boss_pay,[boss.pay],
            fct_hire,peers,[boss.report.id],count
        """,
    )
    warehouse.build("2026-02-01", "--select", "+dim_boss", "+fct_hire", timezone="Asia/Tokyo")
    is_infinite = "case when payroll > 1e300 then -1 else payroll end"
    found = warehouse.query(f"select {is_infinite}, valid_from from marts.dim_boss order by valid_from")
    assert found == [(-1, "2026-01-01"), (0.3, "2026-01-02")]
    warehouse.expect("marts.fct_hire", "@person_id boss_pay peers", (1, None, 0), (2, 1, 2), (3, 1, 2))
