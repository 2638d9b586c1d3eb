"""The refresh calendar. It imports nothing of Airflow, as the command `due` uses it too."""

import calendar
import datetime as dt
from collections.abc import Sequence


def is_due(week_days: Sequence[int], month_days: Sequence[int], day: dt.date) -> bool:
    last = calendar.monthrange(day.year, day.month)[1]
    is_daily = not week_days and not month_days
    return is_daily or day.isoweekday() in week_days or any(min(number, last) == day.day for number in month_days)
