"""Recording files, recognised by content.

`files` opens a file and picks its reader, from `devices` or `tables`. Each reader gives a `Signal`: the rows as they
stand, a piece at a time. `reading` makes any signal into a `Reading`, so units, zones, order and checks are dealt with
once.
"""

from recognition.formats.devices.sensor_logger import read_push
from recognition.formats.files import read_bytes, read_file, read_people
from recognition.formats.gravity import check_gravity
from recognition.formats.options import OptionNeeded, ReadOptions
from recognition.formats.order import put_in_order, spread_in_place
from recognition.formats.reading import Reading
from recognition.formats.tables.layout import PAPER_RATE_HZ

__all__ = [
    "PAPER_RATE_HZ",
    "OptionNeeded",
    "ReadOptions",
    "Reading",
    "check_gravity",
    "put_in_order",
    "read_bytes",
    "read_file",
    "read_people",
    "read_push",
    "spread_in_place",
]
