import gzip
import random
import zlib

import pytest

from core import gzipped
from core.errors import Refusal
from core.gzipped import unpack_gzip

TEXT = random.Random(0).randbytes(100_000) + bytes(300_000)


@pytest.mark.parametrize("limit", [1, 8192, len(TEXT), 10**7])
def test_members_and_their_padding_unpack_as_the_standard_library_has_it(limit):
    packed = gzip.compress(TEXT) + bytes(70_000) + gzip.compress(b"") + gzip.compress(TEXT) + bytes(3)
    assert unpack_gzip(packed, limit) == gzip.decompress(packed)[:limit]


def test_data_that_is_cut_short_or_damaged_anywhere_raises():
    packed = gzip.compress(b"abc" * 100)
    for end in range(len(packed)):
        with pytest.raises(EOFError):
            unpack_gzip(packed[:end], 1000)
    for damaged in packed + b"more", packed[:-8] + bytes(8), b"plain text":
        with pytest.raises(zlib.error):
            unpack_gzip(damaged, 1000)


def test_members_have_a_limit(monkeypatch):
    monkeypatch.setattr(gzipped, "MOST_MEMBERS", 3)
    assert unpack_gzip(gzip.compress(b"a") * 3, 10) == b"aaa"
    with pytest.raises(Refusal, match="limit of 3 members"):
        unpack_gzip(gzip.compress(b"") * 4, 10)
