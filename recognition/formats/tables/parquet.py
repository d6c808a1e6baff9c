"""Parquet as a table."""

from collections.abc import Iterator
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from core.errors import Refusal
from recognition.formats.limits import check_samples, check_size
from recognition.formats.options import ReadOptions
from recognition.formats.signal import NO_SAMPLES
from recognition.formats.tables.columns import LABEL, PERSON, chosen_columns, find_named, tidy_name, triples
from recognition.formats.tables.layout import Batch
from recognition.formats.tables.times import TIME_NAME

FIRST_ROWS = 1000
BATCH_ROWS = 1 << 16
MAX_CELL_BYTES = 500


class ParquetTable:
    """Only the columns that may matter are ever unpacked. The others have no `first_rows`."""

    def __init__(self, stream: IO[bytes], size: int, options: ReadOptions) -> None:
        metadata = parquet.read_metadata(stream)
        check_samples(metadata.num_rows)
        check_size(sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)), size)
        self.fields = list(metadata.schema.to_arrow_schema())
        self.names = [tidy_name(field.name) for field in self.fields]

        texts = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
        self.file = parquet.ParquetFile(stream, read_dictionary=texts, buffer_size=1 << 20, pre_buffer=False)
        first = next(self._read(self._columns_that_may_matter(options), FIRST_ROWS), None)
        if not first:
            raise Refusal(NO_SAMPLES)
        self.first_rows = [first.get(index, pa.array([], pa.string())) for index in range(len(self.names))]

    def batches(self, columns: list[int], decimals: list[int]) -> Iterator[Batch]:
        for batch in self._read(columns, BATCH_ROWS):
            yield partial(dict, batch)

    def _columns_that_may_matter(self, options: ReadOptions) -> list[int]:
        wanted = {find_named(self.names, LABEL), find_named(self.names, PERSON)}
        wanted.update(*triples(self.names).values())
        if options.columns:
            wanted.update(chosen_columns(self.names, options.columns).values())
        elif not triples(self.names):
            wanted.add(0)  # so that the refusal is for the missing axes
        return [
            index
            for index, field in enumerate(self.fields)
            if index in wanted or TIME_NAME.search(self.names[index]) or pa.types.is_timestamp(field.type)
        ]

    def _read(self, columns: list[int], rows: int) -> Iterator[dict[int, pa.Array]]:
        stored_names = [self.fields[index].name for index in columns]
        if len(set(stored_names)) < len(stored_names):
            raise Refusal("Two columns of the file have the same name.")
        for batch in self.file.iter_batches(rows, columns=stored_names, use_threads=False):
            for column in batch.columns:
                _check_cell_length(column)
            yield {index: batch[name] for index, name in zip(columns, stored_names, strict=True)}


def _check_cell_length(column: pa.Array) -> None:
    """Refuse long text. It is stored once however many rows hold it, so a small file could unfold into gigabytes."""
    if pa.types.is_dictionary(column.type):
        longest = pc.max(pc.binary_length(column.dictionary)).as_py() or 0
        if longest > MAX_CELL_BYTES:
            raise Refusal(f"A cell is longer than the limit of {MAX_CELL_BYTES} bytes.")
