"""Same-as: random links and unlinks against the plain model of the rules, and what goes wrong with them."""

import datetime as dt
from random import Random

from tests.harness.marks import BIGQUERY, on, slow
from tests.harness.rules import Feed, Groups, Statement, intervals_of
from tests.harness.seeds import each_seed
from tests.harness.warehouse import same

KEYS, DAYS = 40, range(40)
SHEET = {
    "sources": """
        source,table,kind,key,valid_from,valid_to
        src,crm,current,id,,
        src,billing,history,id,since,until
        src,friends,current,"id, other",,
        src,links,current,id,,
        src,tag_links,current,id,,
        src,sales,current,id,,
        """,
    "anchors": 'name,key_type,feed\nperson,integer,"crm, billing"\nsale,integer,sales\ntag,integer,',
    "attributes": """
        anchor,name,type,historized,feed,value,priority
        person,word,text,yes,crm,,1
        person,word,text,yes,billing,,2
        person,last,text,no,crm,word,1
        person,last,text,no,billing,word,2
        sale,sold,date,no,,,
        """,
    "ties": """
        anchor1,anchor2,role2,cardinality,historized,feed,value
        person,person,,same-as,,links,target
        tag,tag,,same-as,,tag_links,target
        person,person,boss,many-to-one,yes,crm,boss
        person,person,friend,many-to-many,yes,friends,
        sale,person,,many-to-one,no,,person
        sale,tag,,many-to-one,no,,tag
        """,
    "marts": "name,anchor,history,as_of\nfct_sale,sale,,[sold]\ndim_person,person,period,\ndim_tag,tag,,",
    "mappings": """
        mart,column,value,aggregate
        fct_sale,word,[person.word],
        fct_sale,boss,[person.boss.bk],
        dim_person,boss_word,[boss.word],
        dim_person,sales,[sale.id],count
        dim_person,friends,[friend.id],count
        dim_tag,words,[sale.person.word],max
        """,
}
COLUMNS = {
    "crm": "id integer, word text, boss integer",
    "billing": "id integer, since date, until date, word text",
    "friends": "id integer, other integer",
    "links": "id integer, target integer",
    "tag_links": "id integer, target integer",
    "sales": "id integer, person integer, tag integer, sold date",
}
MARTS = ("fct_sale", "dim_person", "dim_tag")


def day(number):
    return None if number is None else str(dt.date(2026, 1, 1) + dt.timedelta(days=number))


def random_row(random, name):
    """A row's slot, and its key, time and statement. Links follow one order of the keys, so none is a cycle."""
    key, other, time = random.randrange(KEYS), random.randrange(KEYS), random.randrange(30)
    word = random.choice(["a", "b", "c", None])
    if name == "billing":
        return (key, time), (key, time, Statement((word,), random.choice([None, time + 3])))
    if name == "friends":
        return (key, other), ((key, other), None, Statement(()))
    if name.endswith("links"):
        key, other = sorted([key, other + 3], key=lambda each: -(each * 17 % 43))
    values = {"crm": (word, random.choice([other, None])), "sales": (other, random.randrange(KEYS), day(time))}
    return key, (key, None, Statement(values.get(name, (random.choice([other, other, other, None]),))))


def source_row(name, key, time, statement):
    if name == "billing":
        return (key, day(time), day(statement.until), *statement.values)
    return key if name == "friends" else (key, *statement.values)


def person_days(feeds):
    """For each day, the values of each table of person by its key."""
    groups, own = Groups([feeds["links"]]), [feeds["crm"], feeds["billing"]]
    lives, words = ([feed.intervals(value) for feed in own] for value in (lambda _: True, lambda values: values[0]))
    bosses = feeds["crm"].intervals(lambda values: groups.survivor(values[1]))
    last = groups.values([feed.last_values(0) for feed in own])
    for time in DAYS:
        life, word, boss = (groups.values_at(time, rows) for rows in (lives, words, [bosses]))
        pairs = Groups([]).values_at(time, [feeds["friends"].intervals(lambda _: True)])
        friends = {tuple(map(groups.survivor, pair)): True for pair in pairs}
        wide = {key: (word.get(key), last.get(key), boss.get(key)) for key in life}
        yield {"life": life, "word": word, "boss": boss, "friends": friends, "wide": wide, "last": last}


def check(warehouse, feeds):
    days, people, tags = list(person_days(feeds)), Groups([feeds["links"]]), Groups([feeds["tag_links"]])

    def expect(table, columns, name, cells):
        rows = [(*cells(*row[:2]), day(row[2]), day(row[3])) for row in intervals_of([each[name] for each in days])]
        warehouse.expect(table, f"{columns} valid_from valid_to", *rows)

    warehouse.expect("marts.person_aliases", "person_bk @person_id", *people.aliases())
    expect("life_person", "@person_id", "life", lambda key, _: [key])
    expect("pe_wor_person_word_his", "@person_id word", "word", lambda *cells: cells)
    expect("pe_pe_person_person_boss_his", "@person_id @boss_id", "boss", lambda *cells: cells)
    expect("marts.person_to_friend", "person_bk friend_bk", "friends", lambda pair, _: pair)
    expect("marts.person_history", "@person_id person_bk word last @boss_id", "wide", lambda k, row: (k, k, *row))
    warehouse.expect("pe_las_person_last", "@person_id last", *days[0]["last"].items())
    living = "select person_bk from intermediate.pe_person where not is_inferred and deleted_ts is null"
    same(warehouse.query(living), [(key,) for key in days[-1]["life"]])

    buyers, labels = (dict(feeds["sales"].last_values(position)) for position in (0, 1))
    sales = {key: (key, people.survivor(buyers[key]), tags.survivor(labels[key])) for key in buyers}
    warehouse.expect("sa_pe_sale_person", "@sale_id @person_id", *(row[:2] for row in sales.values()))
    warehouse.expect("marts.sale_now", "sale_bk @person_id @tag_id", *map(sales.get, feeds["sales"].living()))
    named = {tags.survivor(said.values[1]) for *_, said in feeds["sales"].said if said.values}
    for table in ("life_tag", "marts.tag_now", "marts.dim_tag"):
        warehouse.expect(table, "@tag_id", *((key,) for key in named))


@on("duckdb", slow("postgres"))
@each_seed
def test_links_follow_the_rules_and_equal_a_rebuild(warehouse, seed):
    random, tables = Random(seed), {name: {} for name in COLUMNS}
    feeds = {name: Feed("history" if name == "billing" else "current", name == "billing") for name in COLUMNS}

    def load(now, names):
        for name in names:
            rows = {slot: row for slot, row in tables[name].items() if random.random() < 0.9}
            count = 4 if rows else KEYS * 2 // (3 if name.endswith("links") else 2)
            tables[name] = rows | dict(random_row(random, name) for _ in range(count))
            feeds[name].load(list(tables[name].values()), now)
            warehouse.source(name, COLUMNS[name], [source_row(name, *row) for row in tables[name].values()])
        results = warehouse.build(day(now), "--exclude-resource-type", "test")
        check(warehouse, feeds)
        return {name: result.adapter_response.get("code") for name, result in results.items()}

    def check_marts(now):
        results = warehouse.build(day(now), "--full-refresh", "--select", *MARTS)
        assert [results[name].adapter_response["rows_affected"] for name in MARTS] == [0, 0, 0]

    warehouse.sheet(**SHEET)
    load(10, COLUMNS)
    for now, names in [(14, ["links"]), (17, ["crm", "billing", "friends", "sales"]), (20, COLUMNS)]:
        actions = load(now, names)
        assert {actions[name] for name in ("pe_wor_person_word_his", "_wide_person", "_wide_sale")} == {"LOAD"}
        assert actions["dim_person"] == "LOAD"
        check_marts(now)

    known = list(person_days({name: feed.known_at(14) for name, feed in feeds.items()}))[12]["wide"]
    function = f"marts.person_as_known('{day(12)} 00:00:00+00', '{day(14)} 00:00:00+00')"
    warehouse.expect(function, "person_bk word last @boss_id", *((key, *row) for key, row in known.items()))

    warehouse.command(f"undo links --since {day(14)} --yes")
    feeds["links"].undo(14, 99)
    warehouse.build(day(21), "--select", "same_as_person+", "--exclude-resource-type", "test")
    check(warehouse, feeds)


@on("duckdb")
def test_links_join_a_translated_past_and_outlast_a_cycle_a_lost_state_and_an_erasure(warehouse):
    def sheet(*sources, ties=""):
        feeds = ["old", "new"][: len(sources)]
        attributes = ("credit,integer,yes,hr,", "email,text,no,,1 day")
        rows = [f"client,{attribute},{feed}" for feed in feeds for attribute in attributes]
        warehouse.sheet(
            sources="\n".join(["source,table,kind,key,replaced_by", *sources]),
            anchors=f'name,key_type,feed\nclient,text,"{", ".join(feeds)}"',
            attributes="\n".join(["anchor,name,type,historized,access,keep_for,feed", *rows]),
            ties=f"anchor1,anchor2,cardinality,feed,value\n{ties}",
        )

    def expect(email, *credits):
        spans = [("c0", credit, day(start), day(end)) for credit, start, end in credits]
        warehouse.expect("marts_hr.client_history", "client_bk credit valid_from valid_to", *spans)
        warehouse.expect("marts.client_history", "client_bk email valid_from", ("c0", email, day(1)))

    columns, chain = "id text, credit integer, email text", [(f"c{n + 1}", f"c{n}") for n in range(70)]
    warehouse.source("old", columns, [("B", 500, "old@example.com")])
    sheet("src,old,current,id,")
    warehouse.build(day(1))

    warehouse.source("new", columns, [("a", 1, "a@example.com"), ("Z", 900, None)])
    links = [*chain, ("B", "c70"), ("a", "c3"), ("Z", "c3"), ("c0", "c0")]
    warehouse.source("links", "id text, target text", links)
    sources = ("src,old,current,id,new", "src,new,current,id,", "src,links,current,id,")
    sheet(*sources, ties="client,client,same-as,links,target")
    warehouse.planned_build(day(5))
    expect("a@example.com", (500, 1, 5), (900, 5, None))

    warehouse.fill("links", [*links[:-1], ("c0", "c2")])
    warehouse.build(day(6), "--select", "+same_as_client", fails=r"cycle.* at c0, c1, c2\. ")

    warehouse.fill("links", links)
    warehouse.fill("new", [("Z", 900, None)])
    warehouse.engine.lose_state()
    warehouse.build(day(7))
    # The key that gave the email has ended, but its group lives.
    warehouse.command("expire --yes")
    expect("a@example.com", (500, 1, 5), (900, 5, None))

    assert "c0" in warehouse.command("erase client c9 --yes")
    expect(None, (None, 1, None))
    for journal in ("jrn_src__old", "jrn_src__new"):
        assert set(warehouse.rows(journal, "client__credit client__email")) == {(None, None)}


@on(slow("postgres"), BIGQUERY)
def test_keys_of_several_parts_are_linked_and_unlinked(warehouse):
    warehouse.source("shops", "land text, id integer, size integer", [("a", 1, 10), ("Z", 1, 20), ("b", 2, None)])
    warehouse.source("links", "land text, id integer, target integer", [("a", 1, 2), ("Z", 1, 2)])
    warehouse.sheet(
        sources='source,table,kind,key\nsrc,shops,current,"land, id"\nsrc,links,current,"land, id"',
        anchors='name,key_type,feed\nshop,"text, integer",shops',
        attributes="anchor,name,type,historized\nshop,size,integer,yes",
        ties="anchor1,anchor2,cardinality,feed,value\nshop,shop,same-as,links,\"'b', target\"",
    )
    warehouse.build(day(1), "--exclude-resource-type", "test")
    warehouse.expect("marts.shop_now", "shop_bk size", ("b|2", 20))  # in bytes, Z is before a
    warehouse.fill("links", [("a", 1, 2)])
    warehouse.build(day(2), "--select", "jrn_src__links+", "--exclude-resource-type", "test")
    warehouse.expect("marts.shop_now", "shop_bk size", ("b|2", 10), ("Z|1", 20))
    warehouse.expect("sh_siz_shop_size_his", "@shop_id size valid_from", ("b|2", 10, day(1)), ("Z|1", 20, day(1)))


def test_a_link_that_was_overruled_joins_its_whole_group_when_it_comes_to_hold(duck):
    duck.source("staff", "id text", [(key,) for key in "ABCD"])
    duck.source("reviewed", "id text, target text", [("A", "B"), ("X", "Y")])
    duck.source("guessed", "id text, target text", [("A", "C"), ("C", "D")])
    duck.sheet(
        sources="source,table,kind,key\nsrc,staff,current,id\nsrc,reviewed,current,id\nsrc,guessed,current,id",
        anchors="name,key_type,feed\nperson,text,staff",
        ties="""
            anchor1,anchor2,cardinality,feed,value,priority
            person,person,same-as,reviewed,target,1
            person,person,same-as,guessed,target,2
            """,
    )
    duck.build(day(1))
    duck.expect("marts.person_now", "person_bk", ("B",), ("D",))
    duck.fill("reviewed", [("X", "Y")])
    duck.build(day(2))
    duck.expect("marts.person_now", "person_bk", ("B",), ("D",))
    duck.expect("marts.person_aliases", "person_bk", ("A",), ("C",), ("X",))
