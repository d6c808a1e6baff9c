"""When the activity changes: a detector, and the hidden Markov model that weighs it against the members' votes.

`described` is what `movement.describe` gives, and `votes` is the members' log-odds: (seconds, classes).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.bouts import runs
from recognition.default.movement import NAMES, PAIRS
from recognition.default.network import softmax
from recognition.learning.examples import UNLABELLED, Truth, balanced_weights
from recognition.learning.forest import Forest, grow
from recognition.learning.progress import Stage

# The detector compares the seconds before and after each moment, over each of these spans.
SPANS_S = (1, 2, 4, 8, 14)
REACH_S = max(SPANS_S) + 2
# It gets one distance for each of these groups of features, and one for the votes.
GROUPS = (
    [f"pose.{axis}" for axis in "xyz"],
    [name for name in NAMES if name.startswith("level of band")],
    [f"band{band}.{axis} band{band}.{axis}" for band in range(1, 5) for axis in "xyz"],
    [f"band{band}.{a} band{band}.{b}" for band in range(1, 5) for a, b in PAIRS],
    [name for name in NAMES if name.startswith("repeat of xyz")],
    [name for name in NAMES if name.startswith("jerk")],
)
POSE_GROUP = 0
VOTES_GROUP = len(GROUPS)
COMPARED = np.array([NAMES.index(name) for group in GROUPS for name in group])
GROUP_OF = np.array([number for number, group in enumerate(GROUPS) for _ in group])
LOWEST_VOTE = -12  # below the best
# It also gets these features as they are, in the seconds around the moment.
LEVELS = [NAMES.index(name) for name in ("pose.m", *(f"level of {g}" for g in ("turn", "band0", "band2", "band4")))]
LEVEL_OFFSETS_S = (-2, -1, 0, 1)
_PEAKS = (len(GROUPS) + 2) * len(SPANS_S)
CONTRASTS = 3 * _PEAKS + len(LEVEL_OFFSETS_S) * len(LEVELS) + 3 * len(SPANS_S)

BOOSTING = {"eta": 0.2, "subsample": 0.5, "colsample_bynode": 0.3, "min_child_weight": 3, "reg_lambda": 10}
STEADY_STEP = 4  # the detector learns from one in this many seconds that are not beside a change
# A smoothing is a weight for the votes (neighbouring seconds share their evidence, so each counts for less than it
# claims), and a power for the chance of a change. They run from those that suit long bouts to those for short ones.
SMOOTHINGS = np.array([(0.18, 1), (0.28, 0.9), (0.35, 0.7), (0.5, 0.55)], np.float32)
# Where bouts last minutes, a still lower weight keeps a misread stretch from breaking one. It also misses more short
# bouts, so it is only tried if the median labelled bout is this long: more than a clip that was recorded to teach.
LONG_BOUT_S = 120
LONG_BOUT_SMOOTHING = np.array((0.1, 1), np.float32)


class HeldOutVotes(NamedTuple):
    """What members made of an example that they had not seen."""

    votes: Floats
    contrasts: Floats
    truth: Truth


def contrasts(described: Floats, votes: Floats) -> Floats:
    """The detector's features: how the signal and the votes differ across the start of each second.

    Gives (seconds, CONTRASTS). Until then, arrays have a column for each second.
    """
    by_activity = np.ascontiguousarray(votes.T)
    below_best = (by_activity - by_activity.max(axis=0)).clip(min=LOWEST_VOTE)
    table = _padded(np.vstack([described[:, COMPARED].T, below_best]))
    group_of_row = np.concatenate([GROUP_OF, np.full(len(by_activity), VOTES_GROUP)])
    squared_distances, gain, pose_steps = _compare_sides(table, group_of_row)

    # These peak at a change, so each is also set against its value a second earlier and a second later.
    peaks = np.concatenate([*np.sqrt(squared_distances), gain])
    here = peaks[:, 1:-1]
    levels = _padded(described[:, LEVELS].T)
    levels_around = [levels[:, REACH_S + offset :][:, : len(described)] for offset in LEVEL_OFFSETS_S]
    return np.concatenate([here, here - peaks[:, :-2], here - peaks[:, 2:], *levels_around, *pose_steps[..., 1:-1]]).T


def _padded(table: Floats) -> Floats:
    """With the first and the last column repeated for REACH_S. `np.pad` would take several times as long."""
    padded = np.empty((len(table), table.shape[1] + 2 * REACH_S), np.float32)
    padded[:, :REACH_S] = table[:, :1]
    padded[:, REACH_S:-REACH_S] = table
    padded[:, -REACH_S:] = table[:, -1:]
    return padded


@kernel
def _compare_sides(table: Floats, group_of_row: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
    """Sum each row over each span before and after each moment: the start of each second, and one more at each end.

    Gives the squared distance between the two sides, (groups, spans, moments); how much better two activities fit the
    votes than one, (spans, moments); and the step in each axis of the pose, (3, spans, moments).
    """
    moments = table.shape[1] - 2 * REACH_S + 2
    spans = len(SPANS_S)
    squared_distances = np.zeros((VOTES_GROUP + 1, spans, moments), np.float32)
    pose_steps = np.empty((3, spans, moments), np.float32)
    best_before = np.full((spans, moments), -1e9, np.float32)
    best_after = best_before.copy()
    best_throughout = best_before.copy()
    before = np.empty(moments, np.float32)
    after = np.empty(moments, np.float32)
    for row in range(len(table)):
        group = group_of_row[row]
        for t in range(moments):
            before[t] = after[t] = 0
        for span in range(spans):
            # Each span's sums carry on from those of the shorter one.
            for step in range(SPANS_S[span - 1] if span else 0, SPANS_S[span]):
                earlier = table[row, REACH_S - 2 - step :]
                later = table[row, REACH_S - 1 + step :]
                for t in range(moments):
                    before[t] += earlier[t]
                    after[t] += later[t]
            squared = squared_distances[group, span]
            for t in range(moments):
                squared[t] += (after[t] - before[t]) * (after[t] - before[t])
            if group == POSE_GROUP:
                for t in range(moments):
                    pose_steps[row, span, t] = abs(after[t] - before[t])
            elif group == VOTES_GROUP:
                for t in range(moments):
                    best_before[span, t] = max(best_before[span, t], before[t])
                    best_after[span, t] = max(best_after[span, t], after[t])
                    best_throughout[span, t] = max(best_throughout[span, t], before[t] + after[t])
    return squared_distances, best_before + best_after - best_throughout, pose_steps


def chance_of_change(detector: Forest, contrasts: Floats) -> Floats:
    """The chance that a new activity begins with each second. It is never quite 0 or 1."""
    (log_odds,) = detector.margins(contrasts.T)
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-14, 5))))


def smooth(votes: Floats, change: Floats, smoothing: Floats) -> Floats:
    """The chance of each activity at each second, given all the votes and chances of change: (seconds, classes)."""
    weight, power = smoothing.clip(0.01, 1)
    return forward_backward(softmax(votes * weight).clip(min=1e-12), change**power)


@kernel
def forward_backward(likelihood: Floats, change: Floats) -> Floats:
    """The forward-backward algorithm (Rabiner, 1989). After a change, every activity is equally likely."""
    seconds, classes = likelihood.shape
    posterior = np.empty((seconds, classes), np.float32)
    message = np.empty(classes, np.float32)  # what the seconds already passed say of this one
    for backwards in range(2):
        for c in range(classes):
            message[c] = 1
        for step in range(seconds):
            t = seconds - 1 - step if backwards else step
            message_total = posterior_total = np.float32(0)
            for c in range(classes):
                posterior[t, c] = message[c] * (posterior[t, c] if backwards else likelihood[t, c])
                posterior_total += posterior[t, c]
                message[c] *= likelihood[t, c]
                message_total += message[c]
            switch = change[t if backwards else min(t + 1, seconds - 1)]
            for c in range(classes):
                posterior[t, c] /= posterior_total
                message[c] = message[c] / message_total * (1 - switch) + switch / classes
    return posterior


def fit_detector(held_out: list[HeldOutVotes], stage: Stage) -> Forest:
    """Grow the trees that give `chance_of_change`."""
    rows, changed, weights = map(np.concatenate, zip(*map(_training_rows, held_out), strict=True))
    rounds = int(np.clip(len(rows) // 150, 40, 200))
    return grow(rows, changed, rounds, stage, weights, objective="binary:logistic", **BOOSTING)


def _training_rows(example: HeldOutVotes) -> tuple[Floats, NDArray[np.int16], Floats]:
    """The contrasts, targets and weights of every second beside a change, and of a share of the steady ones."""
    changed = np.diff(example.truth, prepend=example.truth[0]) != 0
    beside_change = np.convolve(changed, [1, 1, 1])[1:-1] > 0
    sampled = np.arange(len(changed)) % STEADY_STEP == 0
    used = changed | ((example.truth != UNLABELLED) & (beside_change | sampled))
    weights = np.where(beside_change, 1, STEADY_STEP).astype(np.float32)
    return example.contrasts[used], changed[used].astype(np.int16), weights[used]


def choose_smoothing(held_out: list[tuple[HeldOutVotes, Forest]], new_people: bool) -> Floats:
    """The one with the best balanced accuracy, given a detector for each example. A tie goes to the shorter bouts.

    Without `new_people` the examples are stretches, perhaps of a file that is sorted by activity, so the length of
    their bouts says nothing about anyone's work.
    """
    candidates = list(SMOOTHINGS[::-1])
    if new_people and _median_bout_s([example.truth for example, _ in held_out]) >= LONG_BOUT_S:
        candidates.append(LONG_BOUT_SMOOTHING)

    truth = np.concatenate([example.truth for example, _ in held_out])
    labelled = truth != UNLABELLED
    inputs = [(example.votes, chance_of_change(detector, example.contrasts)) for example, detector in held_out]

    def balanced_hits(smoothing: Floats) -> float:
        said = np.concatenate([smooth(votes, change, smoothing).argmax(axis=1) for votes, change in inputs])
        return float(balanced_weights(truth[labelled]) @ (said == truth)[labelled])

    return np.array(max(candidates, key=balanced_hits))


def _median_bout_s(truths: list[Truth]) -> float:
    """The median length of the labelled bouts."""
    lengths = []
    for truth in truths:
        starts, ends = runs(truth)
        lengths.append((ends - starts)[truth[starts] != UNLABELLED])
    return float(np.median(np.concatenate(lengths)))
