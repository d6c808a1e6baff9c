"""The Sensor Logger app: its CSV files, and the messages of its HTTP push."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.gravity import likeliest_unit
from recognition.formats.limits import MAX_JSON_BYTES, Source
from recognition.formats.options import DEFAULTS, ReadOptions
from recognition.formats.reading import make_readings
from recognition.formats.signal import LARGEST_VALUE, METRIC, G, Piece, Signal
from recognition.formats.tables.columns import find_named, triples
from recognition.signal.recording import Recording

if TYPE_CHECKING:  # they load pyarrow, which a push does not need
    from recognition.formats.tables.layout import Layout
    from recognition.formats.tables.text import TextTable

Streams = dict[str, list[Any]]  # a push's entries by sensor, named in lower case without spaces

APPLE = "sensorlogger-apple"
WEAR_OS = "sensorlogger-wearos"
# The watch's streams that have gravity in them, best first.
WATCH_STREAMS = {"wristmotion": APPLE, "watchtotalacceleration": WEAR_OS, "watchaccelerometeruncalibrated": APPLE}
MEMBER_FORMATS = {f"{stream}.csv": format for stream, format in WATCH_STREAMS.items()}
FROM_WATCH = ("watch", "wrist", "heart")
PHONE_MOTION = ("accelerometer", "totalacceleration", "gravity", "gyroscope", "orientation", "magnetometer")
SWITCH_ON = "switch on Wrist Motion and Heart Rate (Apple Watch) or Watch Total Acceleration (Wear OS)"
USUAL_RATE_HZ = 100


def csv_layout(table: "TextTable", layout: "Layout", options: ReadOptions) -> "Layout | None":
    """The app's layout, or None if the table is not the app's. In Wrist Motion, acceleration lacks its gravity."""
    if find_named(table.names, ("secondselapsed", "rotationratex")) is None:
        return None
    gravity = next((axes for stem, axes in triples(table.names).items() if stem.startswith("gravity")), None)
    x, _, z = layout.axes
    is_apple = gravity or x < z  # Wear OS writes z, y, x
    return replace(layout, format=APPLE if is_apple else WEAR_OS, gravity=gravity)


def read_push(message: dict[str, Any]) -> Recording | None:
    """The watch's samples in one parsed message, in UTC; None if it holds none. Nothing else in it is kept.

    Refused if the phone's motion sensors are sending and the watch is not, which its wearer needs to be told.
    """
    streams = _streams([message])
    if signal := _push_signal(streams):
        return make_readings(signal, DEFAULTS)[0].recording
    phone_sends = any(name.startswith(PHONE_MOTION) for name in streams)
    watch_sends = any(name.startswith(FROM_WATCH) for name in streams)
    if phone_sends and not watch_sends:
        raise Refusal(
            f"Only the phone's sensors are arriving, and they are not used. Switch them off, and {SWITCH_ON}."
        )
    return None


def read_push_file(source: Source) -> Signal:
    """One saved message, or a list of them."""
    data = bytearray()
    for chunk in source.chunks():
        data += chunk
        if len(data) > MAX_JSON_BYTES:
            raise Refusal(f"The file holds more than the limit of {MAX_JSON_BYTES // 10**6} MB of JSON: export CSV.")
    try:
        parsed = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise Refusal(f"The file is not valid JSON: {error}.") from None
    if signal := _push_signal(_streams(parsed if isinstance(parsed, list) else [parsed])):
        return signal
    raise Refusal(f"The message holds no acceleration from a watch: in Sensor Logger, {SWITCH_ON}.")


@contextmanager
def _refusing_other_shapes() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        message = "Not a Sensor Logger message: it needs a payload of entries with name, time and values."
        raise Refusal(message) from None


def _streams(messages: list[Any]) -> Streams:
    streams: Streams = defaultdict(list)
    with _refusing_other_shapes():
        for message in messages:
            for name, entries in groupby(message["payload"], itemgetter("name")):
                streams["".join(name.lower().split())].extend(entries)
    return streams


def _push_signal(streams: Streams) -> Signal | None:
    """The best of the watch's streams, or None if there is none with a sample."""
    name = next((name for name in WATCH_STREAMS if name in streams), None)
    if not name:
        return None
    entries = streams[name]
    with _refusing_other_shapes():
        times = np.array([int(entry["time"]) // 1000 for entry in entries], np.int64)
        if name == "wristmotion":
            near_one_g = _vectors(entries, ("gravityX", "gravityY", "gravityZ"))
            values = near_one_g + _vectors(entries, ("accelerationX", "accelerationY", "accelerationZ"))
        else:
            values = _vectors(entries, ("x", "y", "z"))
            near_one_g = values
    usable = np.isfinite(values).all(axis=1) & values.any(axis=1)
    if not usable.any():
        return None
    # A message does not state its unit. Apple's depends on a setting in the app.
    unit = METRIC if WATCH_STREAMS[name] == WEAR_OS else likeliest_unit(near_one_g[usable], (G, METRIC))
    # Samples that all share one stamp show no rate to spread them by.
    rate_hz = USUAL_RATE_HZ if times.min() == times.max() else None
    return Signal("sensorlogger-push", [Piece(times, values)], "utc", (unit,), rate_hz)


def _vectors(entries: list[Any], keys: tuple[str, str, str]) -> NDArray[np.float64]:
    """The values under `keys`, of shape (entries, 3), with NaN for a null."""
    vectors = map(itemgetter(*keys), map(itemgetter("values"), entries))
    rows = np.array(list(chain.from_iterable(vectors)), np.float64).reshape(len(entries), 3)
    return np.where(abs(rows) < LARGEST_VALUE, rows, np.nan)
