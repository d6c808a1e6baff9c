"""A `recognition.evaluation.scores.Report` in the site's titles and colours."""

from typing import Any

from django.utils.translation import gettext as _

from dashboard.charts import Figure
from registry.activities import State, legend

FEW_PEOPLE = 3


class StatesByName(dict[str, State]):
    def __missing__(self, name: str) -> State:
        """An old check may name an activity that has since been removed."""
        return State(0, name, name, "transparent")


def states_by_name() -> StatesByName:
    return StatesByName({state.name: state for state in legend().values()})


def presented(report: dict[str, Any]) -> dict[str, Any]:
    states = states_by_name()
    columns = [states[name] for name in report["labels"]]
    activities = [
        row | {"state": state, "error_minutes": row["predicted_minutes"] - row["true_minutes"]}
        for state, row in zip(columns, report["activities"], strict=True)
    ]
    confusion = [
        (state, [_cell(seconds / sum(row)) for seconds in row])
        for state, row in zip(columns, report["confusion"], strict=True)
        if sum(row)
    ]
    extra = {"columns": columns, "activities": activities, "confusion": confusion, "figure": _calibration(report)}
    return report | extra | {"few": len(report["people"]) < FEW_PEOPLE, "unsure": 1 - report["coverage"]}


def side_by_side(candidate: dict[str, Any], active: dict[str, Any]) -> list[dict[str, Any]]:
    """F1 of each activity that the people really did."""
    states, former = states_by_name(), {row["activity"]: row["f1"] for row in active["activities"]}
    return [
        {"state": states[row["activity"]], "new": row["f1"], "old": old, "change": row["f1"] - old}
        for row in candidate["activities"]
        if row["true_minutes"]
        for old in [former[row["activity"]]]
    ]


def changed_totals(totals: dict[str, Any]) -> list[dict[str, Any]]:
    """Seconds in an average shift."""
    rows = []
    for code, state in legend().items():
        new, old = (totals[side].get(str(code), 0) / totals["shifts"] for side in ("candidate", "active"))
        if new or old:
            rows.append({"state": state, "new": new, "old": old, "minutes": (new - old) / 60})
    return rows


def _cell(share: float) -> tuple[str, str]:
    """Its text, and how strongly it is tinted."""
    return (f"{share:.0%}", f"{share:.2f}") if share >= 0.005 else ("", "")


def _calibration(report: dict[str, Any]) -> Figure:
    ideal = {"name": _("Ideal"), "x": [0, 1], "y": [0, 1], "mode": "lines", "line": {"color": "#9ca3af", "dash": "dot"}}
    sizes = [5 + 25 * (each["seconds"] / max(report["seconds"], 1)) ** 0.5 for each in report["calibration"]]
    found = {
        "name": _("Found"),
        "x": [each["confidence"] for each in report["calibration"]],
        "y": [each["accuracy"] for each in report["calibration"]],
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
