"""Random statements in random loads, for every kind of feed and table, against a plain model of the rules."""

import datetime as dt
import os
from random import Random

from tests.harness.rules import Feed, Statement
from tests.harness.seeds import materialize_by, seeded
from tests.harness.warehouse import same, uid

KEYS = 60
# name: kind, valid_from, valid_to
FEEDS = {
    "dated": ("current", "since", ""),
    "undated": ("current", "", ""),
    "batches": ("changes", "", ""),
    "events": ("changes", "since", "until"),
    "ordered": ("changes", "since", ""),  # at first one row a key, and never late: both have shorter ways to load
    "versions": ("history", "since", "until"),
}
LOAD_DAYS = (10, 14, 14, 20, 26)
COLUMNS = "id integer, other integer, word text, boss integer, gone boolean, since date, until date"


def day(number):
    return None if number is None else str(dt.date(2026, 1, 1) + dt.timedelta(days=number))


def random_rows(random, name, load, previous):
    kind, since, until = FEEDS[name]
    is_timed = bool(since) and kind != "current"
    rows = {slot: row for slot, row in previous.items() if random.random() < (0.8 if kind != "changes" else 0.2)}
    for _ in range(KEYS * (2 if is_timed else 1)):
        key = (random.randrange(KEYS), random.randrange(2))
        time = random.randrange(load * 5, load * 5 + 5) if name == "ordered" else random.randrange(30)
        if not is_timed and random.random() < 0.2:
            time = None
        end = time + random.randrange(-1, 6) if until and random.random() < 0.4 else None
        values = (random.choice(["a", "a", "A", "b", "", None]), random.choice([1, 2, 100 + load, None]))
        slot = time if is_timed and (name, load) != ("ordered", 0) else None
        rows[key, slot] = (*key, *values, random.random() < 0.15, time if since else None, end)
    return rows


def sheet(feeds):
    sources, anchors = (
        ["source,table,feed,kind,key,valid_from,valid_to,deleted,filter"],
        ["name,key_type,feed", "boss,integer,"],
    )
    attributes, ties = (
        ["anchor,name,type,historized,value"],
        ["anchor1,anchor2,role2,cardinality,historized,feed,value"],
    )
    for name, (kind, since, until) in feeds.items():
        sources.append(f"src,{name},,{kind},id,{since},{until},gone,[other] = 0")
        sources.append(f'src,{name},{name}_pairs,{kind},"id, other",{since},{until},gone,')
        anchors.append(f"{name},integer,{name}")
        attributes += [f"{name},word,text,yes,", f"{name},last,text,no,word"]
        ties += [f"{name},boss,,many-to-one,yes,,boss", f"{name},boss,peer,many-to-many,yes,{name}_pairs,"]
        if not until:
            ties += [f"{name},boss,last,many-to-one,no,,boss", f"{name},boss,now,many-to-many,no,{name}_pairs,"]
    tabs = {"sources": sources, "anchors": anchors, "attributes": attributes, "ties": ties}
    return {tab: "\n".join(lines) for tab, lines in tabs.items()}


def check(warehouse, name, own, pairs):
    prefix, key = name[:2], f"@{name}_id"

    def expect_intervals(table, columns, rows):
        warehouse.expect(
            table, f"{columns} valid_from valid_to", *((*row[:-2], day(row[-2]), day(row[-1])) for row in rows)
        )

    named = own.timelines.keys() | {first for first, _ in pairs.timelines}
    anchor = [(k, k, day(own.ended_at(k)) if k in own.timelines else None, not own.timelines.get(k)) for k in named]
    warehouse.expect(f"{prefix}_{name}", f"{key} {name}_bk deleted_ts is_inferred", *anchor)
    expect_intervals(f"life_{name}", key, [(k, *span) for k, _, *span in own.intervals(lambda _: True)])
    expect_intervals(f"{prefix}_wor_{name}_word_his", f"{key} word", own.intervals(lambda values: values[0]))
    warehouse.expect(f"{prefix}_las_{name}_last", f"{key} last", *own.last_values(0))
    expect_intervals(f"{prefix}_bo_{name}_boss_his", f"{key} @boss_id", own.intervals(lambda values: values[1]))
    together = [(*pair, *span) for pair, _, *span in pairs.intervals(lambda _: True)]
    expect_intervals(f"{prefix}_bo_{name}_boss_peer_his", f"{key} @peer_id", together)
    if not FEEDS[name][2]:
        warehouse.expect(f"{prefix}_bo_{name}_boss_last", f"{key} @last_id", *own.last_values(1))
        warehouse.expect(f"{prefix}_bo_{name}_boss_now", f"{key} @now_id", *pairs.living())


@seeded("postgres", on_bigquery=True, on_trino=True)
def test_loads_follow_the_rules_and_equal_a_rebuild(warehouse, seed):
    materialize_by(warehouse, seed)
    # Trino takes seconds for each table.
    is_brief = warehouse.engine.name == "trino" and not os.environ.get("TRINO_ALL")
    feeds = {name: FEEDS[name] for name in ("undated", "events")} if is_brief else FEEDS
    random = Random(seed)
    models = {
        name: [Feed(kind, bool(since) and kind != "current") for _ in "12"] for name, (kind, since, _) in feeds.items()
    }
    tables = {name: {} for name in feeds}
    warehouse.sheet(**sheet(feeds))
    for load, now in enumerate(LOAD_DAYS):
        for name, (own, pairs) in models.items():
            previous = {} if name == "ordered" else tables[name]
            tables[name] = random_rows(random, name, load, previous)
            rows = list(tables[name].values())
            own.load(
                [(r[0], r[5], Statement(None) if r[4] else Statement(r[2:4], r[6])) for r in rows if r[1] == 0], now
            )
            pairs.load([(r[:2], r[5], Statement(None) if r[4] else Statement((), r[6])) for r in rows], now)
            rows += random.sample(rows, 5 if load or name != "ordered" else 0)  # exact duplicates are one row
            random.shuffle(rows)
            warehouse.source(name, COLUMNS, [(*row[:5], day(row[5]), day(row[6])) for row in rows])
        # In one load the journals go ahead alone, so that the next reads two batches at once.
        is_partial = load == 3
        selection = ["--select", *(f"+jrn_src__{name}{end}" for name in feeds for end in ("", "_pairs"))]
        warehouse.build(day(now), *(selection if is_partial else ["--exclude", "path:models/marts"]))
        for name in () if is_partial else feeds:
            check(warehouse, name, *models[name])

    bosses = {s.values[1] for own, _ in models.values() for *_, s in own.said if s and s.values} - {None} | {0, 1}
    same(warehouse.rows("bo_boss", "boss_id"), [(uid(boss),) for boss in bosses])

    before = warehouse.snapshot()
    results = warehouse.build(day(LOAD_DAYS[-1]), "--full-refresh", "--select", *warehouse.core_tables())
    assert {results[table].adapter_response["rows_affected"] for table in warehouse.core_tables()} == {0}
    assert warehouse.snapshot() == before


def test_a_repeated_value_leaves_its_table_idle_but_still_counts(warehouse):
    def load(now, *rows):
        warehouse.source(
            "events",
            "id integer, since date, city text, tier text, gone boolean",
            [(1, day(time), *row) for time, *row in rows],
        )
        return warehouse.build(day(now), "--exclude", "path:models/marts", "--exclude-resource-type", "test")

    warehouse.sheet(
        sources="source,table,kind,key,valid_from,deleted\nsrc,events,changes,id,since,gone",
        anchors="name,key_type,feed\nclient,integer,events",
        attributes="anchor,name,type,historized\nclient,city,text,yes\nclient,tier,text,no",
    )
    load(20, (1, "Oslo", "a", False))
    results = load(21, (3, "Oslo", "b", False))
    assert results["cl_cit_client_city_his"].message == ("0 rows" if warehouse.engine.name == "bigquery" else "idle")
    warehouse.expect("cl_tie_client_tier", "tier", ("b",))
    load(22, (2, "Riga", "a", False), (4, None, None, True))
    warehouse.expect("cl_cit_client_city_his", "city valid_to", ("Oslo", day(2)), ("Riga", day(3)), ("Oslo", day(4)))
    # Its values are those of the end, but it lives again.
    load(23, (5, None, None, False))
    warehouse.expect("cl_client", "deleted_ts", (None,))
    warehouse.expect("cl_tie_client_tier", "tier")
