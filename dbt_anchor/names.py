"""A source's names as the sheet would spell them, and those that sound like a secret's."""

import re
import unicodedata

from generator.model.names import digest

LATIN = "a,b,v,g,d,e,zh,z,i,y,k,l,m,n,o,p,r,s,t,u,f,kh,ts,ch,sh,shch,,y,,e,yu,ya,e"
CYRILLIC = str.maketrans(dict(zip("абвгдежзийклмнопрстуфхцчшщъыьэюяё", LATIN.split(","), strict=True)))
SECRET = re.compile(
    r"(\w*(password|passwd|passphrase)|(\w+_)?(pwd|parol|secret|token|salt|credentials?|cvv|cvc"
    r"|(api|private|secret|access|encryption|signing)_?key|(recovery|backup)_codes?)|(user_)?pass)"
    r"(_?(hash|hashed|digest|salt|encrypted|enc|plain|md5|sha\d*))?"
)


def identifier(text: str) -> str:
    """`OrderDate`, `Order Date` and `Дата` as names that the sheet takes."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", text).lower().translate(CYRILLIC)
    name = re.sub(r"[^a-z0-9]+", "_", unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()).strip(
        "_"
    )
    return name if name[:1].isalpha() else f"n_{name or digest(text)}"


def looks_secret(name: str, kind: str | None) -> bool:
    """A flag or a time, such as must_change_password, gives nothing away."""
    return kind not in ("boolean", "date", "timestamp", "timestamptz") and bool(SECRET.fullmatch(identifier(name)))
