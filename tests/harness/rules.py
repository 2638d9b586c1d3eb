"""The rules of docs/history.md in plain Python, with no thought for speed. Times are whole days."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Statement:
    values: tuple | None  # None is an end
    until: int | None = None


@dataclass
class Feed:
    kind: str
    is_timed: bool  # timed by the source, not by the load
    timelines: dict = field(default_factory=dict)  # key → time → statement
    said: list = field(default_factory=list)  # (load time, key, time, statement), where None withdraws
    undone: set = field(default_factory=set)  # positions in `said`

    def load(self, rows, now):
        """`rows` are (key, valid_from, statement), with no two competing."""
        if self.kind == "history":
            slots = {(key, time) for key, timeline in self.timelines.items() for time in timeline}
            rows = [*rows, *((*slot, None) for slot in slots - {row[:2] for row in rows})]
        if self.kind == "current":
            gone = self.timelines.keys() - {key for key, _, _ in rows}
            rows = [*rows, *((key, None, Statement(None)) for key in gone)]
        for key, time, statement in rows:
            timeline = self.timelines.get(key, {})
            last = max(timeline, default=None)
            if timeline.get(time if self.is_timed else last) == statement:
                continue
            if not self.is_timed and (time is None or time > now or (last is not None and time <= last)):
                time = now
            self.said.append((now, key, time, statement))
        self._replay()

    def undo(self, since, before):
        self.undone |= {place for place, (loaded, *_) in enumerate(self.said) if since <= loaded < before}
        # To say that a key has gone is to say nothing, if it came with an undone load.
        voided, standing = set(), set()
        for place, (_, key, _, statement) in enumerate(self.said if self.kind == "current" else []):
            if place in self.undone:
                voided.add(key)
            elif statement.values is not None:
                standing.add(key)
            elif key in voided - standing:
                self.undone.add(place)
        self._replay()

    def redo(self):
        self.undone = set()
        self._replay()

    def known_at(self, time):
        count = sum(loaded <= time for loaded, *_ in self.said)
        earlier = Feed(self.kind, self.is_timed, said=self.said[:count], undone=self.undone)
        earlier._replay()
        return earlier

    def _replay(self):
        self.timelines = {}
        for _, key, time, statement in (each for place, each in enumerate(self.said) if place not in self.undone):
            if statement is None:
                self.timelines.get(key, {}).pop(time, None)
            else:
                self.timelines.setdefault(key, {})[time] = statement

    def intervals(self, value_of):
        rows = []
        for key, timeline in self.timelines.items():
            times = sorted(timeline)
            for start, following in zip(times, [*times[1:], None], strict=False):
                statement = timeline[start]
                value = None if statement.values is None else value_of(statement.values)
                end = min((time for time in (following, statement.until) if time is not None), default=None)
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
        """The end of the key's last interval or, if it never lived, the time of its first statement."""
        ends = [end for other, _, _, end in self.intervals(lambda _: True) if other == key]
        return ends[-1] if ends else min(self.timelines[key], default=None)


@dataclass
class Groups:
    """The keys that same-as links make one, by the feeds of links in order of priority. A link is a first value."""

    feeds: list

    def __post_init__(self):
        self.targets = {}
        for feed in reversed(self.feeds):
            for key, timeline in feed.timelines.items():
                last = timeline[max(timeline)] if timeline else Statement(None)
                if last.values and last.values[0] is not None and last.until is None:
                    self.targets[key] = last.values[0]

    def survivor(self, key):
        while self.targets.get(key, key) != key:
            key = self.targets[key]
        return key

    def aliases(self):
        return [(key, self.survivor(key)) for key in self.targets if self.survivor(key) != key]

    def values(self, feeds):
        """Each group's value, from each feed's (key, value) in order of priority."""
        found = {}
        for pairs in feeds:
            for key, value in sorted(pairs, key=lambda pair: (self.survivor(pair[0]) != pair[0], pair[0])):
                found.setdefault(self.survivor(key), value)
        return found

    def values_at(self, time, feeds):
        """The same, from each feed's intervals."""
        return self.values([[row[:2] for row in rows if covers(*row[2:], time)] for rows in feeds])


def covers(start, end, time):
    return start <= time and (end is None or time < end)


def intervals_of(days):
    """(key, value, start, end) from each day's values by key. Nothing changes after the last day."""
    rows, latest = [], {}
    for time, values in enumerate(days):
        for key, value in values.items():
            if key not in latest or latest[key][1] != value or latest[key][3] != time:
                latest[key] = [key, value, time, None]
                rows.append(latest[key])
            latest[key][3] = time + 1 if time + 1 < len(days) else None
    return [tuple(row) for row in rows]
