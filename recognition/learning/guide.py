"""How far a site's labels are from enough, by the learning curve in docs/method.md. Web processes import this."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

FEWEST_PEOPLE = 3  # with fewer, a model can be neither trusted nor checked on a new person
ENOUGH_PEOPLE = 8  # from here, ranges are no longer rough and unlabelled time is screened
SHORTEST_S = 20  # of an activity, for a person to count as having shown it
ENOUGH_S = 60  # of each activity from each person, so that their totals can be checked

# Macro-F1 on new people, as a share of that with all labels, when so many people have labelled each activity.
# It was no lower with SHORTEST_S from each than with ENOUGH_S.
PEOPLE = (1, FEWEST_PEOPLE, ENOUGH_PEOPLE)
SHARES = (0.81, 0.9, 0.9)


class LabelVerdict(NamedTuple):
    level: Literal["too_few", "usable", "enough"]
    share: float  # the mean of `expected_share` over the activities
    people_by_activity: dict[str, int]  # how many have shown each
    short: list[str]  # the activities that need more, the neediest first


def expected_share(people: int, seconds_each: float) -> float:
    """What share of the best macro-F1 to expect, when this many people have labelled this much of every activity."""
    if people < 1 or seconds_each < SHORTEST_S:
        return 0
    return float(np.interp(np.log(people), np.log(PEOPLE), SHARES))


def verdict(seconds_by_person: Mapping[str, Mapping[str, float]], activities: Sequence[str]) -> LabelVerdict:
    """Judge the labelled seconds of each person and activity. The worst-covered activity sets the level."""
    people = {}
    shares = {}
    total_s = {}
    short = []
    for activity in activities:
        shown = [own[activity] for own in seconds_by_person.values() if own.get(activity, 0) >= SHORTEST_S]
        people[activity] = len(shown)
        total_s[activity] = sum(shown)
        shares[activity] = expected_share(len(shown), float(np.median(shown))) if shown else 0
        if sum(seconds >= ENOUGH_S for seconds in shown) < ENOUGH_PEOPLE:
            short.append(activity)
    short.sort(key=lambda activity: (people[activity], total_s[activity]))
    share = sum(shares.values()) / max(len(shares), 1)
    if min(people.values(), default=0) < FEWEST_PEOPLE:
        return LabelVerdict("too_few", share, people, short)
    return LabelVerdict("usable" if short else "enough", share, people, short)
