"""Values as Jinja, YAML and Markdown. All escaping of users' text happens here."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from generator.sheet.sql import Sql

WIDTH = 100
# The docs site's search shows descriptions and code as HTML.
TAG = r"<(?=[A-Za-z/!?])"
UNSAFE = re.compile(rf"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|{TAG}")
_json_string = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True)
class Code:
    """Jinja that is written as it is."""

    text: str


@dataclass(frozen=True)
class Verbatim:
    """A user's own YAML, with its Jinja and its empty values."""

    value: Any


def ref(model: str) -> Code:
    return Code(f"ref({string(model)})")


def string(text: str) -> str:
    """A string literal that Jinja, YAML and Python all read back as `text`."""
    return UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", _json_string(text))


def literal(value: Any, depth: int = 1, words: Callable[[Any], str] = lambda value: str(value).lower()) -> str:
    """Nested values as Jinja or Python, on one line where they fit."""
    if isinstance(value, Code):
        return value.text
    if isinstance(value, str):
        return string(value)
    if isinstance(value, dict):
        brackets, items = "{}", [f"{string(key)}: {literal(item, depth + 1, words)}" for key, item in value.items()]
    elif isinstance(value, list | tuple):
        brackets, items = "[]", [literal(item, depth + 1, words) for item in value]
    else:
        return words(value)
    line = ", ".join(items)
    if len(line) + 4 * depth < WIDTH - 20 and "\n" not in line:
        return brackets[0] + line + brackets[1]
    indent = "    " * depth
    return brackets[0] + "".join(f"\n{indent}    {item}," for item in items) + f"\n{indent}{brackets[1]}"


class ModelText:
    """A model that is one macro call, after a block for each SQL cell that is more than a column."""

    def __init__(self) -> None:
        self.preamble: list[str] = []

    def sql(self, name: str, cell: Sql | None, rename: Callable[[str], str | Code] = str) -> Code | None:
        """`rename` gives the column that a name in brackets stands for, or the Jinja that computes it."""

        def column(written: str) -> Code:
            renamed = rename(written)
            return renamed if isinstance(renamed, Code) else Code(f"dbt_anchor.quoted({string(renamed)})")

        if cell is None:
            return None
        if cell.only_column:
            return column(cell.only_column)
        body = "".join(
            f"{{{{ {column(piece.text).text} }}}}" if piece.kind == "column" else piece.text for piece in cell.pieces
        )
        body = body.replace("{{{ dbt_anchor.", "{ {{ dbt_anchor.")
        self.preamble.append(f"{{% set {name}_sql %}}{body}{' ' * body.endswith('{')}{{% endset %}}")
        return Code(f"{name}_sql")

    def config(self, **settings: Any) -> None:
        given = ", ".join(f"{name}={literal(value)}" for name, value in settings.items() if value)
        self.preamble.append(f"{{{{ config({given}) }}}}")

    def call(self, macro: str, **arguments: Any) -> str:
        lines = [f"\n    {name}={literal(value)}," for name, value in arguments.items() if value or value is True]
        call = f"{{{{ dbt_anchor.{macro}({''.join(lines)}{chr(10) * bool(lines)}) }}}}\n"
        return "\n".join([*self.preamble, call])


def call(macro: str, **arguments: Any) -> str:
    return ModelText().call(macro, **arguments)


def yaml_text(content: dict[str, Any]) -> str:
    """YAML whose strings dbt won't take for Jinja. PyYAML would take several seconds over a large sheet."""
    return "\n".join(_yaml_lines(content, "")) + "\n"


def _yaml_lines(mapping: dict[str, Any], indent: str, lead: str | None = None) -> Iterator[str]:
    for key, value in mapping.items():
        if not value and value != 0:
            continue
        start = f"{lead or indent}{key if key.isascii() and key.isidentifier() and len(key) > 5 else _yaml_key(key)}:"
        lead = None
        if isinstance(value, dict):
            yield start
            yield from _yaml_lines(value, indent + "  ")
        elif isinstance(value, list):
            yield start
            for item in value:
                if isinstance(item, dict):
                    yield from _yaml_lines(item, indent + "    ", indent + "  - ")
                else:
                    yield f"{indent}  - {_yaml_scalar(item)}"
        else:
            yield f"{start} {_yaml_scalar(value)}"


def _yaml_key(key: str) -> str:
    return key if key in ("name", "meta", "ids", "quote") else string(key)


def _yaml_scalar(value: Any) -> str:
    if isinstance(value, Code):
        return string(value.text)
    if isinstance(value, Verbatim):
        return json.dumps(value.value, ensure_ascii=False, default=str)
    if isinstance(value, str):
        return string(without_jinja(value))
    return str(value).lower()


def without_jinja(text: str) -> str:
    return text.replace("{", "{{ '{' }}") if "{" in text and re.search(r"\{[{%#]", text) else text


def without_html(description: str) -> str:
    """The macro `plain_text` undoes this for the database."""
    return (
        re.sub(TAG, "&lt;", re.sub(r"&(?=(lt|amp);)", "&amp;", description))
        if "<" in description or "&" in description
        else description
    )


def markdown(text: str) -> str:
    """Text for a line or table cell of a dbt docs block, which is Jinja first and Markdown after."""
    return re.sub(r"[&<>{}\[\]*`|\\~!#]|\b_|_\b", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))


def inert_argument(text: str) -> Code:
    """dbt renders a test's arguments as Jinja, and runs one that looks like a call."""
    return Code(f"{{{{ {string(text)} }}}}" if re.search(r"[{(]", text) else text)
