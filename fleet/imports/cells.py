"""Names, dates, times and weekdays as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo
from functools import lru_cache

from django.utils.translation import gettext as _

from core.clock import DAY, midnight, on_wall
from core.errors import Refusal
from core.search import fold
from fleet.models import AbsenceReason
from fleet.models.periods import plausible_day
from fleet.models.rosters import EVERY_DAY

LONGEST_QUOTE = 60  # characters of a cell that a message repeats, and that a date may have

# Control characters, Excel's errors such as #N/A, and a long number that it turned into 8.6E+14.
DAMAGED = re.compile(r"[\x00-\x1f\ufffd]|\A#[A-Z/0]+[!?A]\Z|\A\d[.,]?\d*[eE]\+\d+\Z")
# Saved as plain CSV, a letter that the computer's code page lacks becomes a question mark.
LOST_LETTER = re.compile(r"\?[?\w]")

YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?")
YEAR_LAST = re.compile(r"(?P<first>\d\d?)(?P<separator>[-/.])(?P<second>\d\d?)(?P=separator)(?P<year>\d{4})")
DATE_SERIAL = re.compile(r"[345]\d{4}(?:[.,]\d+)?")  # Excel's count of days; but 50327 may also be 5 March 2027
NAMED_MONTHS = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"]
DATE_AND_TIME = re.compile(r"(?P<date>.+?)(?:,? |T|(?<=日))(?P<time>(?:[上下]午 ?)?\d\d?:\d\d.*)")
CLOCK = re.compile(
    r"""
    (?P<chinese_half>上午|下午)? \s*
    (?P<hour>\d\d?)
    (?: [:.h点时]? (?P<minute>\d\d) 分? (?: :(?P<second>\d\d) (?:\.\d+)? )? | [点时] )? \s*
    (?: (?P<half>[ap]) \.?m\.? )?
    """,
    re.VERBOSE,
)

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
# From "mo" and "mon" to "monday", each as the weekday's digit.
WEEKDAY_DIGITS = {name[:length]: str(digit) for digit, name in enumerate(WEEKDAYS, 1) for length in range(2, 10)}
CHINESE_WEEKDAYS = str.maketrans("一二三四五六日天", "12345677")
NAMED_WEEKS = {
    **dict.fromkeys(["", "daily", "every day", "all", "每天", "每日"], EVERY_DAY),
    **dict.fromkeys(["weekdays", "工作日"], "12345"),
    **dict.fromkeys(["weekend", "weekends", "周末"], "67"),
}

OTHER_REASON_WORDS = {
    AbsenceReason.SICK: ["sickness", "sick leave", "ill", "illness", "病假"],
    AbsenceReason.LEAVE: ["holiday", "vacation", "annual leave", "paid leave", "年假", "休假"],
    AbsenceReason.FAMILY: ["family leave", "parental leave", "maternity leave", "事假", "产假"],
    AbsenceReason.TRAINING: ["course", "培训"],
}


def plain(text: str) -> str:
    """The text with full-width letters and digits as ordinary ones."""
    return unicodedata.normalize("NFKC", text)


def name(text: str, column: str) -> str:
    """The text of a cell that must have some."""
    if not text:
        raise Refusal(_("“%(column)s” is empty.") % {"column": column})
    if DAMAGED.search(text):
        message = _("“%(text)s” was damaged by a spreadsheet. Format the column as text.")
        raise Refusal(message % {"text": text[:LONGEST_QUOTE]})
    if LOST_LETTER.search(text):
        message = _("“%(text)s” lost letters when it was saved. Save the original as xlsx, or as CSV UTF-8.")
        raise Refusal(message % {"text": text[:LONGEST_QUOTE]})
    return text


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """How a file writes 01/02/2027, as its other dates show. None if they do not, or disagree."""
    orders = set()
    for text in set(texts):
        if found := YEAR_LAST.fullmatch(_date_and_time(text)[0]):
            orders.add(_evident_order(found))
    orders.discard(None)
    return orders.pop() if len(orders) == 1 else None


def day(text: str, day_first: bool | None = None) -> date:
    """The date in the cell, without any time of day."""
    found = _date(_date_and_time(text)[0], day_first)
    plausible_day(found)
    return found


def clock(text: str) -> time:
    found = CLOCK.fullmatch(plain(text).lower())
    # A bare fraction is a time that lost its format: 0.25 is 06:00, and not 00:25.
    if found and not text.startswith("0."):
        hour = int(found["hour"])
        minute = int(found["minute"] or 0)
        half = found["chinese_half"] or found["half"]
        if half and hour <= 12:
            hour = hour % 12 + (12 if half in ("p", "下午") else 0)
        if (hour, minute) == (24, 0):
            hour = 0
        with suppress(ValueError):
            return time(hour, minute, int(found["second"] or 0))
    raise Refusal(_("“%(text)s” is not a time such as 06:30.") % {"text": text[:LONGEST_QUOTE]})


def moment(text: str, zone: tzinfo, day_first: bool | None = None, *, end: bool = False) -> datetime:
    """A date and time, in `zone` unless it names its own. A date alone means that day's start, or its `end`."""
    when = day(text, day_first)
    with suppress(ValueError):
        exact = datetime.fromisoformat(text)
        if exact.tzinfo:
            return exact.astimezone(UTC).replace(microsecond=0)
    time_text = _date_and_time(text)[1]
    if not time_text:
        return midnight(when + DAY if end else when, zone)
    return on_wall(when + DAY if time_text.startswith("24") else when, clock(time_text), zone)


def weekdays(text: str) -> str:
    """The ISO digits of the weekdays that the cell names, such as "12345" for Mon-Fri."""
    words = fold(text)
    if words in NAMED_WEEKS:
        return NAMED_WEEKS[words]
    # Bring it down to digits, with a dash for each range.
    words = re.sub(r"星期|周|礼拜|\band\b|\.", " ", words)
    words = re.sub(r"\s*(?:[-–—~至到]|\bto\b)\s*", "-", words)
    words = re.sub("[a-z]+", lambda word: WEEKDAY_DIGITS.get(word[0], "?"), words)
    words = words.translate(CHINESE_WEEKDAYS)
    digits: set[str] = set()
    for first, last in re.findall("([1-7])(?:-([1-7]))?", words):
        week_from_first = (EVERY_DAY * 2)[int(first) - 1 :]  # a range may run over the weekend
        digits.update(week_from_first[: week_from_first.index(last or first) + 1])
    not_understood = re.sub(r"[1-7](-[1-7])?|[\s,;/、&+]", "", words)
    if not digits or not_understood:
        message = _("“%(text)s” does not name weekdays, as Mon-Fri or Sat, Sun does.")
        raise Refusal(message % {"text": text[:LONGEST_QUOTE]})
    return "".join(sorted(digits))


def absence_reason(text: str) -> str:
    for reason in AbsenceReason:
        names = [reason.value, reason.value.replace("_", " "), fold(str(reason.label))]
        if fold(text) in names + OTHER_REASON_WORDS.get(reason, []):
            return reason.value
    reasons = ", ".join(filter(None, AbsenceReason.values))
    message = _("“%(text)s” is not one of these reasons: %(reasons)s.")
    raise Refusal(message % {"text": text[:LONGEST_QUOTE], "reasons": reasons})


def _date_and_time(text: str) -> tuple[str, str]:
    """The cell's two parts. The second may be empty."""
    text = plain(text[:LONGEST_QUOTE])
    found = DATE_AND_TIME.fullmatch(text)
    return (found["date"], found["time"]) if found else (text, "")


def _evident_order(found: re.Match[str]) -> bool | None:
    """Whether the day comes first, if the date itself shows it. Those who write dots put the day first."""
    if int(found["first"]) > 12:
        return True
    if int(found["second"]) > 12:
        return False
    return True if found["separator"] == "." else None


@lru_cache(maxsize=1024)
def _date(text: str, day_first: bool | None) -> date:
    with suppress(ValueError):
        if found := YEAR_FIRST.fullmatch(text):
            return date(*map(int, found.groups()))
        if found := YEAR_LAST.fullmatch(text):
            return _date_with_year_last(found, day_first)
        return date.fromisoformat(text)
    for layout in NAMED_MONTHS:
        with suppress(ValueError):
            return datetime.strptime(re.sub("[-,/ ]+", " ", text), layout).date()  # noqa: DTZ007
    if DATE_SERIAL.fullmatch(text):
        raise Refusal(_("“%(text)s” is a date that lost its format. Format the column as dates.") % {"text": text})
    raise Refusal(_("“%(text)s” is not a date such as 2027-03-01.") % {"text": text})


def _date_with_year_last(found: re.Match[str], day_first: bool | None) -> date:
    year = int(found["year"])
    first = int(found["first"])
    second = int(found["second"])
    if (evident := _evident_order(found)) is not None:
        day_first = evident
    if day_first is None and first != second:
        message = _("“%(text)s” may have the day or the month first. Write it as YYYY-MM-DD.")
        raise Refusal(message % {"text": found[0]})
    return date(year, second, first) if day_first else date(year, first, second)
