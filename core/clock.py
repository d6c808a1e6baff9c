"""The database speaks in datetimes, the one-second grid in seconds since 1970."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo

DAY = timedelta(days=1)
HOUR_S = 3600
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def to_second(moment: datetime) -> int:
    return int(moment.timestamp())


def from_second(second: float) -> datetime:
    return datetime.fromtimestamp(second, UTC)


def to_micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + int(micros) * MICROSECOND


def on_wall(day: date, clock: time, zone: tzinfo) -> datetime:
    """In UTC, because differences within one zone ignore daylight saving."""
    return datetime.combine(day, clock, zone).astimezone(UTC)


def midnight(day: date, zone: tzinfo) -> datetime:
    return on_wall(day, time(), zone)


def dates(first: date, last: date) -> Iterator[date]:
    return (first + n * DAY for n in range((last - first).days + 1))
