"""The three forms of an upload: JSON, CSV and binary. Each gives the same details and recording."""

from base64 import b64decode
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from drf_spectacular.utils import extend_schema_field
from numpy.typing import NDArray
from rest_framework import serializers
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request

from core.clock import to_micros
from core.errors import Refusal
from recognition.formats import ReadOptions, check_gravity, put_in_order
from recognition.signal.recording import LARGEST_MG, MG_PER_UNIT, MICROS, Recording, even_times, to_mg
from uploads import codec
from uploads.api.arrays import parse_upload
from uploads.api.bodies import MOST_SAMPLES, TOO_MANY_SAMPLES, parse_body
from uploads.errors import TooMuch
from uploads.feeds import LOST_PLUS, Delivery, read_own
from uploads.models import Event
from uploads.samples import LAST_MICROS, check_times

JSON = "application/json"
CSV = "text/csv"
FORMS = (JSON, CSV, "application/octet-stream")
FASTEST_HZ = 3200
EVEN_ROW = np.dtype([("mg", "<i2", 3)])
TIMED_ROW = np.dtype([("time", "<i8"), ("mg", "<i2", 3)])


class Moment(serializers.DateTimeField):
    default_error_messages = {"zone": "Give the offset from UTC too, as in 2027-01-02T06:00:00Z."}

    def to_internal_value(self, value: Any) -> datetime:
        return super().to_internal_value(LOST_PLUS.sub("+", value) if isinstance(value, str) else value)

    def enforce_timezone(self, value: datetime) -> datetime:
        if value.tzinfo is None:
            self.fail("zone")
        return value


class Details(serializers.Serializer[Any]):
    """Part of a JSON body; with CSV and binary bodies, the query string."""

    session = serializers.CharField(max_length=200, help_text="Any id, the same for one run of recording.")
    start = Moment(required=False, allow_null=True, help_text="The time of the first sample.")
    rate_hz = serializers.FloatField(required=False, allow_null=True, min_value=5, max_value=FASTEST_HZ)
    unit = serializers.ChoiceField(
        list(MG_PER_UNIT),
        required=False,
        error_messages={"invalid_choice": f'Unknown unit "{{input}}": use one of {", ".join(MG_PER_UNIT)}.'},
    )
    battery = serializers.FloatField(required=False, allow_null=True, min_value=0, max_value=100)
    sent = Moment(required=False, allow_null=True, help_text="The watch's clock at this attempt to send.")


@extend_schema_field({"type": "array", "items": {"type": "array", "items": {"type": "number"}}})
class SamplesField(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> NDArray[np.float64]:
        if not isinstance(data, np.ndarray) or data.ndim != 2:  # see uploads.api.arrays
            raise serializers.ValidationError("Give a list of one or more samples, each three numbers: [x, y, z].")
        return data


@extend_schema_field({"type": "array", "items": {"type": "number"}})
class TimesField(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> NDArray[np.int64]:
        """In microseconds."""
        if not isinstance(data, np.ndarray) or data.ndim != 1:
            raise serializers.ValidationError("Give a list with a number for each sample.")
        return np.asarray(np.rint(data.clip(-1, LAST_MICROS / 1000) * 1000), np.int64)


@extend_schema_field({"type": "string", "format": "byte"})
class Base64(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> bytes:
        try:
            return b64decode(data, validate=True)
        except (TypeError, ValueError):
            raise serializers.ValidationError("Give one string of base64.") from None


class Position(serializers.Serializer[Any]):
    """For the schema only. `uploads.feeds` reads positions and events: it skips what these would refuse."""

    time = serializers.DateTimeField(help_text="ISO 8601 with an offset, or milliseconds since 1970 UTC.")
    lat = serializers.FloatField(min_value=-90, max_value=90, help_text="Degrees in WGS 84.")
    lon = serializers.FloatField(min_value=-180, max_value=180)
    accuracy_m = serializers.FloatField(required=False)


class PositionList(serializers.Serializer[Any]):
    positions = Position(many=True)


class ReportedEvent(Position):
    """A call for help or a fall."""

    kind = serializers.ChoiceField(Event.Kind.values)
    lat = serializers.FloatField(required=False)
    lon = serializers.FloatField(required=False)


class JsonSamples(Details):
    samples = SamplesField(required=False, help_text="[x, y, z] for each sample, with gravity.")
    samples_base64 = Base64(required=False, help_text="In place of samples and unit: a binary body, in base64.")
    times_ms = TimesField(required=False, help_text="In place of start and rate_hz: milliseconds since 1970 UTC.")


class JsonUpload(JsonSamples):
    positions = Position(many=True, required=False)
    events = ReportedEvent(many=True, required=False)


# Making a serializer takes longer than using it, and `run_validation` leaves nothing in it.
_DETAILS = Details()
_JSON_SAMPLES = JsonSamples()


class Sent(NamedTuple):
    details: dict[str, Any]  # as `Details` validated them
    recording: Recording
    data: bytes  # the recording's stored form


def read_upload(request: Request, delivery: Delivery) -> Sent:
    """An upload in any form. Its positions and events go into `delivery`."""
    media_type = request.content_type.partition(";")[0].strip().lower()
    if media_type not in FORMS:
        raise UnsupportedMediaType(media_type, f"Unknown Content-Type {media_type!r}: use one of {', '.join(FORMS)}.")
    if media_type == JSON:
        read = partial(_from_json, delivery=delivery)
    else:
        read = partial(_from_csv if media_type == CSV else _from_binary, query=request.query_params.dict())
    # Checking and encoding take memory too, so they are part of a large body's turn.
    return parse_body(request, lambda body: _checked(*read(body)))


def _checked(details: dict[str, Any], recording: Recording) -> Sent:
    if len(recording) > MOST_SAMPLES:
        raise TooMuch(TOO_MANY_SAMPLES)
    check_times(recording)
    check_gravity(recording.mg, (recording.times[-1] - recording.times[0]) / MICROS)
    return Sent(details, recording, codec.encode(recording))


def _from_json(body: bytes, delivery: Delivery) -> tuple[dict[str, Any], Recording]:
    message = parse_upload(body)
    read_own(message, delivery)
    details = _JSON_SAMPLES.run_validation(message)
    message.clear()  # so that the samples' memory is freed as soon as they are converted
    if "samples_base64" in details:
        return details, _from_rows(details.pop("samples_base64"), details)
    if "samples" not in details:
        raise Refusal("samples: This field is required.")
    values = details.pop("samples")
    times = details.pop("times_ms", None)
    if "unit" not in details:
        raise Refusal(f"unit: Give one of {', '.join(MG_PER_UNIT)}.")
    return details, _placed(to_mg(values, details["unit"]), times, details)


def _from_csv(body: bytes, query: dict[str, Any]) -> tuple[dict[str, Any], Recording]:
    from recognition.formats.files import read_bytes  # it loads pyarrow, which other bodies do not need

    details = _DETAILS.run_validation(query)
    if b"\0" in body[:1000]:
        raise Refusal("The body is not CSV text. If it is gzipped, send Content-Encoding: gzip.")
    if max(body.count(b"\n"), body.count(b"\r")) > MOST_SAMPLES + 100:
        raise TooMuch(TOO_MANY_SAMPLES)
    options = ReadOptions(
        timezone=query.get("timezone"),
        start=details.get("start"),
        unit=details.get("unit"),
        rate_hz=details.get("rate_hz"),
        date_order=query.get("date_order"),
        columns=query.get("columns"),
    )
    return details, read_bytes(body, options).in_utc()


def _from_binary(body: bytes, query: dict[str, Any]) -> tuple[dict[str, Any], Recording]:
    details = _DETAILS.run_validation(query)
    return details, _from_rows(body, details)


def _from_rows(body: bytes, details: dict[str, Any]) -> Recording:
    row = EVEN_ROW if details.get("start") or details.get("rate_hz") else TIMED_ROW
    if not body or len(body) % row.itemsize:
        raise Refusal("A binary body is rows of 6 bytes with start and rate_hz, or of 14 bytes without them.")
    if details.get("unit", "mg") != "mg":
        raise Refusal("unit: A binary body is always in mg.")
    rows = np.frombuffer(body, row)
    times = rows["time"] if row is TIMED_ROW else None
    return _placed(rows["mg"].clip(-LARGEST_MG), times, details)


def _placed(mg: NDArray[np.int16], times: NDArray[np.int64] | None, details: dict[str, Any]) -> Recording:
    """Samples with their own times, in microseconds, or else with even ones from the details."""
    if times is not None:
        if len(times) != len(mg):
            raise Refusal(f"times_ms: There are {len(times)} times for {len(mg)} samples.")
        check_times(Recording(np.array([times.min(), times.max()]), mg[:2]))
        if np.ptp(times) < (len(times) - 1) * MICROS / (2 * FASTEST_HZ):
            raise Refusal(
                "The samples' times are too close together: times_ms is in milliseconds, binary in microseconds."
            )
        return put_in_order(times.copy(), mg, details.get("rate_hz"))[0]
    if not details.get("start") or not np.isfinite(details.get("rate_hz") or np.nan):
        raise Refusal("Give both start and rate_hz, or a time for each sample.")
    return Recording(even_times(to_micros(details["start"]), details["rate_hz"], len(mg)), mg)
