"""Counts of the log's grants and denials, which triggers keep up to date."""

from datetime import UTC, datetime

from accessd.core.events import EventType
from accessd.store.database import Database

MAX_RETRIES = 2000  # the newest, so that a door with very many costs no more


def by_hour(db: Database, since: datetime) -> list[tuple[datetime, int, int]]:
    """Each hour's start, grants and denials."""
    rows = db.run(
        "SELECT hour, sum(count * (type = ?1)), sum(count * (type != ?1)) FROM tallies"
        " WHERE hour >= ?2 GROUP BY hour",
        *(EventType.ACCESS_GRANTED, _hour(since)),
    )
    return [(datetime.fromisoformat(f"{hour}:00Z"), yes, no) for hour, yes, no in rows]


def denials(db: Database, since: datetime) -> dict[str, int]:
    """By reason, the commonest first."""
    sql = "SELECT reason, sum(count) FROM tallies WHERE hour >= ? AND type = ? GROUP BY 1"
    return dict(db.run(f"{sql} ORDER BY 2 DESC", _hour(since), EventType.ACCESS_DENIED))


def retries(db: Database, since: datetime, limit: int) -> dict[int, int]:
    """By the keys of the active who have a face, the most first."""
    newest = f"SELECT seq, person FROM retries ORDER BY seq DESC LIMIT {MAX_RETRIES}"
    rows = db.run(
        f"SELECT person, count(*) FROM ({newest}) AS retry"
        " WHERE seq >= (SELECT min(first) FROM log_hours WHERE hour >= ?) GROUP BY person"
        " HAVING EXISTS (SELECT 1 FROM faces WHERE faces.person = retry.person)"
        " AND (SELECT status FROM people WHERE key = person) = 'active'"
        " ORDER BY 2 DESC LIMIT ?",
        *(_hour(since), limit),
    )
    return dict(rows)


def _hour(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H}"
