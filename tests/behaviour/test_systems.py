"""Several feeds for one entity, takeover, change streams, undo, a lost state, a reset and as_known, against a plain model of the rules."""

import datetime as dt
from random import Random

from tests.harness.days import periods
from tests.harness.marks import BIGQUERY, on, slow
from tests.harness.rules import Feed, Statement
from tests.harness.seeds import materialize_by, seeded
from tests.harness.warehouse import same

KEYS, DAYS = range(40), range(45)
LOAD_DAYS, TAKEOVER, STATE_LOST, RESET = (10, 14, 18, 22, 26, 30), 18, 26, 30
COLUMNS = "id integer, word text, gone boolean, since date, until date, weight integer, seq integer"
SHEET = {
    "sources": """
        source,table,kind,key,valid_from,valid_to,deleted,choose,increment,replaced_by
        src,crm,current,id,since,,gone,,,
        src,billing,changes,id,since,until,gone,[weight] desc,seq,
        src,stream,changes,id,,,gone,[weight] desc,seq,
        src,snap,history,id,since,until,gone,,,live
        src,live,current,id,since,,gone,,,
    """,
    "anchors": 'name,key_type,feed\nclient,integer,"crm, billing, stream"\nperson,integer,"live, snap"',
    "attributes": """
        anchor,name,type,historized,feed,value,priority
        client,word,text,yes,billing,,2
        client,word,text,yes,crm,,1
        client,word,text,yes,stream,,3
        client,last,text,no,stream,word,1
        client,last,text,no,crm,word,2
        person,word,text,yes,snap,,
        person,word,text,yes,live,,
        person,last,text,no,snap,word,
        person,last,text,no,live,word,
    """,
}
MEND_ALL = """
    {% macro mend_all(periods, is_redo) %}
        {% for feed, (since, before) in periods.items() %}
            {% do dbt_anchor.undo(feed, since, before, is_redo, is_confirmed=true) %}
        {% endfor %}
    {% endmacro %}"""


def day(number):
    return None if number is None else str(dt.date(2026, 1, 1) + dt.timedelta(days=number))


class Source:
    """A table that changes at random, and the model of its feed. A row is (key, word, gone, since, until, weight, seq)."""

    def __init__(self, random, kind, is_timed):
        self.random, self.feed, self.rows = random, Feed(kind, is_timed), []
        self.numbers = random.sample(range(1000), 1000)  # in no order, and all within the lookback

    def slot(self, row):
        return row[0], row[3] if self.feed.is_timed else None

    def new_row(self):
        random, is_timed = self.random, self.feed.is_timed
        since = random.randrange(32) if is_timed or (self.feed.kind == "current" and random.random() < 0.7) else None
        until = since + random.randrange(-1, 8) if is_timed and random.random() < 0.4 else None
        word, weight = random.choice(["a", "a", "b", "c", None]), random.choice([None, 1, 2, 3])
        return random.choice(KEYS), word, random.random() < 0.15, since, until, weight, self.numbers.pop()

    def change(self, now, is_whole):
        """Returns what the table now holds. A stream has its new rows and, again, some or all of the old."""
        new = [self.new_row() for _ in range(25)]
        if self.feed.kind == "changes":
            held = [row for row in self.rows if is_whole or self.random.random() < 0.3] + new
            self.rows = sorted(self.rows + new, key=lambda row: (row[5] or 0, row[6]))
        else:
            kept = [row for row in self.rows if self.random.random() < 0.85]
            held = self.rows = list({self.slot(row): row for row in kept + new}.values())
        winners = {self.slot(row): row for row in self.rows}.values()
        self.feed.load([(r[0], r[3], Statement(None) if r[2] else Statement((r[1],), r[4])) for r in winners], now)
        return [(*row[:3], day(row[3]), day(row[4]), *row[5:]) for row in self.random.sample(held, len(held))]


def by_day(feeds, value_of, until=()):
    """The first value that any feed has, for each key and day. A feed may count only `until` some day."""
    found = {}
    for name, feed in feeds.items():
        for key, value, start, end in feed.intervals(value_of):
            for time in range(start, min(DAYS.stop if end is None else end, dict(until).get(name, DAYS.stop))):
                found.setdefault((key, time), value)
    return found


def account(feeds, anchor, known_at):
    """When each key lived, its word on each day, and its last word, by the loads up to `known_at`."""
    names = ("crm", "billing", "stream") if anchor == "client" else ("snap", "live")
    own = {name: feeds[name].known_at(known_at) for name in names}
    until = {"snap": TAKEOVER} if known_at >= TAKEOVER else {}
    if anchor == "client":
        last = dict(own["crm"].last_values(0)) | dict(own["stream"].last_values(0))
    else:
        named = {key for key, timeline in own["live"].timelines.items() if any(s.values for s in timeline.values())}
        early = {
            k: {t: s for t, s in line.items() if not until or t <= TAKEOVER}
            for k, line in own["snap"].timelines.items()
        }
        former = Feed("history", True, early).last_values(0)
        last = {key: word for key, word in former if key not in named} | dict(own["live"].last_values(0))
    return by_day(own, lambda _: (), until), by_day(own, lambda values: values[0] and values, until), last


def check(warehouse, feeds, anchor, now, random):
    living, words, last = account(feeds, anchor, now)
    for table, columns, states in [
        (f"life_{anchor}", "", living),
        (f"{anchor[:2]}_wor_{anchor}_word_his", "word", words),
    ]:
        rows = periods(lambda key, time, states=states: states.get((key, time)), KEYS, DAYS)
        columns = f"@{anchor}_id {columns} valid_from valid_to"
        warehouse.expect(table, columns, *((*row[:-2], day(row[-2]), day(row[-1])) for row in rows))
    warehouse.expect(f"{anchor[:2]}_las_{anchor}_last", f"@{anchor}_id last", *last.items())

    def wide_row(key, time):
        return (*words.get((key, time), [None]), last.get(key)) if (key, time) in living else None

    slices = ((*row[:-2], day(row[-2]), day(row[-1])) for row in periods(wide_row, KEYS, DAYS))
    warehouse.expect(f"marts.{anchor}_history", f"{anchor}_bk word last valid_from valid_to", *slices)
    names = ("crm", "billing", "stream") if anchor == "client" else ("snap", "live")
    warehouse.expect(f"{anchor[:2]}_{anchor}", f"{anchor}_bk", *{(k,) for name in names for k in feeds[name].timelines})

    for _ in range(4):
        time, known_at = random.choice(DAYS), random.randrange(8, now + 1)
        living, words, last = account(feeds, anchor, known_at)
        arguments = ", ".join(f"cast('{day(each)} 00:00:00+00' as timestamptz)" for each in (time, known_at))
        same(
            warehouse.query(f"select {anchor}_bk, word, last from marts.{anchor}_as_known({arguments})"),
            [(key, *words.get((key, time), [None]), last.get(key)) for key in KEYS if (key, time) in living],
        )


@seeded("duckdb")
def test_many_feeds_resent_rows_and_undone_loads_follow_the_rules(warehouse, seed):
    materialize_by(warehouse, seed)
    random = Random(seed)
    kinds = {"crm": "current", "billing": "changes", "stream": "changes", "snap": "history", "live": "current"}
    sources = {name: Source(random, kind, is_timed=name in ("billing", "snap")) for name, kind in kinds.items()}
    feeds = {name: source.feed for name, source in sources.items()}
    warehouse.sheet(**SHEET)
    warehouse.write("macros/mend_all.sql", MEND_ALL)
    # Each is undone before the fourth load, and the first two are redone before the last.
    starts = {name: random.choice(LOAD_DAYS[:3]) for name in ("crm", "billing", "stream")} | {"snap": 14}
    undone = {name: (start, start + (1 if name == "snap" else random.choice([1, 5]))) for name, start in starts.items()}

    for now in LOAD_DAYS:
        mended = {22: undone, 30: dict(list(undone.items())[:2])}.get(now, {})
        for name, period in mended.items():
            feeds[name].undo(*period) if now == 22 else feeds[name].redo()
        if mended:
            arguments = {"periods": {name: list(map(day, ends)) for name, ends in mended.items()}, "is_redo": now == 30}
            warehouse.dbt("run-operation", "mend_all", "--args", str(arguments))
        if now == STATE_LOST:
            warehouse.engine.lose_state()
        if now == RESET:
            feeds["live"] = sources["live"].feed = Feed("current", is_timed=False)
        for name, source in sources.items():
            if not ((name == "live" and now < TAKEOVER) or (name == "snap" and now > TAKEOVER)):
                warehouse.source(name, COLUMNS, source.change(now, is_whole=name in mended or now == STATE_LOST))
        flags = ["--exclude", "stg_src__live", "jrn_src__live"] if now < TAKEOVER else []
        warehouse.build(day(now), *flags, reset=["live"] if now == RESET else [])
        for anchor in ("client", "person"):
            check(warehouse, feeds, anchor, now, random)

    before = warehouse.snapshot()
    warehouse.build(day(now), "--full-refresh")
    assert warehouse.snapshot() == before


@on("postgres", slow("duckdb"), BIGQUERY)
def test_a_new_system_takes_over_and_a_second_fills_the_gaps(warehouse):
    columns = "id integer, tier text, team integer"
    warehouse.source("old", columns, [(1, "gold", 7), (2, "tin", 7)])
    warehouse.source("billing", columns, [(1, "lead", 8), (3, "iron", 8)])
    sources = "source,table,kind,key,replaced_by\nsrc,billing,current,id,\nsrc,old,current,id,"
    attributes = "anchor,name,type,historized,feed,priority\nclient,tier,text,yes,billing,2\nclient,tier,text,yes,old,"
    ties = "anchor1,anchor2,cardinality,historized,feed,value\nclient,team,many-to-one,yes,old,team"
    anchors = 'name,key_type,feed\nteam,integer,\nclient,integer,"{}old, billing"'
    warehouse.sheet(sources=sources, anchors=anchors.format(""), attributes=attributes + "1", ties=ties)
    warehouse.build("2026-03-01")

    warehouse.source("new", columns, [(1, "gold", 9), (3, None, 9)])
    warehouse.sheet(
        sources=sources + "new\nsrc,new,current,id,",
        anchors=anchors.format("new, "),
        attributes=attributes + "\nclient,tier,text,yes,new,1",
        ties=ties + "\nclient,team,many-to-one,yes,new,team",
    )
    warehouse.build("2026-03-02")
    warehouse.query("drop table src.old" + " cascade" * (warehouse.engine.name == "postgres"))
    warehouse.fill("new", [(1, None, 9), (3, None, 9)])
    warehouse.build("2026-03-03")
    warehouse.expect(
        "marts.client_history",
        "client_bk tier @team_id valid_from valid_to",
        (1, "gold", 7, "2026-03-01", "2026-03-02"),
        (1, "gold", 9, "2026-03-02", "2026-03-03"),
        (1, "lead", 9, "2026-03-03", None),
        (2, "tin", 7, "2026-03-01", "2026-03-02"),
        (3, "iron", None, "2026-03-01", "2026-03-02"),
        (3, "iron", 9, "2026-03-02", None),
    )
