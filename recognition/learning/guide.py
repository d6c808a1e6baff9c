"""How far a site's labels are from enough, by the learning curve in docs/method.md. Web processes import this."""

from collections.abc import Mapping, Sequence
from heapq import nlargest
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
    share_of_enough: float  # 0 to 1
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
    counted_s = {}  # towards enough
    for activity in activities:
        shown = [own[activity] for own in seconds_by_person.values() if own.get(activity, 0) >= SHORTEST_S]
        people[activity] = len(shown)
        counted_s[activity] = sum(min(seconds, ENOUGH_S) for seconds in nlargest(ENOUGH_PEOPLE, shown))
    enough_s = ENOUGH_PEOPLE * ENOUGH_S
    short = [activity for activity in activities if counted_s[activity] < enough_s]
    short.sort(key=lambda activity: (people[activity], counted_s[activity]))
    share = sum(counted_s.values()) / max(len(activities) * enough_s, 1)
    if min(people.values(), default=0) < FEWEST_PEOPLE:
        return LabelVerdict("too_few", share, people, short)
    return LabelVerdict("usable" if short else "enough", share, people, short)
