"""From a source's names to the sheet's, and what a name says of its column."""

import re
from collections.abc import Collection, Container

from dbt_anchor.names import identifier
from generator.faults import Refusal, unknown
from generator.sheet.sql import LITERALS

AUDIT = re.compile(
    r"((last|date|dt|time|row|sys)_?)?(creat|insert|updat|modif|chang|edit|add)(e|ed|ion|ied|y|ication)?"
    r"(_?(at|on|by|date|time|ts|dt|timestamp|utc))*|row_?(guid|version)"
)


def is_audit(name: str) -> bool:
    """Whether a column only says when its row was written, or by whom."""
    return bool(AUDIT.fullmatch(identifier(name)))


def unused(name: str, taken: Container[str], prefix: str) -> str:
    candidates = [name, f"{prefix}_{name}", *(f"{prefix}_{name}_{number}" for number in range(2, 1000))]
    return next(candidate for candidate in candidates if candidate not in taken)


def matching(name: str, known: Collection[str], what: str) -> str:
    found = [name] if name in known else [other for other in known if other.lower() == name.lower()]
    if len(found) != 1:
        raise Refusal(unknown(what, name, known))
    return found[0]


def in_expression(column: str) -> str:
    """Beside other SQL, a bare name would lose its case."""
    alone = as_sql([column])
    return f"[{column}]" if alone == column else alone


def as_sql(columns: list[str]) -> str:
    def one(name: str) -> str:
        if re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in LITERALS:
            return name
        if set(name) & set("[]{}"):
            return (
                "{{ dbt_anchor.quoted('"
                + name.replace("\\", "\\\\").replace("'", "\\'").replace("}", "\\x7d")
                + "') }}"
            )
        return f"[{name}]"

    return ", ".join(map(one, columns))
