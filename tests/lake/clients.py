"""A small warehouse for the tests of what a lake does in its own way."""

CITIES = "cl_cit_client_city_his"
ONLY_CITIES = ("--select", f"+{CITIES}")


def define(lake, rows, **tabs):
    lake.source("clients", "id integer, city text", rows)
    lake.sheet(
        sources="source,table,kind,key\nsrc,clients,current,id",
        anchors="name,key_type,feed\nclient,integer,clients",
        attributes="anchor,name,type,historized\nclient,city,text,yes",
        **tabs,
    )


def day(number):
    return f"2026-03-{number:02}"


def expect_moves(lake, days):
    """Client 1 has moved on each of these days, to a city named after it, and client 2 has stayed."""
    moves = [
        (1, f"city {start}", day(start), end and day(end)) for start, end in zip(days, [*days[1:], None], strict=True)
    ]
    lake.expect(CITIES, "@client_id city valid_from valid_to", *moves, (2, "Riga", day(days[0]), None))
    lake.expect("jrn_src__clients", "_batch", [1], *([batch] for batch in range(1, len(days) + 1)))


def expect_idle(results):
    assert {result.message for result in results.values() if result.node.resource_type == "model"} == {"idle"}


def moved(number):
    return [(1, f"city {number}"), (2, "Riga")]
