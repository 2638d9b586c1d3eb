"""The rules of docs/history.md in plain Python, with no thought for speed. Times are whole days."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Statement:
    values: tuple | None  # None is an end
    until: int | None = None


@dataclass
class Feed:
    kind: str
    is_timed: bool  # rule B
    timelines: dict = field(default_factory=dict)  # key → time → statement
    ever: list = field(default_factory=list)  # every key and statement, standing or not

    def load(self, rows, now):
        """`rows` are (key, valid_from, statement), with no two competing."""
        if self.kind == "history":
            self.timelines = {key: {} for key in self.timelines}
        if self.kind == "current":
            gone = self.timelines.keys() - {key for key, _, _ in rows}
            rows = [*rows, *((key, None, Statement(None)) for key in gone)]
        for key, time, statement in rows:
            timeline = self.timelines.setdefault(key, {})
            if not self.is_timed:
                last = max(timeline, default=None)
                if last is not None and timeline[last] == statement:
                    continue
                if time is None or time > now or (last is not None and time <= last):
                    time = now
            timeline[time] = statement
            self.ever.append((key, statement))

    def intervals(self, value_of, heeds_until=True):
        rows = []
        for key, timeline in self.timelines.items():
            times = sorted(timeline)
            for start, following in zip(times, [*times[1:], None], strict=False):
                statement = timeline[start]
                value = None if statement.values is None else value_of(statement.values)
                end = min(
                    (t for t in (following, statement.until if heeds_until else None) if t is not None), default=None
                )
                if value is None or (end is not None and end <= start):
                    continue
                if rows and rows[-1][:2] == (key, value) and rows[-1][3] == start:
                    start = rows.pop()[2]
                rows.append((key, value, start, end))
        return rows

    def last_values(self, position):
        for key, timeline in self.timelines.items():
            living = [timeline[time].values for time in sorted(timeline) if timeline[time].values is not None]
            if living and living[-1][position] is not None:
                yield key, living[-1][position]

    def living(self):
        return [
            key for key, timeline in self.timelines.items() if timeline and timeline[max(timeline)].values is not None
        ]

    def ended_at(self, key):
        ended = None
        for time, statement in sorted(self.timelines[key].items()):
            ended = None if statement.values is not None else time if ended is None else ended
        return ended
