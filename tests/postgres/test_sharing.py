"""Living beside other people: their views and grants, their databases, and few privileges."""

import json
import re

from tests.harness.engines import Postgres
from tests.harness.warehouse import ROOT
from tests.postgres.shop import SHEET, new_role

OURS = [
    "staging.stg_src__items",
    "intermediate.it_pri_item_price_his",
    "marts.item_now",
    "marts.item_history",
    "marts.dim_item",
    "marts.item_copy",
]


def documented_sql(heading):
    text = (ROOT / "docs" / "postgresql.md").read_text(encoding="utf-8")
    return re.search(rf"## {heading}\n.*?```sql\n(.*?)```", text, re.DOTALL)[1]


def test_views_and_grants_survive_every_build(shop):
    shop.build("2026-03-01")
    analyst, outsider = new_role(), new_role()
    shop.query(f"""
        create role {analyst}; create role {outsider}; grant usage on schema marts, intermediate, staging to {analyst};
        grant select on {", ".join(OURS)} to {analyst};
        create view src.prices with (security_barrier) as select price from marts.item_now;
        create view src.on_prices as select * from src.prices, (select count(*) from marts.item_history) as n;
        create materialized view src.cached as select price from marts.dim_item; create index on src.cached (price);
        create view src.then as select price from marts.item_as_of(now());
        alter view marts.item_now set (security_barrier); alter view marts.item_history set (security_invoker);
        alter view staging.stg_src__items set (security_barrier);
        create materialized view src.on_cached as select price from src.cached;
        create materialized view src.unfilled as select price from marts.dim_item with no data;
        create view src.staged as select item__price from staging.stg_src__items;
        create view src.copied as select price from marts.item_copy;
        create view src.names as select name from marts.item_now;
        alter view src.prices owner to {analyst}; grant select (price) on src.on_prices to {analyst};
        comment on view src.prices is 'Mine.'; create index mine on marts.dim_item (price);
        alter default privileges grant select on tables to {outsider};
    """)
    facts = f"""
        select relname, relowner::regrole::text, reloptions::text, obj_description(oid), relhasindex, relispopulated,
            has_any_column_privilege('{analyst}', oid, 'select'), has_table_privilege('{outsider}', oid, 'select')
        from pg_class
        where relkind <> 'i' and relname <> 'names' and (relnamespace = 'src'::regnamespace or oid::regclass::text = any (array{OURS}))
        order by 1"""
    before = shop.query(facts)

    shop.build("2026-03-02", "--full-refresh")
    shop.sheet(
        attributes="anchor,name,type,historized,value\nitem,first,text,no,name\nitem,price,bigint,yes,",
        mappings="mart,column,value\ndim_item,price,[price]",
    )
    shop.build("2026-03-03")
    assert shop.query(facts) == before
    for view in ("on_prices", "then", "copied", "cached", "on_cached"):
        assert shop.query(f"select price, pg_typeof(price)::text from src.{view}") == [(5, "bigint")]
    assert shop.query("select to_regclass('src.names'), to_regclass('marts.mine')::text") == [(None, "marts.mine")]


def test_views_survive_the_columns_that_change_in_an_anchor_of_two_feeds(shop):
    sources = "source,table,feed,kind,key\nsrc,items,,current,id\nsrc,items,names,current,id"
    attributes = "anchor,name,type,historized,feed,value\nitem,name,text,yes,names,\nitem,price,{},yes,,"
    shop.sheet(sources=sources, attributes=attributes.format("integer") + "\nitem,label,text,no,,name")
    shop.build("2026-03-01")
    shop.query("create view src.mine as select item_bk, name, price from marts.item_now")
    shop.sheet(anchors=SHEET["anchors"].replace("integer", "text"), attributes=attributes.format("text"))
    for selection in (["--select", "+_wide_item"], []):
        shop.build("2026-03-02", *selection)
        assert shop.query("select * from src.mine") == [("1", "pen", "5")]


def test_views_stay_readable_when_only_their_journal_is_renamed_and_retyped(shop):
    shop.build("2026-03-01")
    shop.query("create view src.mine as select item_bk, name, price from marts.item_now")
    shop.fill("items", [(1, 6, "ink")])
    shop.sheet(
        attributes="anchor,name,type,historized,value,renamed_from\nitem,price,text,yes,,\nitem,label,text,no,name,name",
        mappings="mart,column,value\ndim_item,price,[price]",
    )
    shop.build("2026-03-02", "--select", "+jrn_src__items")
    assert shop.query("select name, price::text from src.mine") == [("ink", "6")]
    assert shop.query("select name, price::text from marts.item_as_of('2026-03-01 12:00+00')") == [("ink", "5")]


def test_a_source_that_is_swapped_for_another_table_is_followed(shop):
    shop.build("2026-03-01")
    shop.query("alter table src.items rename to old_items")
    shop.fill("items", [(1, 6, "pen")])
    shop.build("2026-03-02")
    shop.expect("marts.item_now", "price", (6,))


def test_a_collation_that_ignores_case_hides_no_change(shop):
    shop.query("""
        create collation src.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        alter table src.items alter name type text collate src.caseless""")
    shop.build("2026-03-01")
    shop.fill("items", [(1, 5, "PEN")])
    shop.build("2026-03-02")
    shop.expect("marts.item_now", "name", ("PEN",))


def test_the_documented_privileges_are_enough(shop):
    loader, analyst = new_role(), new_role()
    names = {"loader": loader, "analyst": analyst, "warehouse": shop.engine.database, "shop": "src"}

    def run_documented(heading):
        shop.query(re.sub(r"\w+", lambda word: names.get(word[0], word[0]), documented_sql(heading)))

    shop.query(f"revoke all on database {shop.engine.database} from public")
    run_documented("Privileges for loading")
    shop.use_profile(shop.engine.profile | {"user": loader})
    shop.build("2026-03-01")
    shop.fill("items", [(1, 6, "pen")])
    run_documented("Privileges for reading")
    shop.sheet(attributes=SHEET["attributes"].replace("integer", "bigint"), readers=f"role\n{analyst}")
    shop.build("2026-03-02")

    assert shop.query(f"select has_schema_privilege('{analyst}', 'intermediate', 'usage')") == [(False,)]
    query = "select price from marts.item_now union all select price from marts.item_as_of('2026-03-01 12:00+00')"
    assert shop.query(query, user=analyst) == [(6,), (5,)]


def test_a_source_in_another_database_gets_the_increment_bound(pg, server):
    remote = Postgres(server)
    remote.put(
        "src.events", {"id": "integer", "seen": "timestamptz"}, [(1, "2026-01-01 00:00+00"), (2, "2026-02-01 00:00+00")]
    )
    remote.run("create schema shop; create view shop.events as select id, seen from src.events")
    names = {
        "shop-db.internal": server["PGHOST"],
        "5432": server["PGPORT"],
        "shop_db": remote.database,
        "reader": "postgres",
        "loader": "postgres",
    }
    pg.query(
        re.sub(r"[\w.-]+", lambda word: names.get(word[0], word[0]), documented_sql("A source in another database"))
    )
    pg.sheet(
        sources="source,table,kind,key,increment,lookback\nshop,events,changes,id,seen,24",
        anchors="name,key_type,feed\nevent,integer,events",
    )
    pg.build("2026-03-01")
    # Sending the first row now fails, so the load passes only if the remote side filters it out.
    remote.run("""
        insert into src.events values (3, '2026-02-02 00:00+00');
        create or replace view shop.events as select id + 0 * (1 / (id - 1)) as id, seen from src.events""")
    pg.build("2026-03-02")
    pg.expect("ev_event", "event_bk", (1,), (2,), (3,))
    pg.build("2026-03-03", "--full-refresh", fails="division by zero")
    remote.drop()


def test_a_pull_request_has_schemas_of_its_own_and_drops_them(shop):
    shop.sheet(marts="name,anchor,schema\ndim_item,item,reports")
    schemas = (
        "select string_agg(nspname, ' ' order by nspname) from pg_namespace where nspname !~ '^(pg_|inf|public|src)'"
    )
    shop.use_profile(shop.engine.profile | {"schema": "pr_7"})
    shop.build("2026-03-01")
    assert shop.query(schemas) == [("pr_7_intermediate pr_7_marts pr_7_reports pr_7_staging",)]
    shop.dbt("run-operation", "dbt_anchor.drop_pull_request_schemas")
    assert shop.query(schemas) == [(None,)]


def test_only_production_gets_the_plain_schemas(shop):
    shop.sheet(marts="name,anchor,schema\ndim_item,item,reports")
    shop.use_profile(shop.engine.profile | {"schema": "pr_7"})
    shop.dbt("parse")
    shop.use_profile(shop.engine.profile | {"schema": "pr_7"}, target="prod")
    shop.build("2026-03-01", fails="saved parse has the schemas of another target")
    shop.start(None, "--no-partial-parse", command=["parse"], work="target").communicate()
    shop.manifest = None
    shop.build("2026-03-01")
    shop.dbt("run-operation", "dbt_anchor.drop_pull_request_schemas", fails="drop_pull_request_schemas")
    filled = shop.query(
        "select distinct table_schema::text from information_schema.tables where table_schema !~ '^(pg_|inf|src)'"
    )
    assert sorted(filled) == [("intermediate",), ("marts",), ("reports",), ("staging",)]


def test_one_key_is_read_by_index_and_only_for_the_columns_selected(shop):
    shop.query("insert into src.items select n, n, 'x' from generate_series(2, 20000) as n")
    shop.build("2026-03-01")
    for relation in ("marts.item_now", "marts.item_as_of('2026-03-02')"):
        for column, unread in (("price", "it_nam_item_name"), ("name", "it_pri_item_price_his")):
            plan = str(shop.query(f"explain select {column} from {relation} where item_bk = 7"))
            assert "Seq Scan" not in plan
            assert unread not in plan


def test_a_primary_key_is_trusted_only_while_it_is_there(shop):
    shop.query("alter table src.items add primary key (id)")
    shop.build("2026-03-01")
    shop.query("insert into src.items values (2, 7, 'ink'); update src.items set price = 6 where id = 1")
    shop.build("2026-03-02")
    shop.query("delete from src.items where id = 2")
    shop.build("2026-03-03")
    shop.expect("marts.item_history", "price valid_to", (5, "2026-03-02"), (6, None), (7, "2026-03-03"))
    shop.query("alter table src.items drop constraint items_pkey; insert into src.items values (1, 9, 'pen')")
    shop.build("2026-03-04", "--select", "jrn_src__items", fails="different rows for one key")


def test_plan_and_status_need_only_the_right_to_read(shop):
    shop.build("2026-03-01")
    reader = new_role()
    shop.query(f"""
        revoke all on database {shop.engine.database} from public;
        create role {reader} login in role pg_read_all_data; grant connect on database {shop.engine.database} to {reader};
        alter role {reader} set default_transaction_read_only = on""")
    shop.use_profile(shop.engine.profile | {"user": reader})
    assert "only load what is new" in shop.command("plan")
    assert "src.items" in shop.command("status")

    shop.sheet(attributes="anchor,name,type,historized,value\nitem,price,bigint,yes,\nitem,name,text,yes,upper([name])")
    actions = {each["model"]: each["action"] for each in json.loads(shop.command("plan --json"))["decisions"]}
    expected = {"jrn_src__items": "reread", "it_pri_item_price_his": "rebuild", "it_nam_item_name_his": "create"}
    assert expected.items() <= actions.items()
    shop.sheet(sources="source,table,kind,key,filter\nsrc,items,current,id,[no_such_column] = 1")
    assert "no_such_column" in shop.command("plan", exits=1)


def test_no_setting_of_the_connection_changes_a_value(pg):
    pg.source(
        "things", "id integer, day date, span interval, ratio float8", [(1, "2026-02-01", "1 day 2 hours", 0.1 + 0.2)]
    )
    pg.sheet(
        sources="source,table,kind,key\nsrc,things,current,id",
        anchors="name,key_type,feed\nthing,integer,things",
        attributes="anchor,name,type,historized\nthing,day,text,yes\nthing,span,text,yes\nthing,ratio,text,yes",
    )
    pg.build("2026-03-01")
    for setting in ("datestyle = 'sql, dmy'", "intervalstyle = iso_8601", "extra_float_digits = -3"):
        pg.query(f"alter database {pg.engine.database} set {setting}")
    pg.build("2026-03-02")
    pg.expect(
        "marts.thing_history",
        "day span ratio valid_from",
        ("2026-02-01", "1 day 02:00:00", "0.30000000000000004", "2026-03-01"),
    )


def test_builds_and_commands_work_under_a_publication_of_all_tables(shop):
    shop.query("alter table src.items replica identity full; create publication everything for all tables")
    query = "select date '2026-03-01' as [date], sum(price) as value from {{ ref('item_now') }}"
    shop.sheet(kpis=f'metric_name_en,owner,start_date,cron,sql_query\nprices,sales,2026-03-01,@daily,"{query}"')
    shop.build("2026-03-01", "--empty", "--select", "+it_item")
    shop.build("2026-03-01")
    shop.fill("items", [(1, 6, "pen")])
    shop.build("2026-03-02")
    shop.expect("marts.fct_dm_kpi", "value", (6,))
    shop.command("undo items --since 2026-03-02 --yes")
    shop.command("erase item 1 --yes")
    shop.build("2026-03-03", "--full-refresh")
    shop.expect("marts.item_copy", "item_bk price", (1, None))
