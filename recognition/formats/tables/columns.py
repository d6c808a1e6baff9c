"""Find a table's columns by their names, or as the user names them. All names here have been through `tidy_name`."""

import re
import unicodedata
from typing import NamedTuple

from core.errors import Refusal
from recognition.formats.gravity import NEEDED
from recognition.formats.options import COLUMNS_EXAMPLE, OptionNeeded, parse_columns
from recognition.formats.signal import ANY_UNIT, METRIC, MG, G

Axes = tuple[int, int, int]  # the columns of x, y and z

MOVEMENT = "linear acceleration, from which gravity has been removed"
GRAVITY = "gravity alone"
OTHER_SIGNALS = {
    r"gyr|rotation|deg/s|°/s|rad/s|dps": "a gyroscope",
    r"linear|lin_?acc|user[_ ]?acc": MOVEMENT,
    r"magn|(\b|_)mag|gauss|μt": "a magnetometer",
    r"count": "activity counts",
    r"grav": GRAVITY,
}
# Signs in a stem that it is the raw acceleration, weakest first: a bare `x`, `acc_x`, `total_acc_x`.
SIGNS_OF_ACCELERATION = (r"^\*(?![a-z])", r"acc|^a_?\*|加速", r"total")
UNITS = {r"m/s|m_s|ms2|ms-2": METRIC, r"[\W_]mg\b|milli": MG, r"[(\[_ ]g[)\]]?$": G}
LABEL = ("label", "labels", "activity", "activitylabel", "activityname", "class", "annotation", "标签", "活动")
PERSON = tuple(
    f"{who}{suffix}" for who in ("person", "subject", "participant", "worker", "user") for suffix in ("", "id")
)


class Acceleration(NamedTuple):
    axes: Axes
    units: tuple[float, ...]  # that the columns may be in
    gravity: Axes | None = None  # to be added to the axes


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name[:100]).lower().strip(' \t"#\0')


def triples(names: list[str]) -> dict[str, Axes]:
    """Each three columns whose names differ only in x, y and z, by their stem: the name with `*` in that place."""
    first_places = {name: index for index, name in reversed(list(enumerate(names)))}
    found = {}
    for name, index in first_places.items():
        for letter in re.finditer("x", name):
            before = name[: letter.start()]
            after = name[letter.end() :]
            y = first_places.get(f"{before}y{after}")
            z = first_places.get(f"{before}z{after}")
            if y is not None and z is not None:
                found[f"{before}*{after}"] = (index, y, z)
    return found


def find_axes(names: list[str]) -> Acceleration:
    """The columns of raw acceleration, or of its two parts. Refused if there are none, or rival sets."""
    found = triples(names)
    if not found:
        raise no_axes(names)
    other_signals = {stem: signal for stem in found if (signal := _other_signal(stem))}
    candidates = sorted(found.keys() - other_signals.keys(), key=lambda stem: (-_likelihood(stem), stem))

    # Orientation, say, may be among the candidates. Parts that say what they are go before a stem that says nothing.
    if not candidates or not _likelihood(candidates[0]):
        stems = {signal: stem for stem, signal in other_signals.items()}
        if MOVEMENT in stems and GRAVITY in stems:
            return _sum_of_parts(found, stems[MOVEMENT], stems[GRAVITY])
    if not candidates:
        raise Refusal(f"The file holds {next(iter(other_signals.values()))}. {NEEDED}.")

    best = candidates[0]
    rivals = [names[found[stem][0]] for stem in candidates if _likelihood(stem) == _likelihood(best)]
    rivals *= names.count(rivals[0])  # the same name twice is its own rival
    if len(rivals) > 1:
        x, y, z = (index + 1 for index in found[best])
        raise OptionNeeded(
            f"Both {rivals[0]!r} and {rivals[1]!r} could be the acceleration: "
            f"name the columns, as in x={x},y={y},z={z} for the first.",
            "columns",
        )
    return Acceleration(found[best], units_in(best))


def _other_signal(stem: str) -> str | None:
    """What the columns hold, if their names say that it is not raw acceleration."""
    return next((signal for sign, signal in OTHER_SIGNALS.items() if re.search(sign, stem)), None)


def _likelihood(stem: str) -> int:
    return max((rank for rank, sign in enumerate(SIGNS_OF_ACCELERATION, 1) if re.search(sign, stem)), default=0)


def _sum_of_parts(found: dict[str, Axes], movement: str, gravity: str) -> Acceleration:
    stated_units = {units_in(movement), units_in(gravity)} - {ANY_UNIT}
    if len(stated_units) > 1:
        raise Refusal("The file's gravity and movement are in different units: export both in one.")
    return Acceleration(found[movement], stated_units.pop() if stated_units else ANY_UNIT, found[gravity])


def units_in(name: str) -> tuple[float, ...]:
    """The unit that a column's name states, or else all that it could be in."""
    return next(((unit,) for sign, unit in UNITS.items() if re.search(sign, name)), ANY_UNIT)


def no_axes(first_line: list[str]) -> Refusal:
    """The refusal for a table in which x, y and z cannot be found."""
    if any(re.search(r"(?i)axis ?1|count", cell) for cell in first_line):
        return Refusal("The file holds activity counts, not acceleration. Export the raw samples.")
    return OptionNeeded(
        f"Found no columns for x, y and z; the file starts {', '.join(first_line)[:80]!r}. "
        f"Name the columns by number, as in {COLUMNS_EXAMPLE}.",
        "columns",
    )


def find_named(names: list[str], wanted: tuple[str, ...]) -> int | None:
    """The column with the first of the `wanted` names that the table has, ignoring spaces and punctuation."""
    bare = [re.sub(r"[\W_]", "", name) for name in names]
    return next((bare.index(name) for name in wanted if name in bare), None)


def chosen_columns(names: list[str], typed: str) -> dict[str, int]:
    """The index of the column that the user gave each role."""
    chosen = {}
    for role, column in parse_columns(typed).items():
        if re.fullmatch(r"\d{1,4}", column) and 1 <= int(column) <= len(names):
            chosen[role] = int(column) - 1
        elif column and names.count(tidy_name(column)) == 1:
            chosen[role] = names.index(tidy_name(column))
        else:
            message = f"The file has no one column {column[:60]!r} for {role}: give a number from 1 to {len(names)}."
            raise OptionNeeded(message, "columns")
    if len(set(chosen.values())) < len(chosen):
        raise OptionNeeded("One column is named for two things.", "columns")
    return chosen
