"""How commands lay out what they print."""

from collections.abc import Iterable
from textwrap import indent


def section(heading: str, items: Iterable[str]) -> list[str]:
    """The heading over its items, or nothing if there are none."""
    lines = [indent(item, "  ") for item in items]
    return [heading, *lines] if lines else []


def detailed(name: str, details: str) -> str:
    return f"{name}\n{indent(details, '  ')}" if details else name


def paragraphs(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
