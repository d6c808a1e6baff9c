"""What was read from a file."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from core.errors import Refusal
from recognition.formats.signal import Clock
from recognition.signal.recording import Label, Recording

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def micros(moment: datetime) -> int:
    """Since 1970. A time with no zone is counted as if it were UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(microseconds=1)


@dataclass(frozen=True)
class Rows:
    """The file's rows as they stand: idle-sleep fill, rows of zeros and repeats all count."""

    count: int
    start: int
    seconds: float  # from the first to the last, gaps included
    median_g: float


@dataclass(frozen=True)
class Reading:
    """`clock` says what the times of `recording` and `labels` are, once the options have been applied.

    utc: true UTC. wall: a wall clock in an unknown zone, counted as if it were UTC. none: no date, only spacing.
    Training and scoring need only the spacing, and may use `recording` as it is.
    """

    format: str
    recording: Recording
    labels: list[Label]
    rate_hz: float  # as stated, or else from the median step; 0 for a lone sample
    clock: Clock
    zone: tzinfo
    person: str | None
    rows: Rows

    def in_utc(self) -> Recording:
        """The recording, for callers that store or print true times; refused if the file cannot be placed.

        `classify` calls this, and prints each time as `datetime.fromtimestamp(seconds, reading.zone).isoformat()`:
        in the zone that the user or the file named, and otherwise in UTC. An offset is never made up.
        """
        if self.clock == "wall":
            raise Refusal("The times are a wall clock with no zone: give --timezone, such as Asia/Kolkata or UTC.")
        if self.clock == "none":
            raise Refusal("The samples have no date: give --start, such as 2026-06-01T06:00:00+05:30.")
        return self.recording

    @property
    def start(self) -> datetime | None:
        """The first row's time: with no zone for a wall clock, and None for an undated file."""
        moment = EPOCH + timedelta(microseconds=self.rows.start)
        return {"utc": moment.astimezone(self.zone), "wall": moment.replace(tzinfo=None), "none": None}[self.clock]
