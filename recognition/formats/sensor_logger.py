"""The Sensor Logger app's HTTP push. Its CSV files are among the text formats."""

from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.finish import finish
from recognition.formats.gravity import likeliest_unit
from recognition.formats.limits import MAX_JSON_BYTES, Source
from recognition.formats.options import DEFAULTS
from recognition.formats.signal import METRIC, G, Piece, Signal
from recognition.signal.recording import Recording

# The watch's streams that have gravity in them, best first. The others are the phone's, or other sensors.
WATCH_STREAMS = ("wristmotion", "watchtotalacceleration", "watchaccelerometeruncalibrated")
USUAL_RATE_HZ = 100


def read_push(message: dict[str, Any]) -> Recording | None:
    """The watch's samples in one parsed message, in UTC; None if it holds none. Nothing else in it is kept."""
    signal = push_signal([message])
    return finish(signal, DEFAULTS)[0].recording if signal else None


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
    if signal := push_signal(parsed if isinstance(parsed, list) else [parsed]):
        return signal
    raise Refusal("The message holds no acceleration from a watch: turn on Wrist Motion in Sensor Logger.")


def push_signal(messages: list[Any]) -> Signal | None:
    try:
        streams: dict[str, list[Any]] = {}
        for message in messages:
            for entry in message["payload"]:
                streams.setdefault("".join(entry["name"].lower().split()), []).append(entry)
        name = next((name for name in WATCH_STREAMS if name in streams), None)
        if not name:
            return None
        entries = streams[name]
        times = np.array([int(entry["time"]) // 1000 for entry in entries], np.int64)
        yardstick = vectors(entries, ("gravityX", "gravityY", "gravityZ") if name == "wristmotion" else ("x", "y", "z"))
        movement = vectors(entries, ("accelerationX", "accelerationY", "accelerationZ")) if name == "wristmotion" else 0
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise Refusal(
            "Not a Sensor Logger message: it needs a payload of entries with name, time and values."
        ) from None
    values = yardstick + movement
    usable = np.isfinite(values).all(axis=1) & values.any(axis=1)
    if not usable.any():
        return None
    unit = METRIC if name == "watchtotalacceleration" else likeliest_unit(yardstick[usable], (G, METRIC))
    rate_hz = USUAL_RATE_HZ if times.min() == times.max() else None  # only to spread them by
    return Signal("sensorlogger-push", [Piece(times, values)], "utc", (unit,), rate_hz)


def vectors(entries: list[Any], keys: tuple[str, str, str]) -> NDArray[np.float64]:
    """A null is a missing sample."""
    rows = np.array([[entry["values"][key] for key in keys] for entry in entries], np.float64).reshape(len(entries), 3)
    return np.where(abs(rows) < 1e9, rows, np.nan)
