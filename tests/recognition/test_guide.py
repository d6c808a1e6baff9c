import numpy as np
import pytest

from recognition.learning.guide import ENOUGH_PEOPLE, ENOUGH_S, expected_share, verdict


def site(people, **seconds):
    return {f"worker {number}": seconds for number in range(people)}


def test_more_labels_never_promise_less():
    shares = np.array([[expected_share(people, seconds) for seconds in range(0, 400, 5)] for people in range(40)])
    assert (np.diff(shares, axis=0) >= 0).all()
    assert (np.diff(shares, axis=1) >= 0).all()
    assert 0 == shares.min() < shares.max() <= 1


@pytest.mark.parametrize(
    ("labelled", "level", "short"),
    [
        ({}, "too_few", ["sweep", "walk"]),
        (site(2, sweep=3600, walk=3600), "too_few", ["sweep", "walk"]),
        (site(20, sweep=600, walk=5), "too_few", ["walk"]),
        (site(3, sweep=60, walk=20), "usable", ["walk", "sweep"]),
        (site(ENOUGH_PEOPLE, sweep=ENOUGH_S, walk=20), "usable", ["walk"]),
        (site(ENOUGH_PEOPLE, sweep=ENOUGH_S, walk=ENOUGH_S), "enough", []),
    ],
)
def test_the_worst_covered_activity_sets_the_verdict(labelled, level, short):
    found = verdict(labelled, ["sweep", "walk"])
    assert (found.level, found.short) == (level, short)
