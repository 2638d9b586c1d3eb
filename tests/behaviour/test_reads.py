"""`_now`, `_history` and `_as_of` read a journal or a wide table, and after a build must say what the core tables say."""

import random
import uuid

import psycopg2
import pytest

from tests.harness.days import periods
from tests.harness.marks import BIGQUERY, on, slow, with_trino_too
from tests.harness.seeds import each_seed
from tests.harness.warehouse import same

SOURCES = """
    source,table,feed,kind,key,valid_from,valid_to,deleted,filter
    src,things,whole,current,id,,,,
    src,things,again,current,id,,,,
    src,things,even,current,id,,,,id % 2 = 0
    src,events,stream,changes,id,since,,gone,
    src,events,later,changes,id,since,,gone,
    src,events,spans,history,"id, id % 2",since,until,,not gone
"""
ANCHORS = """
    name,key_type,feed
    item,integer,whole
    event,integer,stream
    span,"integer, integer",spans
    pair,integer,again
    mixed,integer,"later, even"
    named,integer,
"""
NAMES = ("item", "event", "span", "pair", "mixed")
ATTRIBUTES = "anchor,name,type,historized,value,renamed_from,feed,priority\npair,size,integer,yes,weight,,even,1\n"
TIES = """
    anchor1,anchor2,cardinality,historized,value
    item,event,many-to-one,yes,weight
    event,span,many-to-one,no,"size, 1"
    mixed,named,many-to-one,no,weight
"""
DAYS = [f"2026-03-{day:02}" for day in range(1, 29)] + ["2999-01-01", "2999-02-01"]
TODAY = DAYS[-3]
JOURNALS = ("--select", "+config.meta.table_type:journal")


def attributes(label="label,text,no,label,"):
    rows = [f"{name},{label},,\n{name},size,integer,yes,size,,,{'2' * (name == 'pair')}\n" for name in NAMES]
    return ATTRIBUTES + "".join(rows)


class Source:
    """Keys that come, go and change, and events that are late, corrected or still to come."""

    def __init__(self, warehouse, seed):
        self.warehouse, self.random, self.things, self.events = warehouse, random.Random(seed), {}, {}
        values = "id integer, label text, size integer, weight integer"
        warehouse.source("things", values)
        warehouse.source("events", f"{values}, since date, until date, gone boolean")
        self.change()

    def values(self, key):
        return key, *(self.random.choice(choices) for choices in (["a", "b", None], [1, 1, 2, None], [1, 2, None]))

    def change(self):
        draw = self.random
        self.things |= {key: self.values(key) for key in draw.sample(range(1, 16), 7)}
        self.things.pop(draw.choice(list(self.things)))
        for key in draw.choices(range(1, 16), k=9):
            start = draw.choice([*range(0, 20, 2), len(DAYS) - 2])
            end = draw.choice([None, None, DAYS[min(start + draw.randint(1, 3), len(DAYS) - 1)]])
            self.events[key, start] = (*self.values(key), DAYS[start], end, draw.random() < 0.15)
        self.warehouse.fill("things", self.things.values())
        self.warehouse.fill("events", self.events.values())


def core_history(warehouse, anchor, tables):
    """(id, business key, *values, valid_from, valid_to), worked out day by day from the `tables` of each column."""

    def timelines(table, column, is_timed):
        rows = warehouse.rows(table, f"{anchor}_id {column}" + " valid_from valid_to" * is_timed)
        return [row if is_timed else (*row, "0", None) for row in rows]

    life = timelines(f"life_{anchor}", f"{anchor}_id", True)
    columns = [timelines(table, column, table.endswith("_his")) for column, table in tables.items()]

    def value(rows, key, day):
        holding = (row[1] for row in rows if row[0] == key and row[2] <= DAYS[day] < (row[3] or "9"))
        return next(holding, None)

    def state(key, day):
        return value(life, key, day) and tuple(value(rows, key, day) for rows in columns)

    slices = periods(state, {row[0] for row in life}, range(len(DAYS)))
    return [(*values, DAYS[start], end and DAYS[end]) for *values, start, end in slices]


def check_views(warehouse, label="label", tie="it_ev_item_event_his"):
    ties = {"item": {"event_id": tie}, "event": {"span_id": "ev_sp_event_span"}}
    ties["mixed"] = {"named_id": "mi_na_mixed_named"}
    for anchor in (*NAMES, "named"):
        short = anchor[:2]
        tables = {f"{anchor}_bk": f"{short}_{anchor}"}
        if anchor in NAMES:
            tables |= {label: f"{short}_{label[:3]}_{anchor}_{label}", "size": f"{short}_siz_{anchor}_size_his"}
        tables |= ties.get(anchor, {})
        history, columns = core_history(warehouse, anchor, tables), " ".join([f"{anchor}_id", *tables])
        same(warehouse.rows(f"marts.{anchor}_history", f"{columns} valid_from valid_to"), history)
        for day in (DAYS[2], DAYS[9], TODAY):
            then = [row[:-2] for row in history if row[-2] <= day < (row[-1] or "9")]
            same(warehouse.rows(f"marts.{anchor}_as_of('{day} 00:00:00+00')", columns), then)
        same(warehouse.rows(f"marts.{anchor}_as_known('{day} 00:00:00+00', now())", columns), then)
        # A key whose first statement is still to come is in `_now` already, with its static values.
        begun = {row[0] for row in history if row[-2] <= TODAY}
        is_static = [True, *(not table.endswith("_his") for table in tables.values())]
        coming = {
            tuple(value if stays else None for value, stays in zip(row, is_static, strict=False))
            for row in history
            if row[0] not in begun
        }
        same(warehouse.rows(f"marts.{anchor}_now", columns), [*then, *coming])


def read_all(warehouse, anchors=NAMES):
    views = ("now", "history", "as_of(now())")
    return warehouse.snapshot([f"marts.{anchor}_{view}" for anchor in anchors for view in views])


@pytest.fixture
def source(warehouse, seed):
    source = Source(warehouse, seed)
    warehouse.sheet(sources=SOURCES, anchors=ANCHORS, attributes=attributes(), ties=TIES)
    warehouse.build(DAYS[1])
    return source


@each_seed
@on("duckdb", "postgres")
def test_views_agree_with_the_core_after_partial_builds(warehouse, source):
    check_views(warehouse)
    steps = [JOURNALS, ("--exclude", "life_*"), ("--exclude", "_wide_*")]
    for day, selection in zip(DAYS[3::2], steps, strict=False):
        source.change()
        warehouse.dbt("run", *selection, at=day)
    # A view of a journal doesn't wait for the core tables.
    source.change()
    warehouse.dbt("run", *JOURNALS, at=day)  # at the same time again, which corrects the last load
    early = read_all(warehouse, ["item", "event", "span"])
    warehouse.dbt("run", at=day)
    assert read_all(warehouse, ["item", "event", "span"]) == early
    check_views(warehouse)
    for day in DAYS[11:14:2]:
        source.change()
        warehouse.dbt("run", at=day)
        check_views(warehouse)


@each_seed
@on(slow("duckdb"), slow("postgres"))
def test_views_stay_readable_through_undo_erase_rename_and_reset(warehouse, source):
    def build_in_two_steps(day, label, **variables):
        source.change()
        warehouse.dbt("run", *JOURNALS, at=day, **variables)
        assert all(read_all(warehouse).values())
        warehouse.dbt("run", at=day, **variables)
        check_views(warehouse, label)

    before = read_all(warehouse, ["item", "event"])
    build_in_two_steps(DAYS[3], "label")
    for feed in ("whole", "stream", "later"):
        warehouse.command(f"undo {feed} --since {DAYS[3]} --yes")
    assert read_all(warehouse, ["item", "event"]) == before
    build_in_two_steps(DAYS[5], "label")
    for anchor in ("item", "pair"):
        warehouse.command(f"erase {anchor} {min(source.things)} --yes")
    check_views(warehouse)
    warehouse.sheet(attributes=attributes("title,text,no,label,label"))
    build_in_two_steps(DAYS[7], "title")
    build_in_two_steps(DAYS[9], "title", reset=["whole", "stream", "later"])


@pytest.mark.parametrize("seed", [2])
@on(slow("duckdb"), slow("postgres"))
def test_views_follow_a_change_of_what_a_feed_historizes(warehouse, source):
    without_tie = TIES.replace("yes,weight", "no,weight")
    alone = {"anchors": ANCHORS, "attributes": attributes()}
    shared = {"anchors": ANCHORS + "    twin,integer,whole", "attributes": attributes() + "twin,label,text,yes,,,,"}
    sheets = [{"ties": without_tie}, {"ties": TIES} | shared, alone]
    for day, tabs in zip(DAYS[3::2], sheets, strict=False):
        source.change()
        warehouse.sheet(**tabs)
        warehouse.planned_build(day)
        check_views(warehouse, tie="it_ev_item_event" + "_his" * (tabs.get("ties") != without_tie))
    key = min(source.things)
    warehouse.command(f"erase item {key} --yes")
    assert warehouse.query(f"select count(label) from intermediate._wide_item where item_bk = {key}") == [(0,)]


@pytest.mark.parametrize("seed", [1])
@on("postgres")
def test_nothing_in_a_view_keeps_postgresql_from_a_parallel_scan(warehouse, source):
    # The setting gives a worker any plan that one may run. PostgreSQL 16 renamed it.
    forced = """
        select set_config(name, 'on', true) from pg_settings
        where name in ('force_parallel_mode', 'debug_parallel_query')"""
    for anchor in NAMES:
        for view in ("now", "history", "as_of(now())"):
            plan = warehouse.query(f"{forced}; explain select * from marts.{anchor}_{view}")
            assert plan[0][0].startswith("Gather"), f"{anchor}_{view}"


@with_trino_too
def test_a_key_that_is_still_to_come_has_its_static_values_of_every_type(warehouse):
    texts = {
        "text": "Ann",
        "bigint": "9000000000",
        "numeric(6,2)": "12.50",
        "float": "0.25",
        "boolean": "true",
        "date": "2026-05-06",
        "timestamp": "2026-05-06 07:08:09.123456",
        "timestamptz": "2026-05-06 07:08:09.123456+00:00",
        "uuid": str(uuid.UUID(int=7)),
        "json": '{"a": [1, 2]}',
    }
    names = [f"value_{number}" for number in range(len(texts))]
    values, blank = list(texts.values()), [None] * len(texts)
    rows = [(1, DAYS[0], 1, *values), (2, DAYS[-2], 1, *blank), (2, DAYS[-1], 2, *values)]
    warehouse.source("plans", "id integer, since date, size integer, " + ", ".join(f"{n} text" for n in names), rows)
    # The first anchor's views read the journal, and the second's a wide table.
    anchors = ("plan", "draft")
    statics = [f'{anchor},{name},"{type_}",no' for anchor in anchors for name, type_ in zip(names, texts, strict=True)]
    warehouse.sheet(
        sources="source,table,feed,kind,key,valid_from"
        + "".join(f"\nsrc,plans,{feed},history,id,since" for feed in ("plans", "drafts", "again")),
        anchors='name,key_type,feed\nplan,integer,plans\ndraft,integer,"drafts, again"',
        attributes="\n".join(
            ["anchor,name,type,historized", "plan,size,integer,yes", "draft,size,integer,yes", *statics]
        ),
    )
    warehouse.dbt("run", at=DAYS[1])
    for anchor in anchors:
        warehouse.expect(f"marts.{anchor}_now", f"{anchor}_bk size", (1, 1), (2, None))
        begun, coming = warehouse.rows(f"marts.{anchor}_now", " ".join(names))
        assert coming == begun
        assert None not in coming


@pytest.fixture
def clients(warehouse):
    warehouse.source("clients", "id integer, tier text, name text", [(1, "5", "Ann")])
    warehouse.sheet(
        sources="source,table,feed,kind,key\nsrc,clients,,current,id\nsrc,clients,again,current,id",
        anchors='name,key_type,feed\nclient,integer,clients\nbuyer,integer,"again, clients"',
        attributes=CLIENT_ATTRIBUTES.format(tier="tier,integer,yes,,", name="client,name,text,no,,"),
    )
    warehouse.build(DAYS[1])
    return warehouse


CLIENT_ATTRIBUTES = "anchor,name,type,historized,value,renamed_from\nclient,{tier}\nbuyer,{tier}\n{name}"


@on("duckdb", "postgres")
def test_a_build_that_stops_after_a_column_changes_leaves_the_views_readable(clients):
    clients.fill("clients", [(1, "gold", "Ann")])
    clients.sheet(attributes=CLIENT_ATTRIBUTES.format(tier="level,text,yes,tier,tier", name="client,name,text,no,,"))
    clients.dbt("run", *JOURNALS, at=DAYS[2])
    for view in ("now", "as_of(now())", "as_known(now(), now())"):
        clients.expect(f"marts.client_{view}", "tier name", ["gold", "Ann"])
    clients.expect("marts.buyer_now", "tier", [5])

    clients.dbt("run", "--select", "+_wide_buyer", "+client_history", at=DAYS[2])
    clients.expect("marts.client_as_of(now())", "level", ["gold"])
    for view in ("now", "as_of(now())", "as_known(now(), now())"):
        clients.expect(f"marts.buyer_{view}", "buyer_bk", [1])
    clients.build(DAYS[2])
    clients.expect("marts.buyer_history", "level", ["5"], ["gold"])


@on("duckdb", slow("postgres"))
def test_history_does_not_trust_slices_that_a_journal_has_not_kept_up(clients):
    clients.fill("clients", [(1, "6", "Anne")])
    clients.build(DAYS[2])
    clients.sheet(attributes=CLIENT_ATTRIBUTES.format(tier="tier,integer,yes,,", name=""))
    clients.build(DAYS[3])
    clients.sheet(attributes=CLIENT_ATTRIBUTES.format(tier="tier,integer,yes,,", name="client,name,text,no,,"))
    clients.dbt("run", "--select", "client_history", at=DAYS[4])
    clients.expect("marts.client_history", "tier name", [5, "Anne"], [6, "Anne"])

    clients.build(DAYS[4])
    clients.query("update intermediate.jrn_src__clients set _changed = 'by hand'")
    clients.command("erase client 1 --yes")
    clients.expect("marts.client_history", "tier name valid_from valid_to", [None, None, DAYS[1], None])


@on("postgres", slow("duckdb"), BIGQUERY)
def test_an_analyst_needs_only_marts_and_finds_the_pairs_there(warehouse):
    warehouse.source("members", "person integer, club text", [(1, "chess"), (1, "golf")])
    warehouse.sheet(
        sources='source,table,kind,key\nsrc,members,current,"person, club"',
        anchors="name,key_type,feed\nperson,integer,\nclub,text,",
        ties="anchor1,anchor2,cardinality,historized,feed\nperson,club,many-to-many,yes,members",
    )
    warehouse.build(DAYS[1])
    warehouse.fill("members", [(1, "chess"), (2, "golf")])
    warehouse.build(DAYS[2])
    pairs = [(1, 1, "chess", DAYS[1], None), (1, 1, "golf", DAYS[1], DAYS[2]), (2, 2, "golf", DAYS[2], None)]
    warehouse.expect("marts.person_to_club", "@person_id person_bk club_bk valid_from valid_to", *pairs)
    warehouse.expect("marts.person_history", "person_bk valid_from", (1, DAYS[1]), (2, DAYS[2]))
    if warehouse.engine.name != "postgres":
        return

    analyst = f"analyst_{uuid.uuid4().hex[:8]}"
    warehouse.query(f"""
        create role {analyst}; grant usage on schema marts to {analyst};
        grant select on all tables in schema marts to {analyst}""")
    for view in ("person_now", "person_history", "person_as_of(now())", "person_to_club"):
        assert warehouse.query(f"set role {analyst}; select * from marts.{view}")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        warehouse.query(f"set role {analyst}; select * from marts.person_as_known(now(), now())")


@on("duckdb", slow("postgres"))
def test_a_wide_table_changes_its_columns_though_a_journal_of_its_views_was_pruned(clients):
    attributes = CLIENT_ATTRIBUTES.format(tier="tier,integer,yes,,", name="buyer,name,text,no,,")
    clients.sheet(
        sources="source,table,feed,kind,key\nsrc,clients,,current,id\nsrc,clients,third,current,id",
        anchors='name,key_type,feed\nclient,integer,clients\nbuyer,integer,"third, clients"',
        attributes=attributes,
    )
    clients.command("prune again --yes")
    clients.build(DAYS[2])
    clients.expect("marts.buyer_as_known(now(), now())", "tier name", [5, "Ann"])


@on("duckdb", "postgres", BIGQUERY)
def test_as_known_has_the_keys_that_ties_named_before_they_were_corrected(warehouse):
    warehouse.source("visits", "id integer, club text, since date", [(1, "chess", DAYS[0]), (2, "golf", DAYS[0])])
    warehouse.sheet(
        sources="source,table,kind,key,valid_from\nsrc,visits,changes,id,since",
        anchors="name,key_type,feed\nvisit,integer,visits\nclub,text,",
        ties="anchor1,anchor2,cardinality,historized,value\nvisit,club,many-to-one,yes,club",
    )
    warehouse.build(DAYS[1])
    warehouse.fill("visits", [(1, "polo", DAYS[0]), (2, "judo", DAYS[2])])
    warehouse.build(DAYS[3])
    warehouse.fill("visits", [(1, "darts", DAYS[0])])
    warehouse.build(DAYS[5])

    for at, known_at, clubs in [
        (4, 0, []),
        (4, 2, ["chess", "golf"]),
        (1, 4, ["polo", "golf"]),
        (4, 4, ["polo", "golf", "judo"]),
        (4, 6, ["darts", "golf", "judo"]),
    ]:
        times = ", ".join(f"cast('{DAYS[day]} 00:00:00+00' as timestamptz)" for day in (at, known_at))
        warehouse.expect(f"marts.club_as_known({times})", "club_bk", *([club] for club in clubs))
