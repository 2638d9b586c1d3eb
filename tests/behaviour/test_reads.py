"""`_now`, `_history` and `_as_of` read wide rows, and must say what the core tables say at every moment of a build."""

import random
import uuid
from contextlib import closing

import psycopg2
import pytest

from tests.harness.days import periods
from tests.harness.marks import on, slow
from tests.harness.seeds import each_seed
from tests.harness.warehouse import same

SOURCES = """
    source,table,feed,kind,key,valid_from,valid_to,deleted,filter
    src,things,whole,current,id,,,,
    src,things,again,current,id,,,,
    src,things,even,current,id,,,,id % 2 = 0
    src,events,stream,changes,id,since,,gone,
    src,events,spans,history,"id, id % 2",since,until,,not gone
"""
ANCHORS = """
    name,key_type,feed
    item,integer,whole
    event,integer,stream
    span,"integer, integer",spans
    pair,integer,again
"""
NAMES = ("item", "event", "span", "pair")
ATTRIBUTES = "anchor,name,type,historized,value,renamed_from,feed,priority\npair,size,integer,yes,weight,,even,1\n"
TIES = 'anchor1,anchor2,cardinality,historized,value\nitem,event,many-to-one,yes,weight\nevent,span,many-to-one,no,"size, 1"'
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
    for anchor in NAMES:
        short = anchor[:2]
        tables = {f"{anchor}_bk": f"{short}_{anchor}", label: f"{short}_{label[:3]}_{anchor}_{label}"}
        tables |= {"size": f"{short}_siz_{anchor}_size_his"} | ties.get(anchor, {})
        history, columns = core_history(warehouse, anchor, tables), " ".join([f"{anchor}_id", *tables])
        same(warehouse.rows(f"marts.{anchor}_history", f"{columns} valid_from valid_to"), history)
        for day in (DAYS[2], DAYS[9], TODAY):
            then = [row[:-2] for row in history if row[-2] <= day < (row[-1] or "9")]
            same(warehouse.rows(f"marts.{anchor}_as_of('{day} 00:00:00+00')", columns), then)
        # A key whose first statement is still to come is in `_now` already.
        begun = {row[0] for row in history if row[-2] <= TODAY}
        now = warehouse.rows(f"marts.{anchor}_now", columns)
        # The anchor's own table may be the first to know that a key has ended.
        keys = warehouse.rows(f"{short}_{anchor}", f"{anchor}_id deleted_ts is_inferred")
        gone = {key for key, end, is_inferred in keys if is_inferred or (end or "9") <= TODAY}
        same([row for row in now if row[0] in begun], [row for row in then if row[0] not in gone])
        assert {row[0] for row in history} - begun - gone <= {row[0] for row in now}


@pytest.fixture
def source(warehouse, seed):
    source = Source(warehouse, seed)
    warehouse.sheet(sources=SOURCES, anchors=ANCHORS, attributes=attributes(), ties=TIES)
    warehouse.build(DAYS[1])
    return source


@each_seed
@on("duckdb", "postgres")
def test_views_follow_the_core_through_partial_builds(warehouse, source):
    check_views(warehouse)
    steps = [(), JOURNALS, ("--select", "+*_size_his"), ("--exclude", "life_*"), ("--exclude", "_wide_pair"), ()]
    for day, selection in zip(DAYS[3::2], steps, strict=False):
        source.change()
        warehouse.dbt("run", *selection, at=day)
        check_views(warehouse)
    source.change()
    warehouse.dbt("run", at=day)  # at the same time again, which corrects the last load
    check_views(warehouse)


@each_seed
@on(slow("duckdb"), slow("postgres"))
def test_views_follow_the_core_through_undo_erase_rename_and_reset(warehouse, source):
    def build_in_two_steps(day, label, next_label, **variables):
        source.change()
        warehouse.dbt("run", *JOURNALS, at=day, **variables)
        check_views(warehouse, label)
        warehouse.dbt("run", at=day, **variables)
        check_views(warehouse, next_label)

    build_in_two_steps(DAYS[3], "label", "label")
    for feed in ("whole", "stream"):
        warehouse.command(f"undo {feed} --since {DAYS[3]} --yes")
    check_views(warehouse)
    build_in_two_steps(DAYS[5], "label", "label")
    for anchor in ("item", "pair"):
        warehouse.command(f"erase {anchor} {min(source.things)} --yes")
    check_views(warehouse)
    warehouse.sheet(attributes=attributes("title,text,no,label,label"))
    build_in_two_steps(DAYS[7], "label", "title")
    build_in_two_steps(DAYS[9], "title", "title", reset=["whole", "stream"])


@pytest.mark.parametrize("seed", [2])
@on(slow("duckdb"), slow("postgres"))
def test_views_follow_a_change_of_what_a_feed_historizes(warehouse, source):
    without_tie = TIES.replace("yes,weight", "no,weight")
    alone = {"anchors": ANCHORS, "attributes": attributes()}
    shared = {"anchors": ANCHORS + "twin,integer,whole", "attributes": attributes() + "twin,label,text,yes,,,,"}
    sheets = [{}, {"ties": without_tie}, {"ties": TIES}, shared, alone]
    for day, tabs in zip(DAYS[3::2], sheets, strict=False):
        source.change()
        warehouse.sheet(**tabs)
        warehouse.planned_build(day)
        check_views(warehouse, tie="it_ev_item_event" + "_his" * (tabs.get("ties") != without_tie))
    key = min(source.things)
    warehouse.command(f"erase item {key} --yes")
    assert warehouse.query(f"select count(label) from intermediate._wide_item where item_bk = {key}") == [(0,)]


@on("duckdb", slow("postgres"))
def test_history_does_not_trust_slices_that_a_journal_has_not_kept_up(warehouse):
    tier = "anchor,name,type,historized\nclient,tier,text,yes"
    warehouse.source("clients", "id integer, tier text, name text", [(1, "silver", "Ann")])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,clients,current,id",
        anchors="name,key_type,feed\nclient,integer,clients",
        attributes=f"{tier}\nclient,name,text,no",
    )
    warehouse.build(DAYS[1])
    warehouse.fill("clients", [(1, "gold", "Anne")])
    warehouse.build(DAYS[2])
    warehouse.sheet(attributes=tier)
    warehouse.build(DAYS[3])
    warehouse.sheet(attributes=f"{tier}\nclient,name,text,no")
    warehouse.dbt("run", "--select", "client_history", at=DAYS[4])
    warehouse.expect("marts.client_history", "tier name", ["silver", "Anne"], ["gold", "Anne"])

    warehouse.build(DAYS[4])
    warehouse.query("update intermediate.jrn_src__clients set _changed = 'by hand'")
    warehouse.command("erase client 1 --yes")
    warehouse.expect("marts.client_history", "tier name valid_from valid_to", [None, None, DAYS[1], None])


def test_a_view_of_many_columns_follows_the_core_and_the_macros(warehouse):
    names = [f"c{number}" for number in range(40)]
    warehouse.source("things", ", ".join(f"{name} integer" for name in ["id", *names]), [range(41), range(1, 42)])
    warehouse.sheet(
        sources="source,table,kind,key\nsrc,things,current,id",
        anchors="name,key_type,feed\nitem,integer,things",
        attributes="anchor,name,type,historized\n" + "\n".join(f"item,{n},integer,{int(n[1:]) % 2}" for n in names),
    )
    warehouse.build(DAYS[1])
    warehouse.fill("things", [[0] * 41, range(1, 42)])
    warehouse.dbt("run", *JOURNALS, at=DAYS[2])
    for view in ("now", "history"):
        warehouse.expect(f"marts.item_{view}", " ".join(["item_bk", *names]), range(41), range(1, 42))

    def action(results):
        return results["item_now"].adapter_response["code"]

    settings = (warehouse.folder / "dbt_project.yml").read_text()
    warehouse.write("dbt_project.yml", settings.replace("\nmodels:\n", "\nmodels:\n  +meta: {reviewed: 2026-01-01}\n"))
    assert action(warehouse.dbt("run", "--select", "item_now")) == "LOAD"
    path = "dbt_packages/dbt_anchor/marts/journal_rows.sql"
    warehouse.write(path, (warehouse.folder / path).read_text().replace("_key_1 as", "_key_1 + 100 as"))
    assert action(warehouse.dbt("run", "--select", "item_now")) == "DEFINE"
    warehouse.expect("marts.item_now", "item_bk", [0], [101])


@pytest.mark.parametrize("seed", [1])
@on("postgres")
def test_an_analyst_reads_no_attribute_table_and_reaches_no_journal(warehouse, source):
    analyst = f"analyst_{uuid.uuid4().hex[:8]}"
    warehouse.query(f"""
        create role {analyst}; grant usage on schema marts, intermediate to {analyst};
        grant select on all tables in schema marts to {analyst}""")
    views = [f"marts.{anchor}_{view}" for anchor in ("item", "pair") for view in ("now", "history", "as_of(now())")]

    def attribute_scans():
        with closing(warehouse.engine.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(f"begin; set role {analyst}; " + "; ".join(f"select * from {view}" for view in views))
            cursor.execute("select sum(seq_scan + idx_scan) from pg_stat_xact_user_tables where relname ~ '_size_his'")
            return cursor.fetchone()[0]

    assert attribute_scans() == 0
    [(function,)] = warehouse.query("select min(oid::regproc::text) from pg_proc where proname ~ '^view_.*_unsettled$'")
    for private in ("intermediate.jrn_src__whole", "intermediate._wide_pair", f"{function}()"):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            warehouse.query(f"set role {analyst}; select * from {private}")

    def unsettled_counts():
        names = warehouse.query("select oid::regproc::text from pg_proc where proname ~ '^view_.*_unsettled$'")
        return {warehouse.query(f"select count(distinct _id) from {name}()")[0][0] for (name,) in names}

    before = unsettled_counts()
    warehouse.query(f"update src.things set label = 'wrong' where id = {min(source.things)}")
    warehouse.build(DAYS[2])
    warehouse.command(f"undo whole --since {DAYS[2]} --yes")
    assert unsettled_counts() == before | {1}
    check_views(warehouse)
    warehouse.build(DAYS[3])

    warehouse.command(f"erase item {min(source.things)} --yes")
    assert attribute_scans() == 0
    warehouse.query("update intermediate.it_lab_item_label set label = 'by hand'")
    assert attribute_scans() > 0
    check_views(warehouse)
