"""What a user can tell the readers that a file does not say itself, and the refusal that asks for it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from core.errors import Refusal
from recognition.signal.recording import MG_PER_UNIT

Option = Literal["timezone", "start", "unit", "rate_hz", "date_order", "columns"]
COLUMN_ROLES = ("time", "x", "y", "z", "label", "person")
COLUMNS_EXAMPLE = "time=1,x=2,y=3,z=4"


class OptionNeeded(Refusal):
    """A refusal that the user can answer through `option`, a field of `ReadOptions`.

    The message asks in plain words, so a page shows it as it is. A command adds its flag, and an API its parameter.
    """

    def __init__(self, message: str, option: Option) -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True)
class ReadOptions:
    timezone: str | None = None  # IANA name of the zone that a wall clock was set to
    start: datetime | None = None  # the first sample's time, for a file with no date
    unit: str | None = None  # g, mg or m/s2; by default the header or the magnitude decides
    rate_hz: float | None = None  # for a file with no times
    date_order: Literal["dmy", "mdy"] | None = None  # for dates such as 01/02/2026
    columns: str | None = None  # which column is which; see `parse_columns`
    site_timezone: str | None = None  # not the user's word: it applies only if they and the file name no zone

    def __post_init__(self) -> None:
        if self.rate_hz is not None:
            checked_rate(self.rate_hz)
        if self.unit and self.unit not in MG_PER_UNIT:
            raise OptionNeeded(f"Unknown unit {self.unit!r}: use one of {', '.join(MG_PER_UNIT)}.", "unit")
        if self.date_order and self.date_order not in ("dmy", "mdy"):
            raise OptionNeeded(f"Unknown date order {self.date_order!r}: use dmy or mdy.", "date_order")
        if self.columns:
            parse_columns(self.columns)
        zone_named(self.timezone)
        zone_named(self.site_timezone)


def checked_rate(rate_hz: float) -> float:
    """`rate_hz`, if raw samples can come at that rate."""
    if not 2 <= rate_hz <= 10_000:
        raise Refusal(f"A rate of {rate_hz:g} Hz is not that of raw samples, which come 2 to 10,000 times a second.")
    return float(rate_hz)


def zone_named(name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        message = f"Unknown time zone {name!r}: give a name such as Asia/Kolkata or UTC."
        raise OptionNeeded(message, "timezone") from None


def parse_columns(typed: str) -> dict[str, str]:
    """The column that the user gives each role, as its name in the header or its number from 1.

    They type either pairs, `x=4,y=5,z=acc_z`, or the role of each column in turn, `person,-,time,x,y,z`.
    """
    columns: dict[str, str] = {}
    for number, part in enumerate(typed.replace("，", ",").split(","), start=1):
        role, equals, column = part.partition("=")
        role = role.strip().lower()
        if not equals and role in ("", "-"):
            continue
        if role not in COLUMN_ROLES:
            roles = ", ".join(COLUMN_ROLES)
            raise OptionNeeded(
                f"{role[:40]!r} is none of {roles}. Name the columns as in {COLUMNS_EXAMPLE}.", "columns"
            )
        if role in columns:
            raise OptionNeeded(f"Two columns are named as {role}.", "columns")
        columns[role] = column.strip() if equals else str(number)
    if not columns.keys() >= {"x", "y", "z"}:
        raise OptionNeeded(f"Name the columns for all of x, y and z, as in {COLUMNS_EXAMPLE}.", "columns")
    return columns


DEFAULTS = ReadOptions()
