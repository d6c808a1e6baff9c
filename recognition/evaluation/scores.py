"""Scores: a model's answers set beside the truth, second by second.

They are plain JSON, kept in model files and in the database. The annotations bound what a model file may claim.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple, NotRequired, TypedDict

import msgspec
import numpy as np
from numpy.typing import NDArray

from recognition.bouts import Seconds
from recognition.ranges import RangeFit, fit_ranges

CONFIDENCE_BINS = 10

Amount = Annotated[float, msgspec.Meta(ge=0, lt=1e12)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=10**12)]
Text = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]*\Z")]  # PostgreSQL cannot store a null character
NOT_TOO_LONG = msgspec.Meta(max_length=100_000)


class ActivityScore(TypedDict):
    activity: Text
    precision: Amount
    recall: Amount
    f1: Amount
    true_minutes: Amount
    predicted_minutes: Amount
    typical_error: Amount | None  # the median over people of |predicted - true| / true minutes


class PersonScore(TypedDict):
    person: Text
    macro_f1: Amount
    minutes: Amount


class ConfidenceBin(TypedDict):
    confidence: Amount
    accuracy: Amount
    seconds: Count


class Scores(TypedDict):
    macro_f1: Amount  # over the activities that truly occur
    accuracy: Amount
    seconds: Count
    flattering: bool  # training saw these people, or may have
    labels: list[Text]
    activities: list[ActivityScore]  # in the order of `labels`
    confusion: list[list[Count]]  # seconds; a row per true label, a column per answer and a last one for no answer
    people: Annotated[list[PersonScore], NOT_TOO_LONG]
    calibration: Annotated[list[ConfidenceBin], NOT_TOO_LONG]
    ece: Amount  # the expected calibration error
    threshold: Amount
    coverage: Amount  # the share of seconds with a sure answer
    sure_accuracy: Amount | None
    ranges: NotRequired[RangeFit | None]  # None without enough unseen people; missing from the scores of release 0.1.0


class Answers(NamedTuple):
    """Labelled seconds of one person, and what was said of each."""

    person: str | None
    truth: NDArray[np.int16]
    said: Seconds


def score(
    answers: list[Answers],
    labels: Sequence[str],
    threshold: float,
    flattering: bool,
    read_as: Mapping[str, str] | None = None,
) -> Scores:
    """Score answers, whose activities are places in `labels`. A person may appear more than once.

    `read_as` gives other names to some labels, and those with the same name are scored as one activity. The ranges keep
    `labels`, since they are applied to the model's own answers.
    """
    people = _by_person(answers)
    names = [(read_as or {}).get(label, label) for label in labels]
    distinct_names = list(dict.fromkeys(names))
    place = np.array([distinct_names.index(name) for name in names], np.int16)  # of each label in `distinct_names`
    ranges = None if flattering else fit_ranges([(_truth_as_said(each, place), each.said) for each in people], labels)
    return _scores([_renumbered(each, place) for each in people], distinct_names, threshold, flattering, ranges)


def _truth_as_said(answers: Answers, place: NDArray[np.int16]) -> NDArray[np.int16]:
    """The truth, but in the answer's own label wherever both are read as the same activity."""
    activity = answers.said["activity"]
    right = _renumbered(answers, place).said["activity"] == place[answers.truth]
    return np.where(right, activity, answers.truth)


def _renumbered(answers: Answers, place: NDArray[np.int16]) -> Answers:
    said = answers.said.copy()
    answered = said["activity"] >= 0
    said["activity"][answered] = place[said["activity"][answered]]
    return Answers(answers.person, place[answers.truth], said)


def _scores(
    people: list[Answers], labels: list[str], threshold: float, flattering: bool, ranges: RangeFit | None
) -> Scores:
    confusions = np.array([_confusion(each, len(labels)) for each in people])  # (people, true, answer)
    confusion = confusions.sum(axis=0)
    said = np.concatenate([each.said for each in people])
    right = said["activity"] == np.concatenate([each.truth for each in people])
    answered = said["activity"] >= 0
    sure = answered & ~said["unsure"]
    bins = _calibration(said["percent"][answered], right[answered])
    miscalibrated_s = sum(abs(each["confidence"] - each["accuracy"]) * each["seconds"] for each in bins)
    return Scores(
        macro_f1=_macro_f1(confusion),
        accuracy=float(right.mean()),
        seconds=len(right),
        flattering=flattering,
        labels=labels,
        activities=[_activity_score(label, code, confusions) for code, label in enumerate(labels)],
        confusion=confusion.tolist(),
        people=[
            PersonScore(person=each.person or "", macro_f1=_macro_f1(own), minutes=len(each.truth) / 60)
            for each, own in zip(people, confusions, strict=True)
        ],
        calibration=bins,
        ece=miscalibrated_s / max(int(answered.sum()), 1),
        threshold=threshold,
        coverage=float(sure.mean()),
        sure_accuracy=float(right[sure].mean()) if sure.any() else None,
        ranges=ranges,
    )


def _by_person(answers: list[Answers]) -> list[Answers]:
    """One item for each person who has any seconds, in order of name. All the unnamed count as one."""
    pieces = defaultdict(list)
    for each in answers:
        if len(each.truth):
            pieces[each.person or ""].append(each)
    return [
        Answers(person, np.concatenate([each.truth for each in own]), np.concatenate([each.said for each in own]))
        for person, own in sorted(pieces.items())
    ]


def _confusion(answers: Answers, classes: int) -> NDArray[np.int64]:
    table = np.zeros((classes, classes + 1), np.int64)
    activity = answers.said["activity"]
    np.add.at(table, (answers.truth, np.where(activity < 0, classes, activity)), 1)
    return table


def _macro_f1(confusion: NDArray[np.int64]) -> float:
    true = confusion.sum(axis=1)
    predicted = confusion.sum(axis=0)[:-1]
    f1 = 2 * confusion.diagonal() / np.maximum(true + predicted, 1)
    return float(f1[true > 0].mean())


def _activity_score(label: str, code: int, confusions: NDArray[np.int64]) -> ActivityScore:
    true_by_person = confusions[:, code].sum(axis=1)
    predicted_by_person = confusions[:, :, code].sum(axis=1)
    hits = int(confusions[:, code, code].sum())
    true = int(true_by_person.sum())
    predicted = int(predicted_by_person.sum())
    did_it = true_by_person > 0
    relative_errors = np.abs(predicted_by_person - true_by_person)[did_it] / true_by_person[did_it]
    return ActivityScore(
        activity=label,
        precision=hits / max(predicted, 1),
        recall=hits / max(true, 1),
        f1=2 * hits / max(true + predicted, 1),
        true_minutes=true / 60,
        predicted_minutes=predicted / 60,
        typical_error=float(np.median(relative_errors)) if true else None,
    )


def _calibration(percent: NDArray[np.uint8], right: NDArray[np.bool_]) -> list[ConfidenceBin]:
    """The mean confidence and the accuracy in each band of confidence that holds any answers."""
    bin_of = np.minimum(percent // (100 // CONFIDENCE_BINS), CONFIDENCE_BINS - 1)
    bins = []
    for number in np.unique(bin_of):
        inside = bin_of == number
        confidence = float(percent[inside].mean() / 100)
        accuracy = float(right[inside].mean())
        bins.append(ConfidenceBin(confidence=confidence, accuracy=accuracy, seconds=int(inside.sum())))
    return bins
