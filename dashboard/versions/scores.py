"""What `evaluate` gives, in the site's titles and colours."""

from collections import Counter
from typing import Any

from django.utils.translation import gettext as _

from dashboard.charts import Figure
from recognition.ranges import FEWEST_PEOPLE
from registry.activities import State, legend, title_from_name
from registry.models import Activity

SMALLEST_SHARE = 0.005  # that a cell of the confusion matrix shows


class StatesByName(dict[str, State]):
    """Every state by its name. A merged activity's name gives the activity that it joined."""

    def __init__(self) -> None:
        states = legend()
        super().__init__((state.name, state) for state in states.values())
        for activity in Activity.objects.filter(listed=False):
            self[activity.name] = states[activity.pk]

    def __missing__(self, name: str) -> State:
        """A model that was never active may name an activity that the site lacks."""
        return State(0, name, title_from_name(name), "transparent")


def presented(scores: dict[str, Any]) -> dict[str, Any]:
    """The scores, with what `versions/report.html` and `versions/calibration.html` need besides."""
    states = StatesByName()
    columns = [states[name] for name in scores["labels"]]
    activities = [
        row | {"state": state, "error_minutes": row["predicted_minutes"] - row["true_minutes"]}
        for state, row in zip(columns, scores["activities"], strict=True)
    ]
    confusion = [
        (state, [_cell(seconds / sum(row)) for seconds in row])
        for state, row in zip(columns, scores["confusion"], strict=True)
        if sum(row)
    ]
    return scores | {
        "columns": columns,
        "activities": activities,
        "confusion": confusion,
        "figure": _calibration(scores),
        "few": len(scores["people"]) < FEWEST_PEOPLE,
        "unsure": 1 - scores["coverage"],
    }


def side_by_side(candidate: dict[str, Any], active: dict[str, Any]) -> list[dict[str, Any]]:
    """Both models' F1 for each activity that the people really did, from two `presented` scores."""
    former = {row["state"]: row["f1"] for row in active["activities"] if row["true_minutes"]}
    rows = []
    for row in candidate["activities"]:
        if row["true_minutes"]:
            old = former.get(row["state"], 0)
            rows.append({"state": row["state"], "new": row["f1"], "old": old, "change": row["f1"] - old})
    return rows


def changed_totals(totals: dict[str, Any]) -> list[dict[str, Any]]:
    """Each state's seconds in an average shift under both models, from a `training.totals.SwitchTotals`."""
    states = StatesByName()
    new: Counter[State] = Counter()
    old: Counter[State] = Counter()
    for by_state, side in ((new, "candidate"), (old, "active")):
        for name, seconds in totals[side].items():
            by_state[states[name]] += seconds / totals["shifts"]
    activities_first = sorted(new + old, key=lambda state: (state.code < 0, state.code, state.name))
    return [
        {"state": state, "new": new[state], "old": old[state], "minutes": (new[state] - old[state]) / 60}
        for state in activities_first
    ]


def _cell(share: float) -> tuple[str, str]:
    """A cell's text, and how strongly it is tinted."""
    return (f"{share:.0%}", f"{share:.2f}") if share >= SMALLEST_SHARE else ("", "")


def _calibration(scores: dict[str, Any]) -> Figure:
    """The reliability diagram. A dot's area grows with its share of the seconds."""
    ideal = {"name": _("Ideal"), "x": [0, 1], "y": [0, 1], "mode": "lines", "line": {"color": "#9ca3af", "dash": "dot"}}
    sizes = [5 + 25 * (each["seconds"] / max(scores["seconds"], 1)) ** 0.5 for each in scores["calibration"]]
    found = {
        "name": _("Found"),
        "x": [each["confidence"] for each in scores["calibration"]],
        "y": [each["accuracy"] for each in scores["calibration"]],
        "mode": "markers",
        "marker": {"color": "#0f5c52", "size": sizes},
        "cliponaxis": False,
    }
    share = {"range": [0, 1.03], "tickformat": ".0%", "fixedrange": True}
    axes = {
        "xaxis": share | {"title": {"text": _("How sure")}},
        "yaxis": share | {"title": {"text": _("How often right")}},
    }
    return {"data": [ideal, found], "layout": axes | {"showlegend": False, "margin": {"t": 16, "r": 16}}}
