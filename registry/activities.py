"""What a second can be, with the title and colour that every page gives it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils.translation import gettext, gettext_noop
from numpy.typing import NDArray

from core import prepared
from recognition.bouts import NO_DATA, NOT_WORN, STATE_NAMES, UNSURE, WAITING
from registry.models import Activity, merges

# Work has strong colours, from Okabe and Ito's and Tol's sets for colour-blind readers. All else has calm ones.
COLOURS = (
    *("#0072b2", "#009e73", "#aa3377", "#d55e00", "#e69f00", "#5b47c9", "#33bbee"),
    *("#999933", "#ee3377", "#117733", "#cc3311", "#aa4499", "#44aa99", "#8a4b2a"),
)
CALM_COLOURS = {"walk": "#a5c0d1", "run": "#7d93ab", "daily": "#dcd3bb"}
DEFAULTS = {
    "bweep": (gettext_noop("Sweeping, big broom"), Activity.Kind.WORK),
    "sweep": (gettext_noop("Sweeping, small broom"), Activity.Kind.WORK),
    "clean": (gettext_noop("Cleaning"), Activity.Kind.WORK),
    "dump": (gettext_noop("Emptying rubbish"), Activity.Kind.WORK),
    "walk": (gettext_noop("Walking"), Activity.Kind.TRAVEL),
    "run": (gettext_noop("Running"), Activity.Kind.TRAVEL),
    "daily": (gettext_noop("Everyday activities"), Activity.Kind.OTHER),
}
STREET_SWEEPING = ("bweep", "sweep", "sweeping")  # new activities of these names count as sweeping a street
HEAVY_WORK = ("bweep", "dump")  # and these as heavy work
# The title, colour and pattern of each kind of time without an activity.
NON_ACTIVITIES = {
    UNSURE: (gettext_noop("Unsure"), "#6b7280", "x"),
    NOT_WORN: (gettext_noop("Not worn"), "#6b7280", "|"),
    NO_DATA: (gettext_noop("No data"), "#9ca3af", "/"),
    WAITING: (gettext_noop("Waiting"), "#6b7280", "."),
}

# Sent inside the transaction that stores an edit, with the activity as it was `before` and is `after`.
activity_edited = Signal()


class State(NamedTuple):
    """An activity or a non-activity, as pages show it."""

    code: int  # an activity's id, or one of the negative codes in `recognition.bouts`
    name: str
    title: str
    colour: str
    kind: str = ""  # only activities have one
    pattern: str = ""  # only non-activities have one; Plotly's sign for it


class Legend(dict[int, State]):
    """States by code. The code of a merged activity that is no longer listed gives the activity that it joined."""

    def __init__(self, listed: Iterable[State], merged: dict[int, int]) -> None:
        super().__init__((state.code, state) for state in listed)
        self._merged = merged

    def __missing__(self, code: int) -> State:
        return self[self._merged[code]]

    def add_up(self, seconds_by_code: Mapping[Any, int]) -> Counter[State]:
        """Stored seconds by state. A merged activity counts for the one that it joined, and a removed one for none."""
        totals: Counter[State] = Counter()
        for code, seconds in seconds_by_code.items():
            with suppress(KeyError):
                totals[self[int(code)]] += seconds
        return totals


def legend() -> Legend:
    """Every state, in the order that pages list them."""
    activities = _all_activities()
    states = [state_of(activity) for activity in activities if activity.listed]
    for code, (title, colour, pattern) in NON_ACTIVITIES.items():
        states.append(State(code, STATE_NAMES[code], gettext(title), colour, pattern=pattern))
    any_merged = any(activity.merged_into_id for activity in activities)
    return Legend(states, merges() if any_merged else {})


@prepared.select
def _all_activities() -> QuerySet[Activity]:
    """Most pages ask, and some several times."""
    return Activity.objects.all()


def state_of(activity: Activity) -> State:
    title = gettext(activity.title) if activity.name in DEFAULTS else activity.title
    return State(activity.pk, activity.name, title, activity.colour, activity.kind)


def work_first(states: Iterable[State]) -> list[State]:
    """Work, travel, other activities and then unknown time: the order in which charts stack them."""
    kinds = [*Activity.Kind.values, ""]
    return sorted(states, key=lambda state: kinds.index(state.kind))


def current_activities() -> list[State]:
    """The activities that can be chosen: all but the merged ones."""
    return [state_of(activity) for activity in _all_activities() if not activity.merged_into_id]


def current_names() -> dict[str, str]:
    """For each activity's name, the name that it is read as: its own, unless it was merged."""
    names = dict(Activity.objects.values_list("pk", "name"))
    merged = merges()
    return {name: names[merged.get(pk, pk)] for pk, name in names.items()}


def apply_merges(codes: NDArray[np.integer]) -> None:
    """Replace, in place, each merged activity's code by that of the activity that it joined."""
    for merged, target in merges().items():
        codes[codes == merged] = target


def activities_named(names: Iterable[str]) -> list[Activity]:
    """The activities of these names, adding any that are new.

    A new one counts as work until an admin says otherwise, so that none passes for a break.
    """
    activities = []
    for name in names:
        title, kind = DEFAULTS.get(name, (title_from_name(name), Activity.Kind.WORK))
        colour = CALM_COLOURS.get(name, next_colour)
        details = {
            "title": title,
            "kind": kind,
            "colour": colour,
            "sweeps_street": name in STREET_SWEEPING,
            "heavy": name in HEAVY_WORK,
        }
        activities.append(Activity.objects.get_or_create(name=name, defaults=details)[0])
    return activities


@transaction.atomic
def save_activity(activity: Activity) -> None:
    """Store a new or edited activity."""
    before = Activity.objects.select_for_update(no_key=True).filter(pk=activity.pk).first()
    activity.save()
    if before:
        activity_edited.send(Activity, before=before, after=activity)


def title_from_name(name: str) -> str:
    return name.replace("_", " ").capitalize()


def next_colour() -> str:
    """The first of the strong colours that the fewest activities have."""
    taken = Counter(Activity.objects.values_list("colour", flat=True))
    return min(COLOURS, key=taken.__getitem__)
