"""What a user can tell the readers that a file does not say itself."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from core.errors import Refusal
from recognition.signal.recording import MG_PER_UNIT


def checked_rate(rate_hz: float) -> float:
    if not 2 <= rate_hz <= 10_000:
        raise Refusal(f"A rate of {rate_hz:g} Hz is not that of raw samples, which come 2 to 10,000 times a second.")
    return float(rate_hz)


@dataclass(frozen=True)
class ReadOptions:
    timezone: str | None = None  # IANA name of the zone that a wall clock was set to
    start: datetime | None = None  # the first sample's time, for a file with no date
    unit: str | None = None  # g, mg or m/s2; by default the header or the magnitude decides
    rate_hz: float | None = None  # for a file with no times
    date_order: Literal["dmy", "mdy"] | None = None  # for dates such as 01/02/2026

    def __post_init__(self) -> None:
        if self.rate_hz is not None:
            checked_rate(self.rate_hz)
        if self.unit and self.unit not in MG_PER_UNIT:
            raise Refusal(f"Unknown unit {self.unit!r}: use one of {', '.join(MG_PER_UNIT)}.")
        if self.date_order and self.date_order not in ("dmy", "mdy"):
            raise Refusal(f"Unknown date order {self.date_order!r}: use dmy or mdy.")
        _ = self.zone

    @property
    def zone(self) -> ZoneInfo | None:
        try:
            return ZoneInfo(self.timezone) if self.timezone else None
        except (KeyError, ValueError, OSError):
            raise Refusal(f"Unknown time zone {self.timezone!r}: give a name such as Asia/Kolkata or UTC.") from None


DEFAULTS = ReadOptions()
