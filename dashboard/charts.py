"""What all charts share. Figures are plain dicts: Plotly's Python classes are too slow for a page."""

from html import escape
from typing import Any

from registry.activities import State

Figure = dict[str, Any]
PATTERN_GROUND = "rgba(128, 128, 128, 0.15)"  # it suits both themes


def plain(text: str) -> str:
    """Plotly reads tags in labels, and %{…} in hover templates; people's text must show as typed."""
    return escape(text, quote=False).replace("%", "&#37;")


def marker(state: State) -> dict[str, Any]:
    """A bar's fill: a colour for an activity, a pattern for anything else."""
    if not state.pattern:
        return {"color": state.colour, "line": {"width": 0}}
    pattern = {"shape": state.pattern, "fgcolor": state.colour, "bgcolor": PATTERN_GROUND, "size": 6, "solidity": 0.3}
    return {"color": PATTERN_GROUND, "pattern": pattern | {"fgopacity": 1}, "line": {"width": 0}}
