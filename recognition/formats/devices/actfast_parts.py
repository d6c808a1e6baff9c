"""Read a binary file with actfast a part at a time. Whole, a week of samples would take it several gigabytes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import actfast

from core.errors import Refusal


def read_parts(header: bytes, parts: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """actfast's time series for each part that has samples. The header's personal fields go no further.

    Under "high_frequency" are "datetime", (samples,) in nanoseconds of wall clock, and "acceleration", (samples, 3)
    in g. "low_frequency" has a "datetime" for each block or page.
    """
    with TemporaryDirectory() as folder:
        path = Path(folder) / "part"
        for part in filter(None, parts):
            path.write_bytes(header + part)
            try:
                series = actfast.read(path, lenient=True)["timeseries"]
            except BaseException as error:
                # A panic in Rust is no Exception, and its class cannot be imported.
                if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
                    raise
                raise Refusal("The file is damaged: its header or pages cannot be read.") from None
            if "high_frequency" in series and len(series["high_frequency"]["datetime"]):
                yield series
