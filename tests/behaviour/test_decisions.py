"""The macros that decide, called with made-up states. Nothing is loaded, and dbt runs once for them all."""

import datetime as dt
import re

import pytest

from dbt_anchor.connection import Connection
from generator.project import Project
from tests.harness.engines import DuckDB
from tests.harness.warehouse import ROOT, Warehouse

NOW = dt.datetime(2026, 3, 5, tzinfo=dt.UTC)
REQUEST = {"id": "run", "now": NOW, "load_time": None, "reset": [], "accept": [], "reset_number": None}
TYPES = {"_key_1": "integer", "client__city": "text", "client__age": "integer", "client__boss_bk": "integer"}
IDENTITY = {"kind": "changes", "key": '"id"', "valid_from": "", "timezone": "UTC"}
FEED = {
    "name": "crm.clients", "identity": IDENTITY, "is_timed_by_source": False, "uses_zone": False, "query_hash": "sql",
    "types": TYPES, "key_columns": ["_key_1"], "value_columns": list(TYPES)[1:], "attributes": list(TYPES)[1:3],
    "tie_targets": {"client__boss_bk": "pe_person"}, "renames": {}, "shared_with": {}, "ranking": None,
    "increment_type": "integer", "lookback": None, "historized": ["client__city"],
}  # fmt: skip
NAMED = [FEED["name"]]
ROWS = {
    "rows": 10, "batch": 2, "loaded_at": "2026-03-04T00:00:00.000000+00:00", "first_loaded_at": {},
    "columns": {"_key_1": "INTEGER", "client__city": "VARCHAR", "client__age": "INTEGER", "client__boss_bk": "INTEGER"},
}  # fmt: skip


class Macros:
    """The package's macros as Python functions."""

    def __init__(self, package, relations):
        self.package, self.relations = package, relations

    def __getattr__(self, name):
        return self.package[name]

    def table(self, name):
        return self.relations.create("warehouse", "intermediate", name)


@pytest.fixture(scope="module")
def macros(tmp_path_factory):
    folder, taken = tmp_path_factory.mktemp("decisions"), []
    warehouse = Warehouse(DuckDB(folder), folder / "project")
    warehouse.sheet()
    warehouse.write(
        "macros/hand_over.sql",
        "{% macro hand_over() %}{% do graph.taken.extend([dbt_anchor, api.Relation]) %}{% endmacro %}",
    )
    connection = Connection(Project(warehouse.folder), warehouse.folder, None)
    connection.run("run-operation", "hand_over", shared={"taken": taken})
    return Macros(*taken)


def decide_journal(macros, state, feed=(), request=(), facts=(), exists=True, others=()):
    spec = {"relation": macros.table("jrn"), "staging": macros.table("stg")}
    known = {
        "state": state, "exists": exists, "request": REQUEST | dict(request), "facts": dict(facts), "token": "new",
        "states": {"intermediate.stg": {"feed": FEED | dict(feed)}}, "journals": dict(others),
    }  # fmt: skip
    return macros.decide_journal(spec, known)


@pytest.fixture(scope="module")
def journal(macros):
    """A journal's state after two loads, the second of which changed the city alone."""
    state = decide_journal(macros, {}, exists=False)["state"]
    for day, changed in [(3, ["_keys", *FEED["value_columns"]]), (4, ["client__city"])]:
        state = macros.with_batch(state, {"count": 5, "changed": changed, "is_late": False}, NOW.replace(day=day))
    return state | {"watermark": "5000", "table_token": "old", "content_token": "old", "format": 2}


def identity(**cells):
    return {"identity": IDENTITY | cells}


def retyped(**types):
    return {"types": TYPES | types}


def with_columns(*names, **cells):
    return {"value_columns": list(names), "types": {"_key_1": "integer"} | dict.fromkeys(names, "text")} | cells


def expect(decision, action, verbs, refusals):
    assert decision["action"] == action
    assert [alteration["verb"] for alteration in decision["alterations"]] == verbs.split()
    assert len(decision["refusals"]) == len(refusals), decision["refusals"]
    assert all(map(re.search, refusals, decision["refusals"])), decision["refusals"]


ACCEPT, RESET = {"accept": NAMED}, {"reset": NAMED}
NEW_KEY, TURNED = identity(key='"code"'), {"tie_targets": {"client__boss_bk": "te_team"}}
MOVED = with_columns("client__tier")
FORMER = {"other": {"feed": "old.clients", "has_statements": True, "rows": 7, "types": {"client__tier": "text"}}}
# name: what differs from an ordinary day, and the action, the alterations and the refusals
JOURNAL_CASES = {
    "an ordinary day": ({}, "load", "", []),
    "new": ({"state": None, "exists": False}, "create", "create", []),
    "dropped": ({"exists": False}, "create", "create", ["is gone.*Restore.*reset.*10 statements"]),
    "full refresh": ({"request": {"is_full_refresh": True}}, "reread", "", []),
    "other SQL": ({"feed": {"query_hash": "edited"}}, "reread", "", []),
    "after an undo": ({"state": {"query_hash": None, "undo_token": "undo"}}, "reread", "", []),
    "replaced": ({"feed": {"is_retired": True, "query_hash": None}}, "load", "", []),
    "historized no more": ({"feed": {"historized": []}}, "load", "succession", []),
    "new column": ({"feed": with_columns("client__tier")}, "load", "add succession", []),
    "renamed": ({"feed": with_columns("client__town", renames={"client__town": "client__city"})}, "load", "rename succession", []),
    "rename reverted": ({"feed": with_columns("client__town"), "state": {"former_names": {"client__city": ["client__town"]}}}, "load", "rename succession", []),
    "wider": ({"feed": retyped(client__age="bigint")}, "load", "widen succession", []),
    "narrower": ({"feed": retyped(client__city="integer")}, "load", "widen succession", ["client.city.*text to integer"]),
    "key that would hash otherwise": ({"feed": retyped(_key_1="float")}, "load", "widen succession", ["type of the key"]),
    "key": ({"feed": NEW_KEY}, "load", "", ["The key of.*accept.*reset.*would lose.*client.city"]),
    "key, accepted": ({"feed": NEW_KEY, "request": ACCEPT}, "load", "", []),
    "key, spelt otherwise": ({"feed": identity(key=" id ")}, "load", "", []),
    "key of two parts, accepted": ({"feed": NEW_KEY | retyped(_key_2="text") | {"key_columns": ["_key_1", "_key_2"]}, "request": ACCEPT}, "load", "add succession", ["The key of"]),
    "kind, accepted": ({"feed": identity(kind="current"), "request": ACCEPT}, "load", "", ["The kind of"]),
    "zone that nothing used": ({"feed": identity(timezone="Asia/Tokyo")}, "load", "", []),
    "zone": ({"feed": identity(timezone="Asia/Tokyo"), "state": {"uses_zone": True}}, "load", "", ["The timezone of"]),
    "another name for UTC": ({"feed": identity(timezone="Etc/UTC"), "state": {"uses_zone": True}}, "load", "", []),
    "three faults": ({"feed": identity(kind="current", key="code") | TURNED}, "load", "", ["kind", "key", "person.*team"]),
    "anchor renamed, accepted": ({"feed": TURNED, "request": ACCEPT}, "load", "", []),
    "reset": ({"feed": NEW_KEY, "request": RESET}, "create", "set_aside create", []),
    "reset left in a job": ({"state": {"is_reset_spent": True, "resets": 1}, "request": RESET}, "load", "", []),
    "reset left, and due": ({"feed": NEW_KEY, "state": {"is_reset_spent": True, "resets": 1}, "request": RESET}, "load", "", ["reset_number: 2"]),
    "reset by number": ({"state": {"is_reset_spent": True, "resets": 1}, "request": RESET | {"reset_number": 2}}, "create", "set_aside create", []),
    "moved": ({"feed": MOVED, "others": FORMER}, "load", "add succession", ["client.tier now comes.*replaced_by.*accept: .old.clients"]),
    "moved, under reset": ({"feed": MOVED, "others": FORMER, "request": RESET}, "create", "set_aside create", ["now comes"]),
    "moved, accepted": ({"feed": MOVED, "others": FORMER, "request": {"accept": ["old.clients"]}}, "load", "add succession", []),
    "shared": ({"feed": MOVED | {"shared_with": {"client__tier": ["old.clients"]}}, "others": FORMER}, "load", "add succession", []),
    "clock an hour ahead": ({"state": {"loaded_at": "2026-03-05T01:00:00+00:00"}}, "load", "", []),
    "clock further ahead": ({"state": {"loaded_at": "2026-03-05T01:00:01+00:00"}}, "load", "", ["future.*undo crm.clients"]),
    "time goes back": ({"request": {"load_time": NOW.replace(day=1)}}, "load", "", ["before the last load"]),
    "journal ahead of its state": ({"facts": {"contents": ROWS | {"batch": 3, "rows": 12}}}, "reread", "add upgrade succession", []),
    "journal behind": ({"facts": {"contents": ROWS | {"batch": 1}}}, "reread", "add upgrade succession", ["Restore.*accept"]),
    "journal that lost rows": ({"facts": {"contents": ROWS | {"rows": 9}}, "request": {"is_full_refresh": True}}, "reread", "add upgrade succession", ["Restore"]),
    "journal behind, accepted": ({"facts": {"contents": ROWS | {"batch": 1}}, "request": ACCEPT}, "reread", "add upgrade succession", []),
    "erased since": ({"facts": {"erased": {"client": 1}}}, "load", "blank succession", []),
    "erasures lost": ({"facts": {"erased": {}}, "state": {"erased": {"client": 1}}}, "load", "", ["_erased has lost"]),
    "copy that reaches back": ({"facts": {"copied_since": "4000"}}, "load", "", []),
    "copy that is too short": ({"facts": {"copied_since": "4001"}}, "load", "", ["from 4000.*extract"]),
    "partial copy for a reread": ({"facts": {"copied_since": "1"}, "feed": {"query_hash": "edited"}}, "reread", "", ["them all"]),
}  # fmt: skip


@pytest.mark.parametrize("name", JOURNAL_CASES)
def test_a_journals_decision(macros, journal, name):
    given, *expected = JOURNAL_CASES[name]
    edits = given.get("state", {})
    expect(decide_journal(macros, **given | {"state": {} if edits is None else journal | edits}), *expected)


@pytest.mark.parametrize(
    ("type_", "watermark", "lookback", "bound"),
    [
        ("bigint", "9007199254740993", None, "9007199254739993"),
        ("integer", "5", 0, "5"),
        ("bigint", str(-(2**63)), None, None),
        ("numeric", "-1.5", 1, "-3"),
        ("timestamp", "2026-03-01 00:30:00", None, "2026-02-28 23:30:00"),
        ("timestamp", "2026-03-08 00:00:00", {"seconds": 7 * 86400}, "2026-03-01 00:00:00"),
        ("date", "2026-03-08", None, "2026-03-07"),
        ("date", "2026-03-08", 7, "2026-03-01"),
        ("date", "0001-01-01", None, None),
        ("text", "abc", None, "abc"),
    ],
)
def test_a_load_reads_from_the_watermark_less_the_lookback(macros, journal, type_, watermark, lookback, bound):
    decision = decide_journal(
        macros, journal | {"watermark": watermark}, {"increment_type": type_, "lookback": lookback}
    )
    assert decision["bound"] == bound


def decide_core(macros, journal, state, column="client__city", type_="text", source="jrn", **known):
    input_ = {"journal": macros.table(source), "ids": ["_id"], "aspect": column, "types": {}, "is_own": True}
    layout = {"columns": {"client_id": "uuid", "value": type_}, "key": ["client_id"]}
    spec = {
        "relation": macros.table("core"),
        "inputs": [input_],
        "layout": layout,
        "definition": [],
        "owners": ["client"],
    }
    states = {"intermediate.jrn": journal, "intermediate.other": journal | {"feed": "crm.other"}}
    known["request"] = REQUEST | known.get("request", {})
    usual = {"state": state, "states": states, "exists": True, "facts": {}, "token": "new", "docs": "docs"}
    return macros.decide_core(spec, usual | known)


AGE = {"column": "client__age", "type_": "integer"}
# name: what differs for a table that has read the first load, and the mode, the action, the alterations and the refusals
CORE_CASES = {
    "its column changed": ({}, "appended", "load", "", []),
    "another column changed": (AGE, None, "idle", "", []),
    "only its description changed": (AGE | {"docs": "edited"}, None, "load", "", []),
    "a late row": ({"journal": {"last_late_batch": 2}}, "touched", "load", "", []),
    "new": ({"exists": False}, "all", "create", "create", []),
    "full refresh": (AGE | {"request": {"is_full_refresh": True}}, "all", "rebuild", "", []),
    "edited by hand": (AGE | {"facts": {"is_altered": True}}, "all", "rebuild", "", []),
    "after an undo": (AGE | {"journal": {"undo_token": "undo", "content_token": "undo"}}, "all", "rebuild", "", []),
    "wider": (AGE | {"type_": "bigint"}, "all", "rebuild", "widen", []),
    "another type, after a reset": ({"type_": "date", "journal": {"table_token": "reset"}}, "all", "rebuild", "reshape", []),
    "its journal is not built": ({"journal": {"has_loaded": False}}, None, "wait", "", []),
    "the same, deferring": ({"journal": {"has_loaded": False}, "request": {"is_deferring": True}}, None, "wait", "", ["would be empty"]),
    "another feed": ({"source": "other"}, "all", "rebuild", "", ["its past is in the journal of crm.clients"]),
    "another feed, accepted": ({"source": "other", "request": ACCEPT}, "all", "rebuild", "", []),
    "ahead of its journal": ({"facts": {"is_altered": True, "unexplained_load": NOW.isoformat()}}, "all", "rebuild", "", ["only copy"]),
}  # fmt: skip


@pytest.mark.parametrize("name", CORE_CASES)
def test_a_core_tables_decision(macros, journal, name):
    given, mode, *expected = CORE_CASES[name]
    table = AGE if "column" in given else {}
    first = decide_core(macros, journal | {"batch": 1}, {}, exists=False, **table)["state"]
    state = first | {"signature": "signed", "docs": "docs"}
    decision = decide_core(macros, state=state, **given | {"journal": journal | given.get("journal", {})})
    expect(decision, *expected)
    assert decision.get("mode") == mode


def test_each_engine_meets_the_contract(macros):
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "macros").rglob("*.sql"))
    defined = set(re.findall(r"{% macro (\w+)", source))
    engines = {name.removesuffix("__engine") for name in defined if name.endswith("__engine")} - {"default"}
    assert engines >= {"postgres", "duckdb", "bigquery", "trino"}

    # What the code asks of an engine has a default, or is in the contract.
    contract, standard = macros.engine_contract(), macros.standard_engine({})
    fragments = {*contract["fragments"], *contract["fragments_with_table_functions"]}
    assert set(re.findall(r"fragment\(\s*'(\w+)'", source)) <= {*fragments, *standard}
    dispatched = set(re.findall(r"dbt_anchor.dispatch\('(\w+)'", source))
    required = {*contract["macros"], *contract["macros_with_roles"]}
    assert {name for name in dispatched if f"default__{name}" not in defined} <= required
    for engine in engines:
        facts = macros.package[f"{engine}__engine"]()
        assert (fragments if facts["has_table_functions"] else set(contract["fragments"])) <= set(facts)
        assert {f"{engine}__{name}" for name in (required if facts["has_roles"] else contract["macros"])} <= defined
