"""The track points of a GPX file, of version 1.0 or 1.1."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from core.errors import Refusal
from core.text import decode_text

LARGEST_BYTES = 50 * 10**6
MOST_POINTS = 500_000
MOST_ELEMENTS = 4 * MOST_POINTS  # and as many attributes
MOST_NAMES = 1_000
LONGEST_TAG = 500_000  # or text; in characters
DEEPEST = 32
LONGEST_TIME = 50  # characters
SNIFFED_BYTES = 4096
PART = 2**20  # characters. Expat reads an unfinished tag again with each part, so they must not be short
# Comments, CDATA sections and processing instructions, which may hold what only looks like a tag.
NO_TAGS = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<\?.*?(?:\?>|\Z)", re.DOTALL)

# Time, latitude and longitude, as the file writes them. GPX gives times in UTC, and degrees in WGS 84.
TrackPoint = tuple[str, str, str]


def is_gpx(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(SNIFFED_BYTES).replace(b"\0", b"")  # so that UTF-16 is known too
    return b"<gpx" in head or b":gpx " in head


def read_track_points(path: Path) -> Iterator[TrackPoint]:
    """Those of all tracks, in the file's order. Routes and waypoints are plans, not places where someone was.

    They come as they are parsed, so the file may still be refused after the last.
    """
    if path.stat().st_size > LARGEST_BYTES:
        raise Refusal(f"The GPX file is over the limit of {LARGEST_BYTES // 10**6} MB: split it by day.")
    text = decode_text(path.read_bytes()).text.lstrip()
    _check_markup(text)
    points: list[TrackPoint] = []
    parser = _parser_that_fills(points)
    count = 0
    for first in range(0, len(text), PART):
        try:
            parser.Parse(text[first : first + PART], first + PART >= len(text))
        except expat.ExpatError as error:
            raise Refusal(f"The GPX file is damaged or cut short: {error}.") from None
        count += len(points)
        _check_count(count)
        yield from points
        points.clear()
    if not count:
        raise Refusal("The GPX file holds no track: export the recorded track, not a route or waypoints.")


def _check_count(points: int) -> None:
    if points > MOST_POINTS:
        raise Refusal(f"The GPX file holds over {MOST_POINTS:,} points: split it by day.")


def _check_markup(text: str) -> None:
    """Refuse by counting what would take seconds to parse. Expat reads all of a tag's attributes before it reports."""
    elements = text.count("<") - text.count("</")
    if max(elements, text.count("=")) > MOST_ELEMENTS:
        raise Refusal(f"The GPX file holds over {MOST_ELEMENTS:,} elements or attributes: split it by day.")
    ends_early = "gpx>" not in text[-SNIFFED_BYTES:]  # if not, expat will say in which line the damage lies
    if ends_early or text.count("<trkpt ") > MOST_POINTS:
        tags = NO_TAGS.sub("", text)
        _check_count(tags.count("<trkpt "))
        if ends_early and tags.count("<") > 2 * tags.count("</") + tags.count("/>"):
            raise Refusal("The GPX file is damaged or cut short: it ends before its elements do.")
    position = 0
    while len(text) - position > LONGEST_TAG:
        position = text.rfind("<", position + 1, position + LONGEST_TAG + 1)
        if position < 0:
            raise Refusal(f"The GPX file has a tag or a text of over {LONGEST_TAG:,} characters.")


def _refuse_doctype(*_: object) -> NoReturn:
    raise Refusal("The file declares a document type, which GPX never does.")


def _parser_that_fills(points: list[TrackPoint]) -> expat.XMLParserType:
    """Its handlers run for millions of elements, so they do little, and only a point's time has one for its text."""
    names: dict[str, str] = {}  # of elements and attributes; expat keeps each that it meets here
    parser = expat.ParserCreate(intern=names)
    open_elements = [""]  # the document itself comes first
    point: dict[str, str] = {}  # the attributes of the open one
    time_parts: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal point
        if ":" in name:
            name = name.rpartition(":")[2]
        if name == "trkpt":
            point = attributes
            time_parts.clear()
        elif name == "time" and open_elements[-1] == "trkpt":
            parser.CharacterDataHandler = time_parts.append
        open_elements.append(name)
        if len(open_elements) > DEEPEST + 1:
            raise Refusal(f"The GPX file nests its elements over {DEEPEST} deep.")
        if len(names) > MOST_NAMES:
            raise Refusal(f"The GPX file uses over {MOST_NAMES:,} different names for its elements and attributes.")

    def end(_name: str) -> None:
        name = open_elements.pop()
        if name == "time":
            parser.CharacterDataHandler = None
        elif name == "trkpt":
            points.append(("".join(time_parts).strip()[:LONGEST_TIME], point.get("lat", ""), point.get("lon", "")))

    parser.buffer_text = True  # or else each line of text costs a call
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.StartDoctypeDeclHandler = _refuse_doctype
    return parser
