"""Grants and row policies, on real roles."""

import psycopg2

from tests.postgres.shop import SHEET, new_role


def configure_marts(shop, config):
    path = shop.folder / "dbt_project.yml"
    shop.plain_project = getattr(shop, "plain_project", path.read_text())
    shop.write(path, shop.plain_project.replace("+materialized: table", f"+materialized: table\n      {config}"))


def readable(shop, role):
    relations = ["item_now", "item_history", "item_as_of(now())", "dim_item", "item_copy"]
    found = []
    for relation in relations:
        try:
            found += shop.query(f"select price from marts.{relation}", user=role)
        except psycopg2.errors.InsufficientPrivilege:
            continue
    return {0: "nothing", len(relations): "everything"}.get(len(found), found)


def test_grants_follow_the_config_though_every_model_is_idle(shop):
    first, second = new_role(), new_role()
    shop.query(f"create role {first} login; create role {second} login")
    configure_marts(shop, f"+grants: {{select: [{first}, public]}}")
    shop.build("2026-03-01")
    shop.query("grant usage on schema marts to public")
    assert (readable(shop, first), readable(shop, second)) == ("everything", "everything")

    configure_marts(shop, f"+grants: {{select: [{second}]}}")
    assert shop.build("2026-03-01")["dim_item"].message == "idle"
    assert (readable(shop, first), readable(shop, second)) == ("nothing", "everything")

    configure_marts(shop, "")
    shop.build("2026-03-01")
    assert readable(shop, second) == "nothing"

    shop.query(f"grant select on all tables in schema marts to {first}")
    shop.build("2026-03-01", "--select", "path:models/marts")
    assert readable(shop, first) == "everything"


def test_rows_that_a_policy_hides_from_the_loader_do_not_end(shop):
    def load(**options):
        shop.build(None, "--select", "+jrn_src__items", **options)
        return shop.query("select _key_1 from intermediate.jrn_src__items where _is_latest and not _is_end order by 1")

    loader = new_role()
    shop.fill("items", [(1, 5, "pen"), (2, 6, "ink"), (3, 7, "nib")])
    shop.query(f"""
        create role {loader} login; grant create on database {shop.engine.database} to {loader};
        create view src.cheap with (security_invoker) as select * from src.items;
        grant usage on schema src to {loader}; grant select on src.items, src.cheap to {loader}""")
    shop.use_profile(shop.engine.profile | {"user": loader})
    everything, refusal = load(), f"policy may hide rows of src.items from the role {loader}"
    shop.query("alter table src.items enable row level security; create policy cheap on src.items using (price < 7)")
    assert load(fails=refusal) == everything
    assert refusal in shop.command("plan", exits=1)

    # The staging view reads with its owner's rights, whoever builds.
    shop.use_profile(shop.engine.profile)
    assert load(fails=refusal) == everything
    shop.query(f"create policy load_all on src.items for select to {loader} using (true)")
    assert load() == everything
    shop.query("alter policy load_all on src.items using (false)")

    shop.use_profile(shop.engine.profile | {"user": loader})
    shop.sheet(sources="source,table,feed,kind,key\nsrc,cheap,items,current,id")
    assert load() == [(1,), (2,)]


def test_a_policy_on_history_is_refused_and_one_on_a_mart_is_not(shop):
    shop.build("2026-03-01")
    for table in ("jrn_src__items", "it_pri_item_price_his"):
        shop.query(f"alter table intermediate.{table} enable row level security")
        shop.build("2026-03-01", "--select", table, fails=f"intermediate.{table} has row-level security")
        shop.query(f"alter table intermediate.{table} disable row level security")
    shop.query("alter table marts.dim_item enable row level security")
    shop.sheet(attributes=SHEET["attributes"].replace("integer", "bigint"))
    shop.build("2026-03-02")
    assert shop.query("select relrowsecurity from pg_class where relname = 'dim_item'") == [(True,)]
