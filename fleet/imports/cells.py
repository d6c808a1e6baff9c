"""Names, dates, times and weekdays as people type them."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo
from functools import lru_cache

from django.utils.translation import gettext as _

from core.clock import DAY, midnight, on_wall
from core.errors import Refusal
from fleet.models.periods import plausible_day
from fleet.models.rosters import EVERY_DAY

NAMED_MONTHS = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
DAY_WORDS = {name[:length]: str(day) for day, name in enumerate(WEEKDAYS, 1) for length in range(2, 10)}
DAY_SETS = dict.fromkeys(["", "daily", "every day", "all", "每天", "每日"], EVERY_DAY)
DAY_SETS |= {"weekdays": "12345", "工作日": "12345", "weekend": "67", "weekends": "67", "周末": "67"}
NOT_TEXT = re.compile(r"[\x00-\x1f\ufffd]|\A#[A-Z/0]+[!?A]\Z|\A\d[.,]?\d*[eE]\+\d+\Z")


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def name(text: str, column: str, longest: int) -> str:
    if not text:
        raise Refusal(_("“%(column)s” is empty.") % {"column": column})
    if len(text) > longest:
        raise Refusal(_("“%(column)s” is longer than %(limit)d characters.") % {"column": column, "limit": longest})
    if NOT_TEXT.search(text):
        raise Refusal(_("“%(text)s” was damaged by a spreadsheet. Format the column as text.") % {"text": text})
    return text


def day(text: str) -> date:
    found = _day(_split(text)[0])
    plausible_day(found)
    return found


def clock(text: str) -> time:
    pattern = r"(上午|下午)?\s*(\d\d?)(?:[:.h点时]?(\d\d)分?(?::(\d\d)(?:\.\d+)?)?|[点时])?\s*(?:([ap])\.?m\.?)?"
    # A bare fraction is a time that lost its format: 0.25 is 06:00.
    if (found := re.fullmatch(pattern, plain(text).lower())) and not re.match(r"0\.", text):
        hour, minute, half = int(found[2]), int(found[3] or 0), found[1] or found[5]
        hour = hour % 12 + 12 * (half in ("p", "下午")) if half and hour <= 12 else hour
        with suppress(ValueError):
            return time(0 if (hour, minute) == (24, 0) else hour, minute, int(found[4] or 0))
    raise Refusal(_("“%(text)s” is not a time such as 06:30.") % {"text": text[:40]})


def moment(text: str, zone: tzinfo, *, end: bool = False) -> datetime:
    """A date alone means the whole of that day."""
    when, hour = day(text), _split(text)[1]
    with suppress(ValueError):
        if (exact := datetime.fromisoformat(text)).tzinfo:
            return exact.astimezone(UTC).replace(microsecond=0)
    if hour:
        return on_wall(when + DAY * hour.startswith("24"), clock(hour), zone)
    return midnight(when + DAY * end, zone)


def weekdays(text: str) -> str:
    words = plain(text).lower()
    if words in DAY_SETS:
        return DAY_SETS[words]
    words = re.sub(r"\s*(?:[-–—~至到]|\bto\b)\s*", "-", re.sub(r"星期|周|礼拜|\band\b|\.", " ", words))
    words = re.sub("[a-z]+", lambda word: DAY_WORDS.get(word[0], "?"), words)
    words = words.translate(str.maketrans("一二三四五六日天", "12345677"))
    days = set()
    for first, last in re.findall("([1-7])(?:-([1-7]))?", words):
        days |= {str((int(first) - 1 + n) % 7 + 1) for n in range((int(last or first) - int(first)) % 7 + 1)}
    if not days or re.sub(r"[1-7](-[1-7])?|[\s,;/、&+]", "", words):
        raise Refusal(_("“%(text)s” does not name weekdays, as Mon-Fri or Sat, Sun does.") % {"text": text[:40]})
    return "".join(sorted(days))


def _split(text: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.+?)(?:,? |T|(?<=日))((?:[上下]午 ?)?\d\d?:\d\d.*)", plain(text[:60]))
    return (found[1], found[2]) if found else (plain(text[:60]), "")


@lru_cache(maxsize=1024)
def _day(text: str) -> date:
    with suppress(ValueError):
        if found := re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text):
            return date(*map(int, found.groups()))
        if found := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", text):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            if found[2] == "." or first > 12 or first == second:
                return date(year, second, first)
            if second > 12:
                return date(year, first, second)
            raise Refusal(_("“%(text)s” may have the day or the month first. Write it as YYYY-MM-DD.") % {"text": text})
        return date.fromisoformat(text)
    for layout in NAMED_MONTHS:
        with suppress(ValueError):
            return datetime.strptime(re.sub("[-,/ ]+", " ", text), layout).date()  # noqa: DTZ007
    raise Refusal(_("“%(text)s” is not a date such as 2027-03-01.") % {"text": text})
