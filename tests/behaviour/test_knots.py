"""Knots: their views and their rule, through edits, an undo and an erasure."""

from tests.harness.marks import everywhere

ODD = "it's {{ 1 }} \\ <b>"
KNOTS = f"name,type,value,description\nlevel,,low,{ODD}\nlevel,,high,Today\nstars,integer,05,\nmedium,,,\nspare,date,,"
SHEET = {
    "sources": "source,table,kind,key\nsrc,tickets,current,id",
    "anchors": "name,key_type,feed\nticket,integer,tickets",
    "knots": KNOTS,
    "attributes": """
        anchor,name,type,historized
        ticket,urgency,level,yes
        ticket,channel,medium,yes
        ticket,reply,medium,no
    """,
}
COLUMNS = "id integer, urgency text, channel text, reply text"


@everywhere
def test_a_closed_list_is_a_rule_and_an_open_one_has_only_what_is_held(warehouse):
    warehouse.source("tickets", COLUMNS, [(1, "low", "mail", None), (2, "high", "pigeon", "mail")])
    warehouse.sheet(**SHEET)
    warehouse.build("2026-03-01")
    warehouse.expect("marts.level_values", "level description position", ("low", ODD, 1), ("high", "Today", 2))
    warehouse.expect("marts.stars_values", "stars description position", (5, None, 1))
    warehouse.expect("marts.spare_values", "spare description position")

    warehouse.fill("tickets", [(1, "dire", "chat", "fax"), (2, "high", "pigeon", "mail")])
    warehouse.build("2026-03-02", fails="ticket_urgency_is_accepted")
    warehouse.expect("marts.medium_values", "medium", ["mail"], ["pigeon"], ["chat"], ["fax"])

    warehouse.fill("tickets", [(1, "low", "mail", None), (2, "high", "pigeon", "mail")])
    warehouse.command("undo tickets --since 2026-03-02 --yes")
    warehouse.sheet(knots=KNOTS.replace("Today", "At once"))
    plan, _ = warehouse.planned_build("2026-03-03")
    actions = {decision["model"]: decision["action"] for decision in plan["decisions"]}
    assert (actions["level_values"], actions["medium_values"]) == ("define", "idle")
    warehouse.expect("marts.level_values", "description", [ODD], ["At once"])
    warehouse.expect("marts.medium_values", "medium", ["mail"], ["pigeon"])

    warehouse.command("erase ticket 2 --yes")
    warehouse.expect("marts.medium_values", "medium", ["mail"])
