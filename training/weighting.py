"""How much a correction counts beside a label. The benchmark of corrections calls this too, so it needs no Django."""

from collections import Counter
from collections.abc import Iterable

from recognition.signal.recording import MICROS, LabelledRecording

MOST_REPEATS = 3  # confidence is learnt on the repeats too, so more would make the model unsure of everyone


def weighted(
    labelled: list[LabelledRecording], corrected: list[LabelledRecording], most_repeats: int = MOST_REPEATS
) -> list[LabelledRecording]:
    """Corrections are few and show where the model is wrong, so they are repeated, up to a third of the labels."""
    room = seconds_by_activity(labelled).total() // 3 // max(seconds_by_activity(corrected).total(), 1)
    return labelled + corrected * max(min(room, most_repeats), 1)


def seconds_by_activity(dataset: Iterable[LabelledRecording]) -> Counter[str]:
    micros: Counter[str] = Counter()
    for item in dataset:
        for label in item.labels:
            micros[label.activity] += label.end - label.start
    return Counter({activity: round(total / MICROS) for activity, total in micros.items()})
