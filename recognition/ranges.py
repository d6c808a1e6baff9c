"""A range for each activity's total time that holds the truth nine times in ten, for a person the model never saw.

Each second's confidence says how much time is expected to be wrong, and a confusion matrix says where that time
belongs. This gives an estimate of each total, and a scale for its error. How many of those scales a range must reach
is learned from people who were held out, as in split conformal prediction (Lei et al., 2018).

Ranges add up. The sum of lows and the sum of highs assume that all the errors lean the same way, as one person's do
from day to day, so a report may add the ranges of its shifts. This module needs no numba: web processes import it.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple, TypedDict

import msgspec
import numpy as np
from numpy.typing import NDArray

from recognition.bouts import Seconds

FITTED_COVERAGE = 0.92  # a little over nine in ten, since the totals of one person miss together
FEWEST_PEOPLE = 3  # with fewer checked, there is no range
ROUGH_UNDER_PEOPLE = 8
# A few people may all have been easy ones, so the reach has a floor, which falls as more are checked.
FLOOR_PEOPLE = (FEWEST_PEOPLE, 12)
LEAST_REACH = (1.4, 0.6)
PRIOR_MISTAKES_S = 30  # of each activity, shared evenly among the others, so that none is ruled out
REWEIGHTINGS = 3
PERCENTS = 101  # the values that a confidence can have
LEAST_ERROR_SHARE = 0.025  # of an activity's time and of the mean activity's, however sure the model is
USUAL_UNSURE_SHARE = 1 / 3  # of a recording. More suggests work that was never labelled

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Totals = NDArray[np.float64]  # (activities,), in seconds


class RangeFit(TypedDict):
    """What ranges are made from, as plain JSON."""

    people: Annotated[int, msgspec.Meta(ge=0, le=10**9)]  # how many were checked
    labels: list[str]
    shares: list[_Share]  # of each activity, in their time
    mistaken_for: list[list[_Share]]  # a row for each answer: the share of its wrong seconds that were each activity
    reach: Annotated[float, msgspec.Meta(ge=0, le=1e9)]  # how many scales a range reaches beyond the estimates


class TotalRange(NamedTuple):
    low: int  # seconds
    high: int


class _Estimates(NamedTuple):
    sure: NDArray[np.intp]  # the time with a sure answer
    lower: Totals
    upper: Totals
    scale: Totals


def total_ranges(seconds: Seconds, fit: RangeFit, codes: Mapping[str, int]) -> dict[int, TotalRange]:
    """The range of each activity's total in these seconds, by its code. It always holds the time that was sure.

    `seconds` are one model's answers, in which an unsure second still has its best guess. `codes` gives the number
    that stands there for each of the model's activities. Time that was not worn or has no data is in no range.
    """
    answered = seconds.compress(seconds["activity"] >= 0)  # a mask as an index is slow on a structured array
    place = np.full(len(answered), -1)
    for number, label in enumerate(fit["labels"]):
        if label in codes:
            place[answered["activity"] == codes[label]] = number
    answered = answered.compress(place >= 0)
    answered["activity"] = place[place >= 0]

    sure, lower, upper, scale = _estimate(answered, np.array(fit["mistaken_for"]), np.array(fit["shares"]))
    beyond_suspicion = (sure - _may_be_unlabelled_work(answered, len(sure))).clip(min=0)
    low = np.floor(lower - fit["reach"] * scale).clip(0, beyond_suspicion)
    high = np.ceil(upper + fit["reach"] * scale).clip(sure, len(answered))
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
    needed = []
    for own, (truth, said) in zip(mistakes, people, strict=True):
        # A person's own mistakes are left out, as they will be for someone new.
        estimates = _estimate(said, _mistaken_for(mistakes.sum(axis=0) - own), shares)
        needed.append(_reach_needed(estimates, np.bincount(truth, minlength=classes)))
    reach = np.quantile(needed, FITTED_COVERAGE, method="lower")
    return RangeFit(
        people=len(people),
        labels=list(labels),
        shares=shares.round(4).tolist(),
        mistaken_for=_mistaken_for(mistakes.sum(axis=0)).round(4).tolist(),
        reach=round(float(max(reach, np.interp(len(people), FLOOR_PEOPLE, LEAST_REACH))), 4),
    )


def _mistaken_for(mistakes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Counts of (answer, true activity) as shares of each answer's mistakes."""
    classes = len(mistakes)
    smoothed = mistakes + (1 - np.eye(classes)) * PRIOR_MISTAKES_S / (classes - 1)
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))


def _estimate(said: Seconds, mistaken_for: NDArray[np.float64], usual_shares: NDArray[np.float64]) -> _Estimates:
    """Estimate each total twice: if activities mix as they did in the check, and in the mix that these answers show."""
    classes = len(mistaken_for)
    # Seconds with the same answer and confidence are alike, so each such group is one row below.
    groups, seconds = np.unique(said["activity"].astype(np.intp) * PERCENTS + said["percent"], return_counts=True)
    answer, percent = np.divmod(groups, PERCENTS)
    is_answer = np.eye(classes)[answer]
    confidence = percent.clip(1, 99)[:, None] / 100
    chances = confidence * is_answer + (1 - confidence) * mistaken_for[answer]  # (groups, classes)
    usual_total = seconds @ chances

    # Labelling sessions hold a little of everything, but a shift may be nearly all one activity, which is then behind
    # most mistakes. So the mix is estimated and the chances are reweighted, in turn (Saerens et al., 2002).
    total = usual_total
    for _ in range(REWEIGHTINGS):
        reweighted = chances * (total + 1) / (usual_shares + 0.001)
        total = seconds @ (reweighted / reweighted.sum(axis=1, keepdims=True).clip(min=1e-9))

    guessed = seconds @ is_answer
    right = seconds @ (confidence * is_answer)
    wrongly_given = guessed - right
    missed = usual_total - right
    return _Estimates(
        sure=np.bincount(said["activity"][~said["unsure"]], minlength=classes),
        lower=np.minimum(total, usual_total),
        upper=np.maximum(total, usual_total),
        scale=wrongly_given + missed + LEAST_ERROR_SHARE * (guessed + len(said) / classes) + 1,
    )


def _may_be_unlabelled_work(said: Seconds, classes: int) -> NDArray[np.intp]:
    """How many of each activity's sure seconds may be work that was never labelled.

    The held-out people did no such work, so their errors say nothing of it. But it shows: most of it comes out unsure,
    and only its most alike moments pass for an activity. So one sure second is suspect for each that was unsurely taken
    for the same activity, and one for each by which the whole recording is more unsure than usual.
    """
    unsure = np.bincount(said["activity"][said["unsure"]], minlength=classes)
    beyond_usual = max(int(unsure.sum() - USUAL_UNSURE_SHARE * len(said)), 0)
    return unsure + beyond_usual


def _reach_needed(estimates: _Estimates, true_s: NDArray[np.intp]) -> Totals:
    """How many scales each activity's range must reach to hold its true total."""
    too_high = np.where(true_s < estimates.sure, estimates.lower - true_s, 0)
    too_low = np.where(true_s > estimates.sure, true_s - estimates.upper, 0)
    return np.asarray(np.maximum(too_high, too_low).clip(min=0) / estimates.scale)
