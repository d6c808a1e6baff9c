"""Find a table's columns by name."""

import re
import unicodedata

from core.errors import Refusal
from recognition.formats.gravity import NEEDED
from recognition.formats.signal import ANY_UNIT, METRIC, MG, G

Axes = tuple[int, int, int]

OTHER_SIGNALS = {
    r"gyr|rotation|deg/s|°/s|rad/s|dps": "a gyroscope",
    r"linear|lin_?acc|user_?acc": "linear acceleration, from which gravity has been removed",
    r"magn|(\b|_)mag|gauss|μt": "a magnetometer",
    r"count": "activity counts",
    r"grav": "gravity alone",
}
UNITS = {r"m/s|m_s|ms2|ms-2": METRIC, r"[\W_]mg\b|milli": MG, r"[(\[_ ]g[)\]]?$": G}
LABEL = ("label", "labels", "activity", "activitylabel", "activityname", "class", "annotation", "标签", "活动")
PERSON = tuple(
    f"{who}{suffix}" for who in ("person", "subject", "participant", "worker", "user") for suffix in ("", "id")
)


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name[:100]).lower().strip(' \t"#\0')


def triples(names: list[str]) -> dict[str, Axes]:
    """Each three columns whose names differ only in x, y and z, under the name with `*` in that place."""
    places = {name: index for index, name in reversed(list(enumerate(names)))}
    found = {}
    for name, index in places.items():
        for letter in re.finditer("x", name):
            before, after = name[: letter.start()], name[letter.end() :]
            if (y := f"{before}y{after}") in places and (z := f"{before}z{after}") in places:
                found[f"{before}*{after}"] = (index, places[y], places[z])
    return found


def find_axes(names: list[str]) -> tuple[Axes, tuple[float, ...]]:
    """The columns of raw acceleration, and the units that they may be in."""
    found = triples(names)
    others = {stem: what for stem in found for sign, what in OTHER_SIGNALS.items() if re.search(sign, stem)}
    if not found:
        raise no_axes(names)
    if len(others) == len(found):
        raise Refusal(f"The file holds {next(iter(others.values()))}. {NEEDED}.")
    stem, *rivals = sorted(found.keys() - others.keys(), key=lambda stem: (-likelihood(stem), stem))
    x = names[found[stem][0]]
    rival = next((names[found[rival][0]] for rival in rivals if likelihood(rival) == likelihood(stem)), None)
    if rival or names.count(x) > 1:
        raise Refusal(f"Both {x!r} and {rival or x!r} could be the acceleration: remove one set of columns.")
    return found[stem], next(((unit,) for sign, unit in UNITS.items() if re.search(sign, stem)), ANY_UNIT)


def likelihood(stem: str) -> int:
    signs = (r"^\*(?![a-z])", r"acc|^a_?\*|加速", r"total")
    return max((rank for rank, sign in enumerate(signs, 1) if re.search(sign, stem)), default=0)


def no_axes(names: list[str]) -> Refusal:
    if any(re.search(r"axis ?1|count", name) for name in names):
        return Refusal("The file holds activity counts, not acceleration. Export the raw samples.")
    return Refusal(f"Found no columns for x, y and z; the file starts {', '.join(names)[:80]!r}.")


def find_named(names: list[str], wanted: tuple[str, ...]) -> int | None:
    bare = [re.sub(r"[\W_]", "", name) for name in names]
    return next((bare.index(name) for name in wanted if name in bare), None)
