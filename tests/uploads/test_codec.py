import numpy as np
import pytest

from recognition.signal.recording import Recording
from uploads import codec


@pytest.mark.parametrize("count", [1, 2, 1000])
def test_any_samples_come_back_exactly(count):
    random = np.random.default_rng(count)
    recording = Recording(
        random.integers(1, 10**12, count).cumsum(), random.integers(-32767, 32768, (count, 3), np.int16)
    )
    back = codec.decode(codec.encode(recording))
    assert np.array_equal(back.times, recording.times)
    assert np.array_equal(back.mg, recording.mg)


def test_a_later_format_is_not_misread():
    data = bytearray(codec.encode(Recording(np.array([1]), np.zeros((1, 3), np.int16))))
    data[4] += 1
    with pytest.raises(ValueError, match="format version"):
        codec.decode(bytes(data))
