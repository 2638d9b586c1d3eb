"""Perspectives and many-to-one paths, against a model that works out each day by itself."""

import random

from tests.behaviour.test_rules import day
from tests.harness.days import began, period_ends, periods, values_on
from tests.harness.rules import Feed, Statement
from tests.harness.seeds import materialize_by, seeded

ACCOUNTS, PEOPLE, DAYS = range(12), range(6), range(42)
MAPPED = "@account_id balance plan owner boss_city city_since"


def describe(warehouse):
    warehouse.sheet(
        sources="""
            source,table,kind,key,valid_from,deleted
            src,accounts,changes,id,since,gone
            src,balances,changes,id,since,
            src,people,changes,id,since,gone
        """,
        anchors="name,key_type,feed\naccount,integer,accounts\nperson,integer,people",
        attributes="""
            anchor,name,type,historized,feed,value
            account,balance,integer,yes,balances,first
            account,plan,integer,no,,first
            person,city,integer,yes,,first
        """,
        ties="""
            anchor1,anchor2,role2,cardinality,historized,value
            account,person,owner,many-to-one,yes,second
            person,person,boss,many-to-one,yes,second
        """,
        marts=f"""
            name,anchor,history,since,where
            dim_period,account,period,,
            fct_daily,account,daily,,
            fct_weekly,account,weekly,,
            dim_now,account,none,,
            dim_some,account,period,{day(9)},[owner.boss.city] > 1
        """,
        mappings="""
            mart,column,value
            "dim_period, fct_daily, fct_weekly, dim_now, dim_some",balance,[balance]
            "dim_period, fct_daily, fct_weekly, dim_now",plan,[plan]
            "dim_period, fct_daily, fct_weekly, dim_now",owner,[person.bk]
            "dim_period, fct_daily, fct_weekly, dim_now",boss_city,[owner.boss.city] * 10
            "dim_period, fct_daily, fct_weekly, dim_now",city_since,[owner.city.valid_from]
        """,
    )
    instants = "\nunion all\n".join(
        f"select {time} as day, account_id, balance, plan from {{{{ dbt_anchor.as_of('account', '{day(time)}') }}}} as accounts"
        for time in DAYS[::5]
    )
    warehouse.write("models/marts/instants.sql", instants)


class Sources:
    """Three timed feeds with two values each, and what the marts should make of them."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.feeds = {name: Feed("changes", is_timed=True) for name in ("accounts", "balances", "people")}

    def change(self, warehouse, name, now, count):
        pick = self.chance.choice
        slots = {(pick(PEOPLE if name == "people" else ACCOUNTS), pick(DAYS[:28])) for _ in range(count)}
        ends = [False] if name == "balances" else [True, *[False] * 6]
        rows = [(*slot, pick([1, 2, 3, None]), pick([0, 1, 2, 3, 6, None]), pick(ends)) for slot in sorted(slots)]
        if name == "people" and count:
            # A key with many versions is joined in another way.
            rows = [row for row in rows if row[0]] + [
                (0, time, 1 + time % 3, time % 4, time == 9) for time in DAYS[2:28]
            ]
        self.feeds[name].load([(row[0], row[1], Statement(None if row[4] else row[2:4])) for row in rows], now)
        columns = "id integer, since date, first integer, second integer, gone boolean"
        warehouse.source(name, columns, [(key, day(time), *rest) for key, time, *rest in rows])

    def value(self, name, position, key, time):
        return (values_on(self.feeds[name], key, time) or (None, None))[position]

    def is_living(self, key, time):
        own = self.feeds["accounts"].timelines.get(key)
        if own and time < min(own):
            return values_on(self.feeds["balances"], key, time) is not None
        return values_on(self.feeds["accounts"], key, time) is not None

    def state(self, key, time):
        if not self.is_living(key, time):
            return None
        owner = self.value("accounts", 1, key, time)
        city = self.value("people", 0, self.value("people", 1, owner, time), time)
        plan = dict(self.feeds["accounts"].last_values(0)).get(key)
        since = began(lambda earlier: self.value("people", 0, owner, earlier), time)
        return self.value("balances", 0, key, time), plan, owner, city and city * 10, day(since)


def expect_periods(warehouse, table, columns, states, days=DAYS):
    runs = periods(lambda *slot: states.get(slot), ACCOUNTS, days)
    rows = [(*row, day(start), end and day(end)) for *row, start, end in runs]
    warehouse.expect(table, f"{columns} valid_from valid_to", *rows)


def expect_marts(warehouse, states, now):
    expect_periods(warehouse, "marts.dim_period", MAPPED, states)
    some = {slot: values[:1] for slot, values in states.items() if (values[3] or 0) > 10}
    expect_periods(warehouse, "marts.dim_some", "@account_id balance", some, DAYS[9:])
    days = [(key, *values, day(time)) for (key, time), values in states.items() if time <= now]
    warehouse.expect("marts.fct_daily", f"{MAPPED} date", *days)
    sundays = list(period_ends("weekly", day(0), day(now)))
    weeks = [(key, *values, day(time)) for (key, time), values in states.items() if day(time) in sundays]
    warehouse.expect("marts.fct_weekly", f"{MAPPED} date", *weeks)
    warehouse.expect("marts.dim_now", MAPPED, *(row[:-1] for row in days if row[-1] == day(now)))


def expect_perspectives(warehouse, states, now):
    columns = "@account_id balance plan @owner_id"
    own = {slot: values[:3] for slot, values in states.items()}
    expect_periods(warehouse, "marts.account_history", columns, own)
    present = [(key, *values) for (key, time), values in own.items() if time == now]
    warehouse.expect("marts.account_now", columns, *present)
    instants = [(time, key, *values[:2]) for (key, time), values in own.items() if time in DAYS[::5]]
    warehouse.expect("marts.instants", "day @account_id balance plan", *instants)


@seeded("postgres")
def test_period_daily_and_as_of_agree_with_the_rules_and_a_rebuild(warehouse, seed):
    materialize_by(warehouse, seed)
    describe(warehouse)
    sources = Sources(seed)
    every = list(sources.feeds)
    # In the third load only what the accounts point to changes.
    for now, changing in [(30, every), (30, every), (32, ["people"]), (33, ["accounts", "balances"]), (34, [])]:
        for name in every:
            sources.change(warehouse, name, now, count=14 if name in changing else 0)
        warehouse.build(day(now))
        states = {(key, time): values for key in ACCOUNTS for time in DAYS if (values := sources.state(key, time))}
        expect_marts(warehouse, states, now)
        expect_perspectives(warehouse, states, now)
    assert warehouse.rows("marts.dim_some", "account_id")

    marts = ["dim_period", "fct_daily", "fct_weekly", "dim_some", "dim_now"]
    results = warehouse.build(day(now), "--full-refresh", "--select", *marts)
    assert {name: results[name].adapter_response["rows_affected"] for name in marts} == dict.fromkeys(marts, 0)
