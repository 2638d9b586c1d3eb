"""Times of runs, and the days that they cover, in the warehouse's zone."""

import datetime as dt
from zoneinfo import ZoneInfo

import pendulum
from airflow.timetables.interval import CronDataIntervalTimetable

INSTANT = dt.timedelta(microseconds=1)
SECOND = dt.timedelta(seconds=1)
QUARTER = dt.timedelta(minutes=15)


def last_tick(cron: str, zone: str, until: dt.datetime) -> dt.datetime:
    """The cron's latest time that is not after `until`, in UTC. Airflow says when that is, as it starts the runs."""
    timetable = CronDataIntervalTimetable(cron, timezone=zone)
    until = probe = pendulum.instance(until).in_timezone("UTC")
    # Around a change of the clocks, Airflow may answer with a time that is still to come.
    while (tick := timetable.infer_manual_data_interval(run_after=probe).end) > until:
        probe -= QUARTER
    return dt.datetime.fromtimestamp(tick.timestamp(), dt.timezone.utc)


def start_of(day: str, zone: str) -> dt.datetime:
    return dt.datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone))


def window(cron: str, zone: str, first_day: str, start: dt.datetime, end: dt.datetime) -> tuple[dt.date, dt.date]:
    """Every day that a data interval touches. The first interval also gets the days before the cron's first time."""
    is_first = last_tick(cron, zone, start - SECOND) < start_of(first_day, zone) <= start
    first = dt.date.fromisoformat(first_day) if is_first else start.astimezone(ZoneInfo(zone)).date()
    return first, max(start, end - INSTANT).astimezone(ZoneInfo(zone)).date()
