"""The report that sets a model's answers beside the truth, second by second."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from recognition.bouts import Seconds

BINS = 10


class ActivityScore(TypedDict):
    activity: str
    precision: float
    recall: float
    f1: float
    true_minutes: float
    predicted_minutes: float
    typical_error: float | None  # the median over people of |predicted - true| / true minutes


class PersonScore(TypedDict):
    person: str
    macro_f1: float
    minutes: float


class ConfidenceBin(TypedDict):
    confidence: float
    accuracy: float
    seconds: int


class Report(TypedDict):
    macro_f1: float  # over the activities that truly occur
    accuracy: float
    seconds: int
    flattering: bool  # training saw these people, or may have
    labels: list[str]
    activities: list[ActivityScore]  # in the order of `labels`
    confusion: list[list[int]]  # seconds; a row per true label, a column per answer and a last one for no answer
    people: list[PersonScore]
    calibration: list[ConfidenceBin]
    ece: float
    threshold: float
    coverage: float  # the share of seconds with a sure answer
    sure_accuracy: float | None


class Answers(NamedTuple):
    """Labelled seconds of one person, and what was said of each."""

    person: str | None
    truth: NDArray[np.int16]
    said: Seconds


def report(answers: list[Answers], labels: Sequence[str], threshold: float, flattering: bool) -> Report:
    count = len(labels)
    tables: dict[str, NDArray[np.int64]] = {}
    for person, truth, said in answers:
        if len(truth):
            table = tables.setdefault(person or "", np.zeros((count, count + 1), np.int64))
            np.add.at(table, (truth, np.where(said["activity"] < 0, count, said["activity"])), 1)
    confusion = np.sum(list(tables.values()), axis=0)
    said = np.concatenate([each.said for each in answers])
    right = said["activity"] == np.concatenate([each.truth for each in answers])
    answered = said["activity"] >= 0
    sure = answered & ~said["unsure"]
    bins = _calibration(said["percent"][answered], right[answered])
    return Report(
        macro_f1=_macro_f1(confusion),
        accuracy=float(right.mean()),
        seconds=len(right),
        flattering=flattering,
        labels=list(labels),
        activities=[_activity(label, row, np.array(list(tables.values()))) for row, label in enumerate(labels)],
        confusion=confusion.tolist(),
        people=[
            PersonScore(person=person, macro_f1=_macro_f1(table), minutes=float(table.sum() / 60))
            for person, table in sorted(tables.items())
        ],
        calibration=bins,
        ece=sum(abs(b["confidence"] - b["accuracy"]) * b["seconds"] for b in bins) / max(int(answered.sum()), 1),
        threshold=threshold,
        coverage=float(sure.mean()),
        sure_accuracy=float(right[sure].mean()) if sure.any() else None,
    )


def _macro_f1(confusion: NDArray[np.int64]) -> float:
    true, predicted = confusion.sum(axis=1), confusion.sum(axis=0)[:-1]
    return float((2 * confusion.diagonal() / np.maximum(true + predicted, 1))[true > 0].mean())


def _activity(label: str, row: int, tables: NDArray[np.int64]) -> ActivityScore:
    true_each, predicted_each = tables[:, row].sum(axis=1), tables[:, :, row].sum(axis=1)
    hits, true, predicted = int(tables[:, row, row].sum()), int(true_each.sum()), int(predicted_each.sum())
    errors = np.abs(predicted_each - true_each)[true_each > 0] / true_each[true_each > 0]
    return ActivityScore(
        activity=label,
        precision=hits / max(predicted, 1),
        recall=hits / max(true, 1),
        f1=2 * hits / max(true + predicted, 1),
        true_minutes=true / 60,
        predicted_minutes=predicted / 60,
        typical_error=float(np.median(errors)) if true else None,
    )


def _calibration(percent: NDArray[np.uint8], right: NDArray[np.bool_]) -> list[ConfidenceBin]:
    place = np.minimum(percent // (100 // BINS), BINS - 1)
    return [
        ConfidenceBin(
            confidence=float(percent[own].mean() / 100), accuracy=float(right[own].mean()), seconds=int(own.sum())
        )
        for own in (place == number for number in np.unique(place))
    ]
