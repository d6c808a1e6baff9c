"""A range for each activity's total time that holds the truth nine times in ten, for a person the model never saw.

Each second's confidence says how much time is expected to be wrong, and a confusion matrix says where that time
belongs. This gives an estimate of each total, and a scale for its error on each side. How many of those scales a range
needs is learned from people who were held out (split conformal prediction; Lei et al., 2018).

Ranges add up. The sum of lows and the sum of highs assume that all the errors lean the same way, as one person's do
from day to day, so a report may add the ranges of its shifts. This module needs no numba: web processes import it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple, TypedDict

import msgspec
import numpy as np
from numpy.typing import NDArray

from recognition.bouts import Seconds

COVERAGE = 0.9
FEWEST_PEOPLE = 3  # with fewer checked, there is no range
ROUGH_UNDER_PEOPLE = 8
PRIOR_MISTAKES_S = 30  # of each activity, shared evenly among the others, so that none is ruled out
REWEIGHTINGS = 5
LEAST_ERROR_SHARE = 0.02  # of the time, however sure the model is

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Factor = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Totals = NDArray[np.float64]  # (activities,), in seconds


class RangeFit(TypedDict):
    """What ranges are made from, as plain JSON."""

    people: Annotated[int, msgspec.Meta(ge=0, le=10**9)]  # how many were checked
    labels: list[str]
    shares: list[_Share]  # of each activity, in their time
    mistaken_for: list[list[_Share]]  # a row for each answer: the share of its wrong seconds that were each activity
    below: _Factor  # how many scales a range reaches below the estimate
    above: _Factor


class TotalRange(NamedTuple):
    low: int  # seconds
    high: int


class _Estimate(NamedTuple):
    total: Totals
    scale_below: Totals
    scale_above: Totals


def total_ranges(seconds: Seconds, fit: RangeFit, codes: Mapping[str, int]) -> dict[int, TotalRange]:
    """The range of each activity's total in these seconds, by its code. It always holds the time that was sure.

    `seconds` are one model's answers, in which an unsure second still has its best guess. `codes` gives the number
    that stands there for each of the model's activities. Time that was not worn or has no data is in no range.
    """
    answered = seconds[seconds["activity"] >= 0]
    place = np.full(len(answered), -1)
    for number, label in enumerate(fit["labels"]):
        if label in codes:
            place[answered["activity"] == codes[label]] = number
    answered = answered[place >= 0]
    answered["activity"] = place[place >= 0]

    estimate = _estimate(answered, np.array(fit["mistaken_for"]), np.array(fit["shares"]))
    sure = np.bincount(answered["activity"][~answered["unsure"]], minlength=len(fit["labels"]))
    low = np.floor(estimate.total - fit["below"] * estimate.scale_below).clip(0, sure)
    high = np.ceil(estimate.total + fit["above"] * estimate.scale_above).clip(sure, len(answered))
    return {
        codes[label]: TotalRange(int(low[number]), int(high[number]))
        for number, label in enumerate(fit["labels"])
        if label in codes
    }


def is_rough(fit: RangeFit) -> bool:
    """Whether so few people were checked that the ranges themselves are uncertain."""
    return fit["people"] < ROUGH_UNDER_PEOPLE


def fit_ranges(people: Sequence[tuple[NDArray[np.int16], Seconds]], labels: Sequence[str]) -> RangeFit | None:
    """Fit on each unseen person's true activities and answers, both as places in `labels`. None for too few people."""
    people = [(truth[said["activity"] >= 0], said[said["activity"] >= 0]) for truth, said in people]
    people = [(truth, said) for truth, said in people if len(truth)]
    if len(people) < FEWEST_PEOPLE:
        return None
    classes = len(labels)
    mistakes = np.zeros((len(people), classes, classes))  # (person, answer, true activity)
    for own, (truth, said) in zip(mistakes, people, strict=True):
        np.add.at(own, (said["activity"], truth), said["activity"] != truth)

    true_s = np.bincount(np.concatenate([truth for truth, _ in people]), minlength=classes)
    shares = true_s / true_s.sum()
    scales_below = []
    scales_above = []
    for own, (truth, said) in zip(mistakes, people, strict=True):
        # A person's own mistakes are left out, as they will be for someone new.
        estimate = _estimate(said, _mistaken_for(mistakes.sum(axis=0) - own), shares)
        error = np.bincount(truth, minlength=classes) - estimate.total
        scales_below += list(-error / estimate.scale_below)
        scales_above += list(error / estimate.scale_above)
    return RangeFit(
        people=len(people),
        labels=list(labels),
        shares=shares.round(4).tolist(),
        mistaken_for=_mistaken_for(mistakes.sum(axis=0)).round(4).tolist(),
        below=_conformal_quantile(scales_below),
        above=_conformal_quantile(scales_above),
    )


def _mistaken_for(mistakes: NDArray[np.float64]) -> NDArray[np.float64]:
    classes = len(mistakes)
    smoothed = mistakes + (1 - np.eye(classes)) * PRIOR_MISTAKES_S / (classes - 1)
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))


def _estimate(said: Seconds, mistaken_for: NDArray[np.float64], usual_shares: NDArray[np.float64]) -> _Estimate:
    classes = len(mistaken_for)
    # Seconds with the same answer and confidence are alike, so each such group is one row below.
    groups, seconds = np.unique(said["activity"].astype(np.intp) * 101 + said["percent"], return_counts=True)
    answer, percent = np.divmod(groups, 101)
    is_answer = np.eye(classes)[answer]
    confidence = percent.clip(1, 99)[:, None] / 100
    usual_chances = confidence * is_answer + (1 - confidence) * mistaken_for[answer]  # (groups, classes)

    # Those chances hold for the mix of activities in the check, but a shift may be nearly all one. So the mix is
    # estimated and the chances are reweighted, in turn (Saerens et al., 2002).
    chances = usual_chances
    for _ in range(REWEIGHTINGS):
        chances = usual_chances * (seconds @ chances + 1) / (usual_shares + 0.001)
        chances /= chances.sum(axis=1, keepdims=True)

    guessed = seconds @ is_answer
    right = seconds @ (chances * is_answer)
    total = seconds @ chances
    wrong = guessed - right
    missed = total - right
    # An activity that is missed altogether drops out of the mix, so its upper end also uses the usual chances.
    usually_missed = seconds @ (usual_chances * (1 - is_answer))
    least = LEAST_ERROR_SHARE * (guessed + len(said) / classes) + 1
    return _Estimate(total, wrong + missed + least, wrong + np.maximum(missed, usually_missed) + least)


def _conformal_quantile(errors: list[float]) -> float:
    """The error that a new one exceeds with half the chance that a range may miss, or else the largest seen."""
    rank = math.ceil((len(errors) + 1) * (1 + COVERAGE) / 2)
    return round(max(float(sorted(errors)[min(rank, len(errors)) - 1]), 0), 4)
