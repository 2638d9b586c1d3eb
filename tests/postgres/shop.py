"""One small warehouse, and ways to stop a load at a known point."""

import time
import uuid
from contextlib import closing, contextmanager

SHEET = {
    "sources": "source,table,kind,key\nsrc,items,current,id",
    "anchors": "name,key_type,feed\nitem,integer,items",
    "attributes": "anchor,name,type,historized\nitem,price,integer,yes\nitem,name,text,no",
    "marts": "name,anchor,source\ndim_item,item,\nitem_copy,,ref('item_now')",
    "mappings": "mart,column,value\ndim_item,price,[price]\ndim_item,name,[name]",
}


def new_role():
    return f"role_{uuid.uuid4().hex[:8]}"


@contextmanager
def held(warehouse, statement):
    """Keeps a lock, so that a load stops at a known point."""
    with closing(warehouse.engine.connect()) as connection:
        connection.cursor().execute(f"begin; {statement}")
        yield


def wait_for_blocked(warehouse, count=1, query="%"):
    blocked = f"""
        select pid from pg_stat_activity
        where datname = current_database() and wait_event_type = 'Lock' and query like '{query}'"""
    deadline = time.monotonic() + 120
    while len(found := warehouse.query(blocked)) < count:
        assert time.monotonic() < deadline, "the load never reached the lock"
        time.sleep(0.05)
    return [pid for (pid,) in found]


def finish(*runs):
    for run in runs:
        output = run.communicate()[0]
        assert run.returncode == 0, output
