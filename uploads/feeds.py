"""What each kind of sender says of positions and events, read into one form: a `Delivery`.

A point that cannot be used is skipped with a reason, and costs no other. An event is kept whatever else is wrong.
"""

import re
from collections.abc import Iterator, Mapping, Sized
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby
from math import isfinite
from operator import methodcaller
from typing import Any

import numpy as np

from core.clock import from_micros
from core.errors import Refusal
from uploads import fixes
from uploads.errors import TooMuch
from uploads.events import Reported
from uploads.fixes import DAY_MS, FIX, Fixes, Place
from uploads.models import Event

MOST_POSITIONS = 100_000
MOST_DAYS = 31
MOST_EVENTS = 100
SMALLEST_MS = 10**11  # a number of this size is 1973 in milliseconds, and the year 5138 in seconds
TRACCAR_ALARMS = {"sos": Event.Kind.SOS, "falldown": Event.Kind.FALL}
FIX_HOLDS_FOR = timedelta(minutes=5)  # an older one no longer says where an alarm came from
LOST_PLUS = re.compile(r"(?<=.{16}) (?=\d\d:\d\d\Z)")  # in a query string, an unescaped + arrives as a space


@dataclass
class Delivery:
    """The positions and events of one request."""

    points: list[tuple[int, int, int, int]] = field(default_factory=list)  # rows of FIX, as they came
    events: list[Reported] = field(default_factory=list)
    battery: float | None = None  # per cent
    skipped: int = 0
    reason: str = ""  # why the first was skipped

    def as_fixes(self) -> Fixes:
        return fixes.join([np.array(self.points, FIX)])

    @property
    def warning(self) -> str:
        """What was skipped, in words."""
        return self.reason + (f" In all, {self.skipped:,} were skipped." if self.skipped > 1 else "")

    def skip(self, reason: str, count: int = 1) -> None:
        self.skipped += count
        self.reason = self.reason or reason

    @contextmanager
    def skipping(self, what: str) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.skip(f"{what}: {refusal}")

    def add_position(self, time: object, lat: object, lon: object, accuracy_m: object = None) -> None:
        """Add a position as a feed gives it. A time without an offset is in UTC."""
        try:  # `skipping` would take longer than the reading itself
            self.points.append(fixes.fix(read_time(time, assume_utc=True), read_place(lat, lon, accuracy_m)))
        except Refusal as refusal:
            self.skip(f"A position: {refusal}")

    def add_event(self, kind: Event.Kind, time: object, *place: object) -> None:
        """Add an event, with as much of its time and place as can be read."""
        reported = Reported(kind, None, None)
        with suppress(Refusal):
            reported = reported._replace(stated=read_time(time, assume_utc=True))
        with suppress(Refusal):
            reported = reported._replace(place=read_place(*place) if place else None)
        self.events.append(reported)

    def add_alarms(self, alarms: object, time: object, *place: object) -> None:
        """Add the events among Traccar's alarms, which it lists with commas."""
        named = {name.strip().lower() for name in alarms.split(",")} if isinstance(alarms, str) else set()
        for name, kind in TRACCAR_ALARMS.items():
            if name in named:
                self.add_event(kind, time, *place)

    def set_battery(self, level: object, full: float = 100) -> None:
        number = _number(level)
        if number is not None and 0 <= number <= full:
            self.battery = round(number * 100 / full)


def read_time(value: object, *, assume_utc: bool = False) -> datetime:
    """ISO 8601, or seconds or milliseconds since 1970."""
    try:
        has_colon = isinstance(value, str) and ":" in value  # quicker to see than that it is no number
        if not has_colon and (number := _number(value)) is not None:
            return from_micros(round(number * (1000 if abs(number) >= SMALLEST_MS else 10**6)))
        text = str(value)[:50].strip()
        moment = datetime.fromisoformat(LOST_PLUS.sub("+", text) if " " in text else text)
        if moment.tzinfo:
            return moment.astimezone(UTC)
        if not assume_utc:
            raise Refusal("Give the time's offset from UTC too, as in 2027-01-02T06:00:00Z.")
        return moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Refusal("The time must be ISO 8601, or seconds or milliseconds since 1970.") from None


def read_place(lat: object = None, lon: object = None, accuracy_m: object = None) -> Place:
    """An accuracy that is missing, zero or negative is unknown."""
    latitude = _number(lat)
    longitude = _number(lon)
    if latitude is None or abs(latitude) > 90:
        raise Refusal("The latitude must be a number of degrees from -90 to 90.")
    if longitude is None or abs(longitude) > 180:
        raise Refusal("The longitude must be a number of degrees from -180 to 180.")
    if latitude == longitude == 0:
        raise Refusal("Latitude 0 and longitude 0 are what a receiver reports before it has a fix.")
    accuracy = _number(accuracy_m)
    return Place(latitude, longitude, min(accuracy, 1e5) if accuracy and accuracy > 0 else None)


def _number(value: object) -> float | None:
    if not isinstance(value, (str, float, int)) or isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if isfinite(number) else None


def _part(message: object, *path: str) -> Mapping[str, Any]:
    """The object at this path in a JSON message, or an empty one."""
    for key in path:
        message = message.get(key) if isinstance(message, dict) else None
    return message if isinstance(message, dict) else {}


def read_own(message: Mapping[str, Any], delivery: Delivery) -> None:
    """Add the `positions` and `events` of Broomline's own API. The events are there even if it then refuses."""
    for number, item in enumerate(_listed(delivery, message, "events", MOST_EVENTS), start=1):
        with delivery.skipping(f"Event {number}"):
            delivery.events += read_own_event(_part(item)).events
    for number, item in enumerate(_listed(delivery, message, "positions", MOST_POSITIONS), start=1):
        point = _part(item)
        try:  # `skipping` would take longer than the reading itself
            place = read_place(point.get("lat"), point.get("lon"), point.get("accuracy_m"))
            delivery.points.append(fixes.fix(read_time(point.get("time")), place))
        except Refusal as refusal:
            delivery.skip(f"Position {number}: {refusal}")
    _check_days(delivery)


def read_own_event(event: Mapping[str, Any]) -> Delivery:
    kind = str(event.get("kind")).lower()
    if kind not in Event.Kind.values:
        raise Refusal(f"kind: Give one of {', '.join(Event.Kind.values)}.")
    delivery = Delivery()
    delivery.add_event(Event.Kind(kind), event.get("time"), event.get("lat"), event.get("lon"), event.get("accuracy_m"))
    return delivery


def _listed(delivery: Delivery, message: Mapping[str, Any], key: str, most: int) -> list[Any]:
    items = message.get(key) or []
    if not isinstance(items, list):
        delivery.skip(f"{key}: Give a list.")
        return []
    _check_count(items, most, key)
    return items


def _check_count(items: Sized, most: int, what: str) -> None:
    if len(items) > most:
        raise TooMuch(f"The body holds over {most:,} {what}: send them in several requests.")


def _check_days(delivery: Delivery) -> None:
    """Each day of positions takes queries of its own, and other senders wait for those."""
    if len({time_ms // DAY_MS for time_ms, *_ in delivery.points}) > MOST_DAYS:
        raise TooMuch(f"The positions lie on over {MOST_DAYS} days: send them in several requests.")


def read_osmand(values: Mapping[str, str]) -> Delivery:
    """Traccar Client's query string (before version 9) or form (from version 10), by the OsmAnd protocol."""
    lat, _, lon = values.get("location", "").partition(",")
    place = values.get("lat", lat), values.get("lon", lon), values.get("accuracy")
    has_fix = bool(place[0] or place[1]) and values.get("valid", "").lower() not in ("false", "0")
    delivery = Delivery()
    if has_fix:  # or else it is a heartbeat
        delivery.add_position(values.get("timestamp"), *place)
    delivery.add_alarms(values.get("alarm"), values.get("timestamp"), *(place if has_fix else ()))
    delivery.set_battery(values.get("batt"))
    return delivery


def read_traccar_json(message: Mapping[str, Any]) -> Delivery:
    """Traccar Client 9."""
    if not (location := _part(message, "location")):
        raise Refusal("Not a Traccar Client message: it has no location.")
    coords = _part(location, "coords")
    place = coords.get("latitude"), coords.get("longitude"), coords.get("accuracy")
    delivery = Delivery()
    if coords:
        delivery.add_position(location.get("timestamp"), *place)
    alarm = _part(location, "extras").get("alarm") or location.get("alarm")
    delivery.add_alarms(alarm, location.get("timestamp"), *place)
    delivery.set_battery(_part(location, "battery").get("level"), full=1)
    return delivery


def read_forwarded(message: Mapping[str, Any]) -> tuple[str, Delivery]:
    """The device's identifier, and what a Traccar server forwards of it: a position, an event or both."""
    identifier = _part(message, "device").get("uniqueId")
    if not isinstance(identifier, str):
        raise Refusal("Not a Traccar server's message: it has no device.uniqueId. Set forward.type to json.")
    position = _part(message, "position")
    event = _part(message, "event")
    has_fix = bool(position.get("valid"))
    place = (position.get("latitude"), position.get("longitude"), position.get("accuracy")) if has_fix else ()
    delivery = Delivery()
    if has_fix:
        delivery.add_position(position.get("fixTime"), *place)
    # A message without a new fix repeats the last one's time, so an alarm is dated by the device's clock.
    alarms = _part(event or position, "attributes").get("alarm")
    alarm_time = event.get("eventTime") if event else position.get("deviceTime")
    delivery.add_alarms(alarms, alarm_time, *(() if _is_stale(position.get("fixTime"), alarm_time) else place))
    delivery.set_battery(_part(position, "attributes").get("batteryLevel"))
    return identifier, delivery


def _is_stale(fix_time: object, alarm_time: object) -> bool:
    """Whether a fix is known to be much older than an alarm. Its place would send help to where the caller has left."""
    try:
        return read_time(alarm_time, assume_utc=True) - read_time(fix_time, assume_utc=True) > FIX_HOLDS_FOR
    except Refusal:
        return False


def read_owntracks(message: Mapping[str, Any]) -> Delivery:
    delivery = Delivery()
    if message.get("_type") == "location":
        delivery.add_position(message.get("tst"), message.get("lat"), message.get("lon"), message.get("acc"))
        delivery.set_battery(message.get("batt"))
    elif message.get("_type") == "encrypted":
        raise Refusal("The message is encrypted. Clear the encryption key in OwnTracks: HTTPS protects it.")
    return delivery


def read_sensor_logger(message: Mapping[str, Any]) -> Delivery:
    """The watch's location in a Sensor Logger message or, if it has none, the phone's."""
    streams: dict[str, list[Mapping[str, Any]]] = {"watchlocation": [], "location": []}
    payload = message.get("payload")
    if not isinstance(payload, list):
        payload = []
    objects = [entry for entry in payload if isinstance(entry, dict)]
    # A sensor's entries come in runs, so its name is looked at once for each.
    for name, run in groupby(objects, methodcaller("get", "name")):
        if isinstance(name, str):
            streams.get(name.lower().replace(" ", ""), []).extend(run)
    entries = streams["watchlocation"] or streams["location"]
    _check_count(entries, MOST_POSITIONS, "positions")
    delivery = Delivery()
    for entry in entries:
        values = _part(entry, "values")
        accuracy_m = _number(values.get("horizontalAccuracy"))
        nanoseconds = _number(entry.get("time"))
        if accuracy_m is None or accuracy_m >= 0:  # a negative one marks the fix as invalid
            time_ms = nanoseconds and round(nanoseconds / 10**6)
            delivery.add_position(time_ms, values.get("latitude"), values.get("longitude"), accuracy_m)
    _check_days(delivery)
    return delivery
