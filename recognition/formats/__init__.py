"""Recording files, recognised by content.

`files` opens a file and picks its reader, from `devices` or `tables`. Each reader gives a `Signal`: the rows as they
stand, a piece at a time. `reading` makes any signal into a `Reading`, so units, zones, order and checks are dealt with
once.

The readers are not imported here: they load pyarrow, which most processes never need.
"""

from recognition.formats.gravity import check_gravity
from recognition.formats.options import OptionNeeded, ReadOptions
from recognition.formats.order import put_in_order, spread_in_place
from recognition.formats.reading import Reading

__all__ = [
    "OptionNeeded",
    "ReadOptions",
    "Reading",
    "check_gravity",
    "put_in_order",
    "spread_in_place",
]
