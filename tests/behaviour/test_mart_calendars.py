"""Marts with a row for each day, week, month, quarter or year."""

from generator.model.marts import CALENDARS
from tests.harness.days import period_ends
from tests.harness.marks import with_trino_too

SINCE = "1999-11-15"
# In Tokyo, a key's pay from the start of a day, or from its last second. No pay is the key's end.
PAY = [
    (1, "1999-03-01 00:00:00", 10),
    (1, "2000-02-29 23:59:59", 11),
    (1, "2000-04-01 00:00:00", 12),
    (2, "1999-12-31 23:59:59", 20),
    (2, "2000-10-01 00:00:00", None),
    (2, "2001-01-07 00:00:00", 21),
    (3, "1999-01-01 00:00:00", 30),
    (4, "2000-01-04 00:00:00", 40),
    (4, "2000-01-07 00:00:00", None),
]
LATE = [(1, "1999-12-31 00:00:00", 9)]


def pay_at_end_of(date, key, rows):
    known = [(time, pay) for other, time, pay in rows if other == key and time[:10] <= date]
    return max(known)[1] if known else None


@with_trino_too
def test_each_calendar_has_the_state_at_its_periods_ends(warehouse):
    warehouse.source("staff", "id integer, since timestamp, pay integer")
    warehouse.sheet(
        sources="source,table,kind,key,valid_from,deleted\nsrc,staff,changes,id,since,pay is null",
        anchors="name,key_type,feed\nperson,integer,staff",
        attributes="anchor,name,type,historized\nperson,pay,integer,yes",
        marts="name,anchor,history,since\n" + "".join(f"fct_{name},person,{name},{SINCE}\n" for name in CALENDARS),
        mappings="mart,column,value\n" + "".join(f"fct_{name},pay,[pay]\n" for name in CALENDARS),
    )
    marts = [f"+fct_{name}" for name in CALENDARS]
    # The second load is several periods on, and is on New Year's Day in Tokyo alone.
    for at, today, rows in [("2000-01-05", "2000-01-05", PAY), ("2000-12-31 16:00:00", "2001-01-01", PAY + LATE)]:
        warehouse.fill("staff", rows)
        results = warehouse.build(at, "--select", *marts, timezone="Asia/Tokyo")
        for name in CALENDARS:
            slots = [(key, date) for key in range(1, 5) for date in period_ends(name, SINCE, today)]
            wanted = [(key, date, pay) for key, date in slots if (pay := pay_at_end_of(date, key, rows))]
            warehouse.expect(f"marts.fct_{name}", "@person_id date pay", *wanted)
    assert {results[f"fct_{name}"].adapter_response["code"].lower() for name in CALENDARS} == {"load"}
