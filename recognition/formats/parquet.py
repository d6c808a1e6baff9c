"""Parquet as a table."""

from collections.abc import Iterator
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from core.errors import Refusal
from recognition.formats.columns import LABEL, PERSON, find_named, tidy_name, triples
from recognition.formats.gather import NO_SAMPLES
from recognition.formats.limits import check_samples, check_size
from recognition.formats.table import Batch
from recognition.formats.times import TIME_NAME

BATCH_ROWS = 1 << 16
MAX_CELL_BYTES = 500


class ParquetTable:
    """Only the columns that may matter are ever unpacked."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        metadata = parquet.read_metadata(stream)
        check_samples(metadata.num_rows)
        check_size(sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)), size)
        fields = list(metadata.schema.to_arrow_schema())
        names = [tidy_name(field.name) for field in fields]
        words = {find_named(names, LABEL), find_named(names, PERSON)} - {None}
        axes = {index for triple in triples(names).values() for index in triple}
        used = [
            index
            for index, field in enumerate(fields)
            if not axes or index in axes | words or TIME_NAME.search(names[index]) or pa.types.is_timestamp(field.type)
        ]
        self.stored_names = [fields[index].name for index in used]
        self.names = [names[index] for index in used]
        texts = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
        self.file = parquet.ParquetFile(stream, read_dictionary=texts, buffer_size=1 << 20, pre_buffer=False)
        first = next(self.file.iter_batches(1000, columns=self.stored_names, use_threads=False), None)
        if not first:
            raise Refusal(NO_SAMPLES)
        self.first_rows = short_cells(first)

    def batches(self, columns: list[int], decimals: list[int]) -> Iterator[Batch]:
        names = [self.stored_names[index] for index in columns]
        for batch in self.file.iter_batches(BATCH_ROWS, columns=names, use_threads=False):
            yield partial(dict, zip(columns, short_cells(batch), strict=True))


def short_cells(batch: pa.RecordBatch) -> list[pa.Array]:
    """Text is stored once however many rows hold it, so a small file could unfold into gigabytes."""
    for column in batch.columns:
        if (
            pa.types.is_dictionary(column.type)
            and (pc.max(pc.binary_length(column.dictionary)).as_py() or 0) > MAX_CELL_BYTES
        ):
            raise Refusal(f"A cell is longer than the limit of {MAX_CELL_BYTES} bytes.")
    return list(batch.columns)
