"""The track points of a GPX file, of version 1.0 or 1.1."""

from pathlib import Path
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from core.errors import Refusal
from core.text import decode_text

LARGEST_BYTES = 50 * 10**6
MOST_POINTS = 500_000
MOST_ELEMENTS = 4 * MOST_POINTS  # and as many attributes
MOST_NAMES = 1_000
LONGEST_TAG = 500_000  # or text; in characters
DEEPEST = 32
SNIFFED_BYTES = 4096


class TrackPoint(NamedTuple):
    """As the file writes them. GPX gives times in UTC, and degrees in WGS 84."""

    time: str
    lat: str
    lon: str


def is_gpx(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(SNIFFED_BYTES).replace(b"\0", b"")  # so that UTF-16 is known too
    return b"<gpx" in head or b":gpx " in head


def read_track_points(path: Path) -> list[TrackPoint]:
    """Those of all tracks, in the file's order. Routes and waypoints are plans, not places where someone was."""
    if path.stat().st_size > LARGEST_BYTES:
        raise Refusal(f"The GPX file is over the limit of {LARGEST_BYTES // 10**6} MB: split it by day.")
    text = decode_text(path.read_bytes()).text.lstrip()
    _check_markup(text)
    collector = _Collector()
    parser = expat.ParserCreate(intern=collector.names)
    parser.buffer_text = True  # or else each line of text costs a call
    parser.StartElementHandler = collector.start
    parser.EndElementHandler = collector.end
    parser.CharacterDataHandler = collector.text
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        # In one piece: fed in parts, expat reads a long attribute again for each of them.
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise Refusal(f"The GPX file is damaged or cut short: {error}.") from None
    if not collector.points:
        raise Refusal("The GPX file holds no track: export the recorded track, not a route or waypoints.")
    return collector.points


def _check_markup(text: str) -> None:
    """Refuse by counting what would take seconds to parse. Expat reads all of a tag's attributes before it reports."""
    elements = text.count("<") - text.count("</")
    if max(elements, text.count("=")) > MOST_ELEMENTS:
        raise Refusal(f"The GPX file holds over {MOST_ELEMENTS:,} elements or attributes: split it by day.")
    position = 0
    while len(text) - position > LONGEST_TAG:
        position = text.rfind("<", position + 1, position + LONGEST_TAG + 1)
        if position < 0:
            raise Refusal(f"The GPX file has a tag or a text of over {LONGEST_TAG:,} characters.")


def _refuse_doctype(*_: object) -> NoReturn:
    raise Refusal("The file declares a document type, which GPX never does.")


class _Collector:
    def __init__(self) -> None:
        self.points: list[TrackPoint] = []
        self.names: dict[str, str] = {}  # of elements and attributes; expat keeps each that it meets here
        self.open_elements: list[str] = []
        self.attributes: dict[str, str] = {}  # of the open point
        self.time = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.open_elements.append(name.rpartition(":")[2])
        if len(self.open_elements) > DEEPEST:
            raise Refusal(f"The GPX file nests its elements over {DEEPEST} deep.")
        if len(self.names) > MOST_NAMES:
            raise Refusal(f"The GPX file uses over {MOST_NAMES:,} different names for its elements and attributes.")
        if self.open_elements[-1] == "trkpt":
            self.attributes = attributes
            self.time = ""

    def text(self, text: str) -> None:
        if self.open_elements[-2:] == ["trkpt", "time"]:
            self.time = (self.time + text).strip()[:50]

    def end(self, name: str) -> None:
        if self.open_elements.pop() != "trkpt":
            return
        if len(self.points) == MOST_POINTS:
            raise Refusal(f"The GPX file holds over {MOST_POINTS:,} points: split it by day.")
        self.points.append(TrackPoint(self.time, self.attributes.get("lat", ""), self.attributes.get("lon", "")))
