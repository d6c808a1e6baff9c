import gzip
import io
import subprocess
import sys

import pyarrow as pa
import pytest
from pyarrow import parquet

from core.errors import Refusal
from recognition.formats import ReadOptions, limits
from recognition.formats.files import read_bytes, read_file
from tests.recognition.formats.writers import WRITERS, gt3x_of, swinging, written, zipped


def test_the_limit_is_above_a_week_at_100_hertz():
    assert limits.MAX_SAMPLES > 7 * 86_400 * 100


@pytest.mark.parametrize("name", WRITERS)
def test_every_reader_stops_at_the_sample_limit(read, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_SAMPLES", 500)
    with pytest.raises(Refusal, match="limit of 500 samples"):
        read(written(name, *swinging(6)))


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
