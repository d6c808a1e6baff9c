"""How far a site's labels are from enough, by the learning curve in docs/method.md. Web processes import this."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

FEWEST_PEOPLE = 3  # with fewer, a model can be neither trusted nor checked on a new person
ENOUGH_PEOPLE = 8
SHORTEST_S = 20  # of an activity, for a person to count as having shown it
ENOUGH_S = 60  # of each activity from each person

# Macro-F1 on new people, as a share of that with all labels, when so many people have each labelled ENOUGH_S.
PEOPLE = (1, FEWEST_PEOPLE, ENOUGH_PEOPLE)
SHARES = (0.75, 0.9, 0.96)
SHORTEST_FACTOR = 0.95  # what is left of that share with only SHORTEST_S from each


class LabelVerdict(NamedTuple):
    level: Literal["too_few", "usable", "enough"]
    share: float  # the mean of `expected_share` over the activities
    people_by_activity: dict[str, int]  # how many have shown each
    short: list[str]  # the activities that need more, the neediest first


def expected_share(people: int, seconds_each: float) -> float:
    """What share of the best macro-F1 to expect, when this many people have labelled this much of every activity."""
    if people < 1 or seconds_each <= 0:
        return 0
    share = np.interp(np.log(people), np.log(PEOPLE), SHARES)
    factor = np.interp(np.log(seconds_each), np.log([SHORTEST_S, ENOUGH_S]), [SHORTEST_FACTOR, 1])
    return float(share * factor)


def verdict(seconds_by_person: Mapping[str, Mapping[str, float]], activities: Sequence[str]) -> LabelVerdict:
    """Judge the labelled seconds of each person and activity. The worst-covered activity sets the level."""
    people = {}
    shares = {}
    short = []
    for activity in activities:
        shown = [own[activity] for own in seconds_by_person.values() if own.get(activity, 0) >= SHORTEST_S]
        people[activity] = len(shown)
        shares[activity] = expected_share(len(shown), float(np.median(shown))) if shown else 0
        if sum(seconds >= ENOUGH_S for seconds in shown) < ENOUGH_PEOPLE:
            short.append(activity)
    short.sort(key=lambda activity: (people[activity], shares[activity]))
    share = sum(shares.values()) / max(len(shares), 1)
    if min(people.values(), default=0) < FEWEST_PEOPLE:
        return LabelVerdict("too_few", share, people, short)
    return LabelVerdict("usable" if short else "enough", share, people, short)
