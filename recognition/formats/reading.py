"""What was read from a file."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Literal

from recognition.errors import Refusal
from recognition.recording import Label, Recording

Clock = Literal["utc", "wall", "none"]


@dataclass(frozen=True)
class Reading:
    """`clock` says what the times of `recording` and `labels` are, once the options have been applied.

    utc: true UTC. wall: a wall clock in an unknown zone, counted as if it were UTC. none: no date; counted from 0.
    Training and scoring need only the spacing, and may use `recording` as it is.
    """

    format: str
    recording: Recording
    labels: list[Label]
    rate_hz: float
    clock: Clock
    zone: tzinfo = UTC
    person: str | None = None

    def in_utc(self) -> Recording:
        """The recording, for callers that store or print true times; refused if the file cannot be placed.

        `classify` calls this, and prints each time as `datetime.fromtimestamp(seconds, reading.zone).isoformat()`:
        in the zone that the user or the file named, and otherwise in UTC. An offset is never made up.
        """
        if self.clock == "wall":
            raise Refusal("The file's times are a wall clock with no zone: give --timezone, such as Asia/Kolkata.")
        if self.clock == "none":
            raise Refusal("The file has no date: give --start, such as 2026-06-01T06:00:00+05:30.")
        return self.recording
