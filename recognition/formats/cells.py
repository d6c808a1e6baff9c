"""Numbers and words in a table's cells, as people and spreadsheets write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.signal import Words

NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
NO_NUMBER = r"^(#.*|\D*)$"  # n/a, NaN, Total, #DIV/0!
PADDING = ' \t"\0'


class BadCell(Refusal):
    """The table reader adds where in the file `row` of this batch lies."""

    def __init__(self, column: pa.Array, row: int, complaint: str) -> None:
        cell = column[row].cast(pa.string()).cast(pa.binary()).as_py() or b""
        super().__init__(f"{cell.decode(errors='replace')[:40]!r} {complaint}")
        self.row = row


def as_text(column: pa.Array) -> pa.Array:
    return pc.ascii_trim(column.cast(pa.string()), PADDING)


def numbers(column: pa.Array) -> NDArray[np.float64]:
    """NaN where a cell is empty or stands for a missing value."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        column = parse_numbers(column.cast(pa.string()))
    values: NDArray[np.float64] = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return values


def parse_numbers(cells: pa.Array) -> pa.Array:
    column = cells
    nulls, offsets, data = column.buffers()
    text = data.to_pybytes() if data else b""
    if b"," in text:  # many times quicker than replacing cell by cell
        buffers = [nulls, offsets, pa.py_buffer(text.replace(b",", b"."))]
        column = pa.Array.from_buffers(pa.string(), len(column), buffers, offset=column.offset)
    try:
        return (as_text(column) if b" " in text else column).cast(pa.float64())
    except pa.ArrowInvalid:
        column = pc.utf8_trim_whitespace(pc.utf8_normalize(pc.replace_substring(as_text(column), "−", "-"), "NFKC"))
    is_number = pc.match_substring_regex(column, f"^{NUMBER}$")
    row = pc.index(pc.or_(is_number, pc.match_substring_regex(column, NO_NUMBER)), False).as_py()
    if row >= 0:
        raise BadCell(cells, row, "is not a plain number.")
    return pc.if_else(is_number, column, None).cast(pa.float64())


def check_no_thousands_marks(values: NDArray[np.float64]) -> None:
    """Among whole thousandths of g, `1,003` was read as 1.003."""
    if not (abs(values[:100]) > 40).any():
        return
    fractions = abs(values[(values != np.rint(values)) & np.isfinite(values)])
    if len(fractions) and fractions.min() > 1 and fractions.max() < 33:
        raise Refusal(f"Values such as {fractions[0]:.3f} have a thousands separator: save the file without it.")


def words(column: pa.Array) -> Words:
    encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    try:
        found = [word or "" for word in encoded.dictionary.cast(pa.string()).to_pylist()]
    except UnicodeDecodeError:
        raise Refusal("A label or name is not UTF-8 text: save the file as CSV UTF-8.") from None
    return Words([*found, ""], encoded.indices.cast(pa.int32()).fill_null(len(found)).to_numpy())
