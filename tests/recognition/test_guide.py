import pytest

from recognition.learning.guide import ENOUGH_PEOPLE, ENOUGH_S, verdict


def site(people, **seconds):
    return {f"worker {number}": seconds for number in range(people)}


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
