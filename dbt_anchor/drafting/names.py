"""From a source's names to the sheet's, and what a name says of its column."""

import re
import unicodedata
from collections.abc import Collection, Container

from dbt_anchor.drafting.catalogue import SourceColumn
from generator.faults import Refusal, unknown
from generator.model.names import digest
from generator.sheet.sql import LITERALS

LATIN = "a,b,v,g,d,e,zh,z,i,y,k,l,m,n,o,p,r,s,t,u,f,kh,ts,ch,sh,shch,,y,,e,yu,ya,e"
CYRILLIC = str.maketrans(dict(zip("абвгдежзийклмнопрстуфхцчшщъыьэюяё", LATIN.split(","), strict=True)))
SECRET = re.compile(
    r"(\w*(password|passwd|passphrase)|(\w+_)?(pwd|parol|secret|token|salt|credentials?|cvv|cvc"
    r"|(api|private|secret|access|encryption|signing)_?key|(recovery|backup)_codes?)|(user_)?pass)"
    r"(_?(hash|hashed|digest|salt|encrypted|enc|plain|md5|sha\d*))?"
)
AUDIT = re.compile(
    r"((last|date|dt|time|row|sys)_?)?(creat|insert|updat|modif|chang|edit|add)(e|ed|ion|ied|y|ication)?"
    r"(_?(at|on|by|date|time|ts|dt|timestamp|utc))*|row_?(guid|version)"
)


def looks_secret(column: SourceColumn) -> bool:
    """A flag or a time, such as must_change_password, gives nothing away."""
    can_hold_one = column.type not in ("boolean", "date", "timestamp", "timestamptz")
    return can_hold_one and bool(SECRET.fullmatch(identifier(column.name)))


def is_audit(name: str) -> bool:
    """Whether a column only says when its row was written, or by whom."""
    return bool(AUDIT.fullmatch(identifier(name)))


def identifier(text: str) -> str:
    """`OrderDate`, `Order Date` and `Дата` as names that the sheet takes."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", text).lower().translate(CYRILLIC)
    name = re.sub(r"[^a-z0-9]+", "_", unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()).strip(
        "_"
    )
    return name if name[:1].isalpha() else f"n_{name or digest(text)}"


def unused(name: str, taken: Container[str], prefix: str) -> str:
    candidates = [name, f"{prefix}_{name}", *(f"{prefix}_{name}_{number}" for number in range(2, 1000))]
    return next(candidate for candidate in candidates if candidate not in taken)


def matching(name: str, known: Collection[str], what: str) -> str:
    found = [name] if name in known else [other for other in known if other.lower() == name.lower()]
    if len(found) != 1:
        raise Refusal(unknown(what, name, known))
    return found[0]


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
