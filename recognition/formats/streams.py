"""The formats that are read from start to end, told apart by their first bytes."""

import re

from recognition.formats.axivity import is_cwa, read_cwa
from recognition.formats.geneactiv import read_geneactiv_bin
from recognition.formats.limits import Source
from recognition.formats.options import ReadOptions
from recognition.formats.sensor_logger import read_push_file
from recognition.formats.signal import Signal
from recognition.formats.text_formats import read_text


def read_stream(source: Source, options: ReadOptions) -> Signal:
    if is_cwa(source.head):
        return read_cwa(source)
    if source.head.startswith(b"Device Identity"):
        return read_geneactiv_bin(source)
    if re.match(rb"\s*(\[\s*)?\{", source.head):
        return read_push_file(source)
    return read_text(source, options)
