"""How the door has been used lately."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from accessd.admin.desk import Desk
from accessd.store import people, tallies

MAX_DAYS = 90
RETRIERS = 8


@dataclass
class Count:
    granted: int = 0
    denied: int = 0


@dataclass(frozen=True)
class Retrier:
    id: str
    name: str
    retries: int


@dataclass(frozen=True)
class Traffic:
    days: dict[date, Count]
    hours: list[Count]  # of the day
    denials: dict[str, int]
    retries: list[Retrier]


def traffic(desk: Desk, days: int) -> Traffic:
    """Today is the last of the days."""
    db, zone = desk.db, desk.settings.calendar.zone
    first = desk.now().wall.astimezone(zone).date() - timedelta(days - 1)
    since = datetime.combine(first, time(), zone)
    by_day = {first + timedelta(n): Count() for n in range(days)}
    by_hour = [Count() for _ in range(24)]
    for hour, granted, denied in tallies.by_hour(db, since):
        local = hour.astimezone(zone)
        if local.date() in by_day:
            for count in (by_day[local.date()], by_hour[local.hour]):
                count.granted += granted
                count.denied += denied
    retries = [
        Retrier((person := people.get(db, key)).id, person.name, count)
        for key, count in tallies.retries(db, since, RETRIERS).items()
    ]
    return Traffic(by_day, by_hour, tallies.denials(db, since), retries)
