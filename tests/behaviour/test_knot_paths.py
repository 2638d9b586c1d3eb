"""Paths that end in a knot's description or position."""

import pytest

from generator.faults import Refusal

ODD = "it's {{ 1 }} ref('dim_ticket') \\"
SHEET = {
    "sources": "source,table,kind,key\nsrc,tickets,current,id",
    "anchors": "name,key_type,feed\nticket,integer,tickets\nteam,integer,",
    "ties": "anchor1,anchor2,cardinality,value\nticket,team,many-to-one,team",
    "knots": f"name,value,description\nlevel,low,{ODD}\nlevel,high,Today",
    "attributes": "anchor,name,type,historized,severity\nticket,urgency,level,yes,warn",
    "marts": "name,anchor,history\ndim_ticket,ticket,period\ndim_team,team,none",
    "mappings": """
        mart,column,value,aggregate
        dim_ticket,means,trim([urgency.description]),
        dim_ticket,rank,10 * [urgency.position],
        dim_team,worst,[ticket.urgency.position],max
    """,
}


def test_a_mart_follows_an_edit_of_the_knot_and_else_loads_what_changed(warehouse):
    warehouse.source("tickets", "id integer, urgency text, team integer", [(1, "low", 7), (2, "unlisted", 7)])
    warehouse.sheet(**SHEET)
    warehouse.build("2026-03-01")
    warehouse.fill("tickets", [(1, "high", 7), (2, "unlisted", 7)])
    assert warehouse.build("2026-03-02")["dim_ticket"].adapter_response["code"] == "LOAD"
    warehouse.expect("marts.dim_ticket", "@ticket_id means rank", (1, ODD, 10), (1, "Today", 20), (2, None, None))
    warehouse.expect("marts.dim_team", "@team_id worst", (7, 2))

    warehouse.sheet(knots="name,value,description\nlevel,high,At once\nlevel,low,")
    warehouse.build("2026-03-03")
    warehouse.expect("marts.dim_ticket", "@ticket_id means rank", (1, None, 20), (1, "At once", 10), (2, None, None))
    warehouse.expect("marts.dim_team", "@team_id worst", (7, 1))

    with pytest.raises(Refusal, match=r"mappings!C2: in \[urgency.description\], the knot level is open"):
        warehouse.sheet(knots="name\nlevel")
