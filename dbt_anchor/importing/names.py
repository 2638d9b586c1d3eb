"""Names that are short enough, and that nothing else has."""

from collections.abc import Iterable, Iterator
from itertools import count

LONGEST = 40  # leaves room for what tables and columns add to a name
MOST_LISTED = 12


def cut(text: str) -> str:
    return text[:LONGEST]


def some(items: list[str]) -> str:
    more = f" and {len(items) - MOST_LISTED} more" if len(items) > MOST_LISTED else ""
    return ", ".join(items[:MOST_LISTED]) + more


class Names:
    """Gives each name once. One that is taken gets the prefix, if there is one, and failing that a number."""

    def __init__(self, taken: Iterable[str] = (), prefix: str = "") -> None:
        self.taken, self.prefix = set(taken), prefix
        self._candidates: dict[str, Iterator[str]] = {}

    def take(self, wanted: str) -> str:
        candidates = self._candidates.setdefault(wanted, self._spellings(wanted))
        name = next(name for name in candidates if name not in self.taken)
        self.taken.add(name)
        return name

    def _spellings(self, wanted: str) -> Iterator[str]:
        longer = f"{self.prefix}_{wanted}" if self.prefix else wanted
        yield from (wanted, longer)
        yield from (f"{longer}_{number}" for number in count(2))
