"""Numbers and words in a table's cells, as people and spreadsheets write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.options import Option, OptionNeeded
from recognition.formats.signal import Words

NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
NO_NUMBER = r"^(#.*|\D*)$"  # n/a, NaN, Total, #DIV/0!
PADDING = ' \t"\0;'  # some loggers end every row with a semicolon


class BadCell(Refusal):
    """A cell that cannot be read, at least without `option`. `row` counts from the start of its batch."""

    def __init__(self, column: pa.Array, row: int, complaint: str, option: Option | None = None) -> None:
        cell = column[row].cast(pa.string()).cast(pa.binary()).as_py() or b""
        super().__init__(f"{cell.decode(errors='replace')[:40]!r} {complaint}")
        self.row = row
        self.option = option

    def in_file(self, rows_before: int) -> Refusal:
        """The refusal for the user, which says where in the file the cell lies."""
        message = f"Data row {rows_before + self.row + 1}: {self}"
        return OptionNeeded(message, self.option) if self.option else Refusal(message)


def as_text(column: pa.Array) -> pa.Array:
    """The cells as strings, without padding."""
    return pc.ascii_trim(column.cast(pa.string()), PADDING)


def number(cell: str) -> float:
    return float(numbers(pa.array([cell]))[0])


def numbers(column: pa.Array) -> NDArray[np.float64]:
    """The cells as numbers, with NaN where one is empty or stands for a missing value."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        column = _parse_numbers(column.cast(pa.string()))
    values: NDArray[np.float64] = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return values


def _parse_numbers(cells: pa.Array) -> pa.Array:
    column = cells
    nulls, offsets, data = column.buffers()
    text = data.to_pybytes() if data else b""
    if b"," in text:
        # Replacing decimal commas in the buffer is many times quicker than cell by cell.
        buffers = [nulls, offsets, pa.py_buffer(text.replace(b",", b"."))]
        column = pa.Array.from_buffers(pa.string(), len(column), buffers, offset=column.offset)
    if b" " in text or b";" in text:
        column = as_text(column)
    try:
        return column.cast(pa.float64())
    except pa.ArrowInvalid:
        pass

    # The slow way: typographic signs, full-width digits, and words for a missing value.
    column = pc.replace_substring(as_text(column), "−", "-")
    column = pc.utf8_trim_whitespace(pc.utf8_normalize(column, "NFKC"))
    is_number = pc.match_substring_regex(column, f"^{NUMBER}$")
    row = first_unreadable(column, is_number)
    if row is not None:
        raise BadCell(cells, row, "is not a plain number.")
    return pc.if_else(is_number, column, None).cast(pa.float64())


def first_unreadable(column: pa.Array, was_read: pa.Array) -> int | None:
    """The first row that was not read, and does not stand for a missing value either."""
    row: int = pc.index(pc.or_(was_read, pc.match_substring_regex(column, NO_NUMBER)), False).as_py()
    return row if row >= 0 else None


def check_no_thousands_marks(values: NDArray[np.float64]) -> None:
    """Refuse whole thousandths of g in which `1,003` was read as 1.003."""
    in_thousandths = (abs(values[:100]) > 40).any()
    if not in_thousandths:
        return
    fractions = abs(values[(values != np.rint(values)) & np.isfinite(values)])
    if len(fractions) and fractions.min() > 1 and fractions.max() < 33:  # no sensor reads more than 32 g
        raise thousands_mark(fractions[0])


def thousands_mark(misread: float) -> Refusal:
    return Refusal(f"Values such as {misread:.3f} have a thousands separator: save the file without it.")


def words(column: pa.Array) -> Words:
    """The cells as words, with the empty word for an empty cell."""
    encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    distinct = encoded.dictionary.cast(pa.string()).cast(pa.binary()).to_pylist()
    found = [(word or b"").decode(errors="surrogateescape") for word in distinct]
    return Words([*found, ""], encoded.indices.cast(pa.int32()).fill_null(len(found)).to_numpy())
