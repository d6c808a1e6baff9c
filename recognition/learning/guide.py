"""How far a site's labels are from enough, by the learning curve in docs/method.md. Web processes import this."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

FEWEST_PEOPLE = 3  # with fewer, a model can be neither trusted nor checked on a new person
ENOUGH_PEOPLE = 8
SHORTEST_S = 15  # of an activity, for a person to count as having shown it
ENOUGH_S = 60  # of each activity from each person. Beyond this, another person helps more

# Macro-F1 on new people as a share of that with all labels: a row for each of PEOPLE, a column for each of SECONDS.
PEOPLE = (1, 3, 8)
SECONDS = (15, 60)
SHARES = ((0.7, 0.75), (0.85, 0.9), (0.93, 0.96))


class LabelVerdict(NamedTuple):
    level: Literal["too_few", "usable", "enough"]
    share: float  # the mean of `expected_share` over the activities
    people_by_activity: dict[str, int]  # how many have shown each
    short: list[str]  # the activities that need more, the neediest first


def expected_share(people: int, seconds_each: float) -> float:
    """What share of the best macro-F1 to expect, when this many people have labelled this much of every activity."""
    if people < 1 or seconds_each <= 0:
        return 0
    by_people = [np.interp(np.log(seconds_each), np.log(SECONDS), row) for row in SHARES]
    return float(np.interp(np.log(people), np.log(PEOPLE), by_people))


def verdict(seconds_by_person: Mapping[str, Mapping[str, float]], activities: Sequence[str]) -> LabelVerdict:
    """Judge the labelled seconds of each person and activity. The worst-covered activity sets the level."""
    people = {}
    shares = {}
    short = []
    for activity in activities:
        shown = [own[activity] for own in seconds_by_person.values() if own.get(activity, 0) >= SHORTEST_S]
        people[activity] = len(shown)
        shares[activity] = expected_share(len(shown), float(np.median(shown))) if shown else 0
        if shares[activity] < expected_share(ENOUGH_PEOPLE, ENOUGH_S) or len(shown) < ENOUGH_PEOPLE:
            short.append(activity)
    short.sort(key=lambda activity: (people[activity], shares[activity]))
    share = sum(shares.values()) / max(len(shares), 1)
    if min(people.values(), default=0) < FEWEST_PEOPLE:
        return LabelVerdict("too_few", share, people, short)
    return LabelVerdict("usable" if short else "enough", share, people, short)
