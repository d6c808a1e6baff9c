"""Samples that were stamped on delivery get their spacing back, and true timestamps stay as they are."""

import numpy as np
import pytest

from recognition.formats import put_in_order
from recognition.formats.files import read_bytes
from tests.recognition.formats.writers import START, swinging


def taken(seconds, rate):
    return START + np.arange(seconds * rate) * (10**6 // rate)


def delivered(times, sizes, *, at="first", jitter_ms=0, apart_ms=(1, 2)):
    """Stamps that come 1 or 2 ms apart, from the time of each burst's first or last sample."""
    random = np.random.default_rng(0)
    ends = np.cumsum(random.choice(sizes, len(times)))
    stamps = []
    for burst in np.split(times, ends[ends < len(times)]):
        arrival = burst[0 if at == "first" else -1] + random.integers(jitter_ms * 1000 + 1)
        stamps.append(arrival + np.cumsum([0, *random.choice(apart_ms, len(burst) - 1)]) * 1000)
    return np.sort(np.concatenate(stamps))


def spread(stamps, rate=None):
    numbers = np.arange(len(stamps))
    mg = np.column_stack([numbers % 1000, numbers // 1000, numbers * 0]).astype(np.int16)
    recording, _ = put_in_order(stamps.copy(), mg.copy(), rate)
    assert recording.mg.tolist() == mg.tolist()
    assert (np.diff(recording.times) > 0).all()
    return recording.times


@pytest.mark.parametrize("rate", [25, 50, 100])
@pytest.mark.parametrize("size", [2, 5, 8, 25, 100])
def test_bursts_of_one_size_get_their_true_times(rate, size):
    times = taken(40, rate)
    assert spread(delivered(times, [size])).tolist() == times.tolist()


@pytest.mark.parametrize("at", ["first", "last"])
@pytest.mark.parametrize("rate", [25, 50, 100])
def test_bursts_of_varying_size_get_their_true_times(rate, at):
    times = taken(60, rate)
    assert abs(spread(delivered(times, range(8, 26), at=at)) - times).max() <= 1


@pytest.mark.parametrize("apart_ms", [(1, 2), (0, 1), (0,)])
def test_the_jitter_of_delivery_is_taken_out(apart_ms):
    steps = np.diff(spread(delivered(taken(120, 25), [8], at="last", jitter_ms=120, apart_ms=apart_ms)))
    assert abs(steps / 40_000 - 1).max() < 0.05


@pytest.mark.parametrize("lost_seconds", [1, 3, 600])
def test_a_gap_among_bursts_stays_a_gap(lost_seconds):
    times = taken(40, 25)
    times[500:] += lost_seconds * 10**6
    assert spread(delivered(times, [25])).tolist() == times.tolist()


def test_uploads_that_are_cut_inside_a_burst_join_up():
    times = taken(60, 25)
    uploads = np.array_split(delivered(times, [8]), 13)
    assert np.concatenate([spread(upload) for upload in uploads]).tolist() == times.tolist()


def test_a_long_recording_joins_up_between_batches():
    times = taken(1400, 100)
    assert spread(delivered(times, [25])).tolist() == times.tolist()


def test_a_lone_burst_is_spread_only_at_a_stated_rate():
    times = taken(1, 25)
    stamps = delivered(times, [25])
    assert spread(stamps, rate=25).tolist() == times.tolist()
    assert spread(stamps).tolist() == stamps.tolist()


def test_a_watch_that_delivers_in_bursts_only_while_its_screen_is_off():
    times = taken(90, 25)
    stamps = np.concatenate([times[:750], delivered(times[750:1500], [25], at="last") - 50_000, times[1500:]])
    assert abs(spread(stamps) - times).max() <= 50_000


def true_timestamps():
    random = np.random.default_rng(0)
    fast = taken(20, 500)
    return {
        "jitter": np.sort(taken(60, 100) + random.integers(-4900, 4900, 6000)),
        "lost samples": taken(60, 100)[random.random(6000) > 0.3],
        "a fast sensor": fast,
        "a fast sensor that loses samples": fast[random.random(len(fast)) > 0.2],
        "a fast sensor that loses packets": fast[np.arange(len(fast)) // 20 % 7 > 0],
        "a fast sensor that rests": fast[np.arange(len(fast)) // 1000 % 3 == 0],
        "250 Hz with jitter": taken(20, 250) + random.integers(-500, 500, 5000),
    }


@pytest.mark.parametrize("kind", true_timestamps())
def test_true_timestamps_do_not_move(kind):
    times = true_timestamps()[kind]
    assert spread(times).tolist() == times.tolist()


def test_a_file_of_bursts_has_its_true_rate():
    times, mg = swinging(20, rate=25)
    stamps = delivered(times, [5]) // 1000
    rows = "".join(f"{stamp},{x},{y},{z}\n" for stamp, (x, y, z) in zip(stamps, mg.tolist(), strict=True))
    reading = read_bytes(f"time,x,y,z\n{rows}".encode())
    assert reading.rate_hz == 25
    assert reading.recording.times.tolist() == times.tolist()
