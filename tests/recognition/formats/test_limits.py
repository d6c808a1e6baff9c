import gzip
import io
import subprocess
import sys
from unittest.mock import Mock

import pyarrow as pa
import pytest
from pyarrow import parquet

from core.errors import Refusal
from recognition.formats import ReadOptions, limits, reading
from recognition.formats.files import read_bytes, read_file
from tests.recognition.formats.writers import WRITERS, gt3x_of, swinging, written, zipped


def test_the_limit_is_above_a_week_at_100_hertz():
    assert limits.MAX_SAMPLES > 7 * 86_400 * 100


@pytest.mark.parametrize("name", WRITERS)
def test_every_reader_stops_at_the_sample_limit(read, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_SAMPLES", 500)
    with pytest.raises(Refusal, match="limit of 500 samples"):
        read(written(name, *swinging(6)))


def check_counted_exactly(read, monkeypatch, data, samples):
    """At the limit the file gives what it gives far below it, and one sample past the limit it is refused unread."""
    monkeypatch.setattr(limits, "HEAD_BYTES", 4000)
    monkeypatch.setattr(limits, "CHUNK_BYTES", 9000)
    expected = read(data).recording
    monkeypatch.setattr(limits, "NEARLY_TOO_MANY", 0)
    monkeypatch.setattr(limits, "MAX_SAMPLES", samples)
    recording = read(data).recording
    assert (recording.times == expected.times).all()
    assert (recording.mg == expected.mg).all()
    monkeypatch.setattr(limits, "MAX_SAMPLES", samples - 1)
    monkeypatch.setattr(reading.GrowingSamples, "add", Mock(side_effect=AssertionError))
    with pytest.raises(Refusal, match=f"limit of {samples - 1:,} samples"):
        read(data)


@pytest.mark.parametrize("name", WRITERS)
def test_every_reader_counts_its_samples_before_it_reads_them(read, monkeypatch, name):
    check_counted_exactly(read, monkeypatch, written(name, *swinging(24)), 2400)


SAVED = {
    "gzip": gzip.compress,
    "zip": lambda data: zipped({"a.csv": data}),
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "empty lines": lambda data: data.replace(b"\n", b"\r\r\n\n"),
    "no last line end": bytes.rstrip,
    "notes of two lines": lambda data: data.replace(b"\n", b',"a\nb"\n').replace(b'z,"a\nb"', b"z,note"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_s_rows_are_counted_however_it_was_saved(read, monkeypatch, saved):
    check_counted_exactly(read, monkeypatch, SAVED[saved](written("csv", *swinging(24))), 2400)


@pytest.mark.parametrize(("name", "lost"), [("axivity-cwa", 40), ("geneactiv-bin", 300)])
def test_a_damaged_block_s_samples_are_not_counted(read, monkeypatch, name, lost):
    data = bytearray(written(name, *swinging(24)))
    data[-100] = ord("?")
    check_counted_exactly(read, monkeypatch, bytes(data), 2400 - lost)


@pytest.mark.parametrize(("samples_in_a_chunk", "chunks_counted"), [(90, 1), (100, 10)])
def test_counting_goes_on_only_in_a_file_that_may_pass_the_limit(monkeypatch, samples_in_a_chunk, chunks_counted):
    monkeypatch.setattr(limits, "MAX_SAMPLES", 1000)
    monkeypatch.setattr(limits, "HEAD_BYTES", 0)
    monkeypatch.setattr(limits, "CHUNK_BYTES", 500)
    source = limits.Source(lambda: io.BytesIO(bytes(5000)), 5000, 5000)
    count = Mock(return_value=samples_in_a_chunk)
    source.count_ahead(map(count, source.chunks()))
    assert count.call_count == chunks_counted
    assert b"".join(source.chunks()) == bytes(5000)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(Refusal, match="limit of 20 GB"):
        read_file(tmp_path / "sparse")


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data}), gt3x_of])
def test_a_compression_bomb_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 10**6)
    with pytest.raises(Refusal, match="200 times its size"):
        read(pack(b"x,y,z\n0,0,1\n" + b"\n" * 10**7), rate_hz=25)


def test_an_endless_row_and_a_log_of_noise_are_refused(read):
    with pytest.raises(Refusal, match="row is longer"):
        read(b"x,y,z\n0,0,1\n" + b"1" * 10**6, rate_hz=25)
    with pytest.raises(Refusal, match="Most lines"):
        read(b"x,y,z\n0,0,1\n" + b" \n" * 10**6, rate_hz=25)
    with pytest.raises(Refusal, match="hardly any samples"):
        read(gt3x_of(b"\x1e" * 10**6))


def test_long_text_in_parquet_is_refused_before_it_unfolds(read):
    sink = io.BytesIO()
    parquet.write_table(pa.table({"x": [0], "y": [0], "z": [1], "time": ["1" * 1000]}), sink)
    with pytest.raises(Refusal, match="cell is longer"):
        read(sink.getvalue())


def test_a_body_is_never_unpacked():
    with pytest.raises(Refusal, match="neither text"):
        read_bytes(gzip.compress(b"x,y,z\n0,0,1\n"), ReadOptions(rate_hz=25))


@pytest.mark.parametrize("option", [{"timezone": "../Mars"}, {"unit": "kg"}, {"rate_hz": 0}, {"date_order": "ddd"}])
def test_a_wrong_option_is_refused(option):
    with pytest.raises(Refusal):
        ReadOptions(**option)


def test_the_readers_import_nothing_heavy():
    script = "import sys, recognition.formats.files; print({'numba', 'scipy', 'pandas', 'django'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
