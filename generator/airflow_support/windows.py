"""Times of runs, and the days that they cover, in the warehouse's zone."""

import datetime as dt
from zoneinfo import ZoneInfo

from croniter import croniter

INSTANT = dt.timedelta(microseconds=1)
SECOND = dt.timedelta(seconds=1)


def last_tick(cron: str, zone: str, until: dt.datetime) -> dt.datetime:
    """The cron's latest time that is not after `until`."""
    return croniter(cron, until.astimezone(ZoneInfo(zone)).replace(microsecond=0) + SECOND).get_prev(dt.datetime)


def start_of(day: str, zone: str) -> dt.datetime:
    return dt.datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone))


def window(cron: str, zone: str, first_day: str, start: dt.datetime, end: dt.datetime) -> tuple[dt.date, dt.date]:
    """Every day that a data interval touches. The first interval also gets the days before the cron's first time."""
    is_first = last_tick(cron, zone, start - SECOND) < start_of(first_day, zone) <= start
    first = dt.date.fromisoformat(first_day) if is_first else start.astimezone(ZoneInfo(zone)).date()
    return first, max(start, end - INSTANT).astimezone(ZoneInfo(zone)).date()
