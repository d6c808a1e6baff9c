"""What a second can be, with the title and colour that every page gives it."""

from collections.abc import Iterable
from typing import NamedTuple

from django.utils.translation import gettext, gettext_noop

from recognition.bouts import NO_DATA, NOT_WORN, STATE_NAMES, UNSURE, WAITING
from registry.models import Activity

# Okabe and Ito's colours, then Tol's: both sets were made for colour-blind readers. Greys are for non-activities.
COLOURS = (
    *("#0072b2", "#56b4e9", "#009e73", "#d55e00", "#e69f00", "#cc79a7", "#f0e442"),
    *("#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#117733", "#ddcc77", "#cc6677", "#663333", "#225555"),
)
DEFAULTS = {
    "bweep": (gettext_noop("Sweeping, big broom"), Activity.Kind.WORK),
    "sweep": (gettext_noop("Sweeping, small broom"), Activity.Kind.WORK),
    "clean": (gettext_noop("Cleaning"), Activity.Kind.WORK),
    "dump": (gettext_noop("Emptying rubbish"), Activity.Kind.WORK),
    "walk": (gettext_noop("Walking"), Activity.Kind.TRAVEL),
    "run": (gettext_noop("Running"), Activity.Kind.TRAVEL),
    "daily": (gettext_noop("Everyday activities"), Activity.Kind.OTHER),
}
NON_ACTIVITIES = {
    UNSURE: (gettext_noop("Unsure"), "#6b7280", "x"),
    NOT_WORN: (gettext_noop("Not worn"), "#6b7280", "|"),
    NO_DATA: (gettext_noop("No data"), "#9ca3af", "/"),
    WAITING: (gettext_noop("Waiting"), "#6b7280", "."),
}


class State(NamedTuple):
    code: int  # an activity's id, or one of the negative codes in `recognition.bouts`
    name: str
    title: str
    colour: str
    kind: str = ""  # only activities have one
    pattern: str = ""  # only non-activities have one; Plotly's sign for it


def legend() -> dict[int, State]:
    """By code, in the order that pages list them."""
    activities = [
        State(row.pk, row.name, gettext(row.title) if row.name in DEFAULTS else row.title, row.colour, row.kind)
        for row in Activity.objects.all()
    ]
    others = [
        State(code, STATE_NAMES[code], gettext(title), colour, pattern=pattern)
        for code, (title, colour, pattern) in NON_ACTIVITIES.items()
    ]
    return {state.code: state for state in activities + others}


def activities_named(names: Iterable[str]) -> list[Activity]:
    """Adds any that are new. Those count as work until an admin says otherwise, so that none passes for a break."""

    def named(name: str) -> Activity:
        title, kind = DEFAULTS.get(name, (name.replace("_", " ").capitalize(), Activity.Kind.WORK))
        details = {"title": title, "kind": kind, "colour": next_colour}
        return Activity.objects.get_or_create(name=name, defaults=details)[0]

    return [named(name) for name in names]


def next_colour() -> str:
    return COLOURS[Activity.objects.count() % len(COLOURS)]
