"""Made-up wrist movement for the seven default activities. It fills demos and tests, and proves nothing of accuracy."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognition.signal.recording import MICROS, LabelledRecording, LabelledSpan, Recording, even_times, to_mg

RATE = 25
AXIS_PHASES = (0, 1, 2)  # radians
Script = list[tuple[str, int]]  # each bout's activity and seconds


class WristMotion(NamedTuple):
    gravity: tuple[float, float, float]
    hertz: float
    swing_g: tuple[float, float, float]
    noise_g: float
    usual_s: int
    weight: float  # how often a bout is of this activity, against the others


MOVEMENTS = {
    "bweep": WristMotion((0.7, 0.5, 0.5), 0.6, (0.45, 0.6, 0.3), 0.07, 420, 3),
    "sweep": WristMotion((0.9, 0.2, 0.4), 1.3, (0.2, 0.35, 0.25), 0.06, 300, 3),
    "clean": WristMotion((0.2, 0.3, 0.9), 2.4, (0.5, 0.3, 0.1), 0.05, 200, 2),
    "dump": WristMotion((0.4, 0.9, 0.2), 0.35, (0.5, 0.3, 0.6), 0.16, 40, 2),
    "walk": WristMotion((0.95, 0.3, 0.1), 1.8, (0.3, 0.15, 0.08), 0.03, 150, 4),
    "run": WristMotion((0.3, 0.95, 0.1), 2.8, (0.7, 1.1, 0.3), 0.12, 20, 0.3),
    "daily": WristMotion((0.3, 0.5, 0.8), 0.15, (0.12, 0.1, 0.08), 0.025, 180, 1.5),
}
# Two more things that a script can hold.
TABLE = "table"
FLAT_BATTERY = "flat battery"
LYING = WristMotion((0, 0, 1), 0, (0, 0, 0), 0.002, 0, 0)


def working_script(seconds: int, seed: int) -> Script:
    """Random bouts that fill this many seconds."""
    random = np.random.default_rng(seed)
    script = []
    weights = np.array([movement.weight for movement in MOVEMENTS.values()])
    while seconds > 0:
        activity = str(random.choice(list(MOVEMENTS), p=weights / weights.sum()))
        length_s = min(seconds, round(MOVEMENTS[activity].usual_s * random.uniform(0.5, 1.5)))
        script.append((activity, length_s))
        seconds -= length_s
    return script


def perform(script: Iterable[tuple[str, int]], start: int, person: int = 0) -> LabelledRecording:
    """One person's way of doing the script from `start`, in seconds since 1970."""
    random = np.random.default_rng([person, start])
    pace, strength = np.random.default_rng(person).uniform(0.9, 1.1, 2)
    pieces = []
    labels = []
    for activity, seconds in script:
        if activity != FLAT_BATTERY:
            g = _move(LYING if activity == TABLE else MOVEMENTS[activity], seconds, pace, strength, random)
            pieces.append(Recording(even_times(start * MICROS, RATE, len(g)), to_mg(g, "g")))
        if activity in MOVEMENTS:
            labels.append(LabelledSpan(start * MICROS, (start + seconds) * MICROS, activity))
        start += seconds
    return LabelledRecording(f"simulated {person}", Recording.join(pieces), labels)


def dataset(people: int = 4, bouts_each: int = 3, seconds: int = 24) -> list[LabelledRecording]:
    random = np.random.default_rng(0)
    orders = [random.permutation(list(MOVEMENTS) * bouts_each) for _ in range(people)]
    return [perform([(str(name), seconds) for name in order], 1_780_000_000, n) for n, order in enumerate(orders)]


def _move(
    movement: WristMotion, seconds: int, pace: float, strength: float, random: np.random.Generator
) -> NDArray[np.float64]:
    """Acceleration in g, of shape (samples, 3): gravity, a swing whose pace wavers, and noise."""
    count = seconds * RATE
    gravity = np.array(movement.gravity) + random.normal(0, 0.05, 3)
    radians_per_sample = 2 * np.pi * movement.hertz * pace / RATE
    phase = np.cumsum(random.normal(1, 0.3, count))[:, None] * radians_per_sample + AXIS_PHASES
    swing = (np.sin(phase) + 0.3 * np.sin(2 * phase)) * movement.swing_g * strength
    moved: NDArray[np.float64] = gravity / np.linalg.norm(gravity) + swing
    return moved + random.normal(0, movement.noise_g, (count, 3))
