import subprocess
import sys

import numpy as np

from recognition.bouts import NO_DATA, NOT_WORN, blank_seconds
from recognition.wear import WEAR_CONTEXT_S, mark_not_worn


def seconds_with(*runs):
    seconds = blank_seconds(sum(runs), 0)
    seconds["still"], seconds["unsure"] = np.repeat(np.arange(len(runs)) % 2, runs), True
    return seconds


def test_only_long_stillness_is_marked_and_the_input_is_kept():
    seconds = seconds_with(10, 1700, 1, 1800, 5)
    marked = mark_not_worn(seconds)
    assert np.flatnonzero(marked["activity"] == NOT_WORN).tolist() == list(range(1711, 3511))
    assert (marked["unsure"] == (marked["activity"] != NOT_WORN)).all()
    assert not seconds["activity"].any()


def test_missing_time_does_not_count_as_stillness():
    seconds = seconds_with(0, 2000)
    seconds["activity"][900:1200] = NO_DATA
    assert NOT_WORN not in mark_not_worn(seconds)["activity"]


def test_an_answer_needs_only_its_context():
    seconds = seconds_with(2000, 1790, 3, 1789, 7, 4000, 2000)
    whole = mark_not_worn(seconds)
    for at in [*range(1800, len(seconds), 97), 2000, 3789]:
        assert mark_not_worn(seconds[at - WEAR_CONTEXT_S : at + WEAR_CONTEXT_S])[WEAR_CONTEXT_S] == whole[at]


def test_the_web_process_can_import_it_without_numba():
    subprocess.run(
        [sys.executable, "-c", "import sys, recognition.wear; assert 'numba' not in sys.modules"], check=True
    )
