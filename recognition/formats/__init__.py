"""Recording files, recognised by content.

`files` opens a file and picks its reader. Each reader gives a `Signal`: the rows as they stand, a piece at a time.
`gather` and `finish` make any signal into a `Reading`, so units, zones, order and checks are dealt with once.
"""

from recognition.formats.files import read_bytes, read_file, read_people
from recognition.formats.gravity import check_gravity
from recognition.formats.options import ReadOptions
from recognition.formats.reading import Reading

__all__ = ["ReadOptions", "Reading", "check_gravity", "read_bytes", "read_file", "read_people"]
