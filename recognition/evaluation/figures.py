"""Plotly figures of scores, for `broomline evaluate --html`."""

from html import escape
from typing import Any

import plotly.graph_objects as go

from recognition.evaluation.scores import Scores

BLUE = "#1f6fb2"
GREY = "#9aa5b1"


def figures(scores: Scores) -> dict[str, go.Figure]:
    """Every figure, by its title."""
    return {
        "What each activity is taken for": confusion_figure(scores),
        "Minutes of each activity": minutes_figure(scores),
        "Score of each person": people_figure(scores),
        "Does confidence mean what it says?": calibration_figure(scores),
    }


def confusion_figure(scores: Scores) -> go.Figure:
    labels = [_plain(label) for label in scores["labels"]]
    shares = [[seconds / max(sum(row), 1) for seconds in row] for row in scores["confusion"]]
    cells = go.Heatmap(
        x=[*labels, "(no answer)"],
        y=labels,
        z=shares,
        text=[[f"{share:.0%}" if share >= 0.005 else "" for share in row] for row in shares],
        texttemplate="%{text}",
        customdata=scores["confusion"],
        hovertemplate="%{y} taken for %{x}: %{customdata} s<extra></extra>",
        colorscale="Blues",
        zmin=0,
        zmax=1,
        showscale=False,
    )
    true_axis = {"title": {"text": "True activity", "standoff": 12}, "type": "category", "autorange": "reversed"}
    return _figure([cells], {"title": "Answer", "type": "category"}, true_axis, height=160 + 28 * len(labels))


def minutes_figure(scores: Scores) -> go.Figure:
    rows = scores["activities"]
    labels = [_plain(row["activity"]) for row in rows]
    bars = [
        go.Bar(name="True", x=labels, y=[row["true_minutes"] for row in rows], marker_color=GREY),
        go.Bar(name="Found", x=labels, y=[row["predicted_minutes"] for row in rows], marker_color=BLUE),
    ]
    return _figure(bars, {"type": "category"}, {"title": "Minutes", "hoverformat": ".1f"})


def people_figure(scores: Scores) -> go.Figure:
    people = sorted(scores["people"], key=lambda each: each["macro_f1"])
    names = [_plain(each["person"]) or "(not named)" for each in people]
    bars = go.Bar(x=names, y=[each["macro_f1"] for each in people], marker_color=BLUE)
    return _figure([bars], {"type": "category"}, {"title": "Macro-F1", "range": [0, 1], "hoverformat": ".3f"})


def calibration_figure(scores: Scores) -> go.Figure:
    bins = scores["calibration"]
    ideal = go.Scatter(name="Ideal", x=[0, 1], y=[0, 1], mode="lines", line={"color": GREY, "dash": "dot"})
    found = go.Scatter(
        name="Found",
        x=[each["confidence"] for each in bins],
        y=[each["accuracy"] for each in bins],
        text=[f"{each['seconds']:,} s" for each in bins],
        mode="lines+markers",
        line_color=BLUE,
    )
    share = {"range": [0, 1.02], "tickformat": ".0%"}
    return _figure([ideal, found], share | {"title": "Confidence"}, share | {"title": "Answers that were right"})


def _plain(text: str) -> str:
    """Escape a name, since Plotly reads some HTML in its labels."""
    return escape(text, quote=False)


def _figure(traces: list[Any], x: dict[str, Any], y: dict[str, Any], height: int = 320) -> go.Figure:
    """A figure in the shared style. `x` and `y` are the settings of its axes."""
    fit = {"automargin": True, "fixedrange": True}
    margin = {"l": 10, "r": 10, "t": 10, "b": 10}
    return go.Figure(
        traces, {"template": "none", "xaxis": x | fit, "yaxis": y | fit, "height": height, "margin": margin}
    )
