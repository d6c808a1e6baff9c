"""What all charts share. Plotly's figures are plain dicts: its Python classes are too slow for a page."""

import math
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from registry.activities import State

Figure = dict[str, Any]
PATTERN_GROUND = "rgba(128, 128, 128, 0.15)"  # it suits both themes


class BarPart(NamedTuple):
    amount: float
    look: str  # the class of its swatch
    colour: str = ""


class Bar(NamedTuple):
    label: str  # on the axis, or empty where there is no room
    description: str
    parts: list[BarPart]  # from the bottom
    is_faint: bool = False


@dataclass
class BarChart:
    """Stacked bars that the server draws, with `parts/bars.html`."""

    bars: list[Bar]

    @property
    def scale(self) -> list[int]:
        """The marks on the axis, from the top. The top has at most two digits other than zero, and is even."""
        tallest = max(sum(part.amount for part in bar.parts) for bar in self.bars)
        step = max(2, 10 ** math.floor(math.log10(max(tallest, 1))) // 5)
        top = max(1, math.ceil(tallest / step - 1e-3)) * step
        return [top, top // 2, 0]

    @property
    def drawn(self) -> list[tuple[Bar, list[tuple[BarPart, str]]]]:
        """Each bar, with the height of each of its parts in per cent."""
        top = self.scale[0]
        return [(bar, [(part, f"{part.amount / top:.2%}") for part in bar.parts if part.amount]) for bar in self.bars]


def plain(text: str) -> str:
    """Plotly reads tags in labels, and %{…} in hover templates; people's text must show as typed."""
    return escape(text, quote=False).replace("%", "&#37;")


def marker(state: State) -> dict[str, Any]:
    """A bar's fill: a colour for an activity, a pattern for anything else."""
    if not state.pattern:
        return {"color": state.colour, "line": {"width": 0}}
    pattern = {"shape": state.pattern, "fgcolor": state.colour, "bgcolor": PATTERN_GROUND, "size": 6, "solidity": 0.3}
    return {"color": PATTERN_GROUND, "pattern": pattern | {"fgopacity": 1}, "line": {"width": 0}}
