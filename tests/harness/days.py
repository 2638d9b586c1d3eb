"""Marts in plain Python: what a feed says on one day, and daily states as a mart's rows."""

from datetime import date, timedelta
from itertools import groupby


def values_on(feed, key, time, backdates=False):
    """The values of the statement that holds, or None."""
    timeline = feed.timelines.get(key, {})
    earlier = [start for start in timeline if start <= time]
    if earlier:
        return timeline[max(earlier)].values
    return timeline[min(timeline)].values if timeline and backdates and not feed.is_timed else None


def began(value_on, time):
    """The first of the run of days that have the value of `time`, if it has one."""
    value = value_on(time)
    if value is None:
        return None
    while value_on(time - 1) == value:
        time -= 1
    return time


def period_ends(history, first, now):
    """The dates of a calendar, from the date `first` through the first that is not before the date `now`."""
    current, now = date.fromisoformat(first), date.fromisoformat(now)
    while True:
        following = current + timedelta(1)
        ends = {
            "daily": True,
            "weekly": current.isoweekday() == 7,
            "monthly": following.day == 1,
            "quarterly": following.day == 1 and following.month in (1, 4, 7, 10),
            "yearly": following.year != current.year,
        }
        if ends[history]:
            yield current.isoformat()
            if current >= now:
                return
        current = following


def periods(state, keys, days):
    """(key, *values, first day, day after) for each run of equal `state(key, day)`. The last day's run is open."""
    for key in keys:
        for values, run in groupby(days, lambda time, key=key: state(key, time)):
            times = list(run)
            if values is not None:
                yield key, *values, times[0], None if times[-1] == days[-1] else times[-1] + 1
