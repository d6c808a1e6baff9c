"""Three made-up movements, as functions of time so that they can be sampled at any rate, and models of them."""

from functools import cache

import numpy as np

from recognition.learning.training import train
from recognition.signal.recording import MICROS, LabelledRecording, LabelledSpan, Recording, to_mg

START = 1_780_000_200  # a block begins here
# The pose, the direction of the swing, and its frequency in Hz
MOVEMENTS = {
    "rest": ((0.2, 0.3, 0.93), (0.03, 0.02, 0.01), 0.3),
    "sweep": ((0.6, -0.7, 0.4), (0.1, 0.3, 0.5), 0.9),
    "walk": ((0.95, 0.2, -0.2), (0.3, 0.15, 0.05), 1.9),
    "shake": ((0.1, -0.9, 0.3), (1.5, 0.2, -0.9), 5.5),
    "table": ((0, 0, 1), (0, 0, 0), 0),
}
SHIFT = [("walk", 40), ("sweep", 35), ("rest", 30), ("sweep", 20), ("walk", 25), ("rest", 30)]


def perform(plan=SHIFT, person="a", rate=25, start=START, jitter=0):
    random = np.random.default_rng(list(str(person).encode()))
    edges = np.cumsum([0, *(seconds for _, seconds in plan)])
    times = np.arange(round(edges[-1] * rate)) / rate
    times[1:] += random.uniform(-jitter, jitter, len(times) - 1) / rate
    pose, swing, hz = (np.array(column) for column in zip(*(MOVEMENTS[name] for name, _ in plan), strict=True))
    now = np.searchsorted(edges, times, "right") - 1
    g = pose[now] + swing[now] * np.sin(2 * np.pi * hz[now] * times)[:, None] + random.normal(0, 0.005, (len(now), 3))
    micros = [round((start + edge) * MICROS) for edge in edges]
    labels = [LabelledSpan(micros[n], micros[n + 1], name) for n, (name, _) in enumerate(plan)]
    return LabelledRecording(person, Recording(micros[0] + np.rint(times * MICROS).astype(int), to_mg(g, "g")), labels)


def dataset(people="abc"):
    return [perform(person=person) for person in people]


def model(recipe="default"):
    return _trained(recipe)


@cache
def _trained(recipe):
    return train(dataset(), recipe, threads=1)


def joined(*recordings):
    return Recording(np.concatenate([r.times for r in recordings]), np.concatenate([r.mg for r in recordings]))


def write_csv(path, item):
    times = item.recording.times
    names = np.array([label.activity for label in item.labels])
    names = names[np.searchsorted([label.start for label in item.labels], times, "right") - 1]
    rows = zip(np.datetime_as_string(times.astype("datetime64[us]")), item.recording.mg / 1000, names, strict=True)
    path.write_text("time,x,y,z,label\n" + "".join(f"{t}Z,{x},{y},{z},{name}\n" for t, (x, y, z), name in rows))
    return path
