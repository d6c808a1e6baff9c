from itertools import permutations

import numpy as np

from recognition.signal.overlaps import merge
from recognition.signal.recording import MICROS, Recording, even_times


def piece(start_s, seconds, value):
    count = seconds * 25
    return Recording(even_times(round(start_s * MICROS), 25, count), np.full((count, 3), value, np.int16))


def test_the_piece_that_began_first_wins_whatever_the_order():
    pieces = [piece(0, 10, 1), piece(7.01, 10, 2), piece(7.01, 10, 3)]
    for order in permutations(pieces):
        assert merge(order, 0, 60).mg[:, 0].tolist() == [1] * 250 + [2] * 176


def test_a_later_piece_fills_a_gap_in_an_earlier_one():
    gappy = Recording.join([piece(0, 2, 1), piece(8, 2, 1)])
    merged = merge([gappy, piece(1, 8, 2)], 0, 60)
    assert merged.mg[:, 0].tolist() == [1] * 50 + [2] * 150 + [1] * 50
    assert (np.diff(merged.times) == 40_000).all()


def test_a_resend_with_its_start_rounded_adds_nothing():
    assert len(merge([piece(0.0004, 10, 1), piece(0, 10, 1)], 0, 60)) == 250
