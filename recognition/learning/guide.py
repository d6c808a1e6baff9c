"""How far a site's labels are from enough, by the learning curve in docs/method.md. Web processes import this."""

from collections.abc import Mapping, Sequence
from heapq import nlargest
from typing import Literal, NamedTuple

from recognition import ranges

FEWEST_PEOPLE = ranges.FEWEST_PEOPLE  # with fewer, a model can be neither trusted nor checked on a new person
ENOUGH_PEOPLE = ranges.ROUGH_UNDER_PEOPLE  # from here, ranges are no longer rough and unlabelled time is screened
SHORTEST_S = 20  # of an activity, for a person to count as having shown it
ENOUGH_S = 60  # of each activity from each person, so that their totals can be checked

# Macro-F1 on new people, as a share of that with all labels, when so many people have labelled each activity.
# It was no lower with SHORTEST_S from each than with ENOUGH_S.
SHARE_BY_PEOPLE = {1: 0.81, 3: 0.9, 8: 0.9}


class LabelVerdict(NamedTuple):
    level: Literal["too_few", "usable", "enough"]
    share_of_enough: float  # 0 to 1
    people_by_activity: dict[str, int]  # how many have shown each
    short: list[str]  # the activities that need more, the neediest first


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
