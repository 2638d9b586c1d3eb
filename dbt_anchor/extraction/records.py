"""What the table `_copies` keeps of each copy."""

from dataclasses import dataclass, field

from generator.faults import Refusal


@dataclass(frozen=True)
class Details:
    columns: list[str] = field(default_factory=list)  # all of the source's, copied or not
    new_columns: list[str] = field(default_factory=list)  # those that no cell names, and that came after the cells
    cells: str = ""  # a hash of the feed's SQL
    # For `erase`, which may come before a build has seen the sheet that this copy was made by:
    siblings: list[str] = field(default_factory=list)  # the other feeds of the same table
    key: list[tuple[str, str]] = field(default_factory=list)  # its columns and their types, if it is only columns
    needs: list[str] = field(default_factory=list)  # the columns of keys, ties, times and the increment
    decides: list[str] = field(default_factory=list)  # those of filter, deleted and choose
    values: dict[str, list[str]] = field(default_factory=dict)  # those of each anchor's attributes


@dataclass(frozen=True)
class Record:
    feed: str
    started_at: str
    rows_copied: int | None = None
    failure: str | None = None
    details: Details = field(default_factory=Details)


class ValueRefusal(Refusal):
    """One that quotes a source's values. It is `recorded` without them, as `erase` would not find them there."""

    def __init__(self, message: str, recorded: str) -> None:
        super().__init__(message)
        self.recorded = recorded
