"""Novelty: how unlike its activity's labelled examples a second is. A classifier alone must call anything something.

Each activity has prototypes, the k-means centres of its labelled subwindows. Novelty is the log distance to the nearest
one, less a share of the log distance to any other activity's. That share cancels much of what moves a subwindow away
from all prototypes alike, such as another watch's noise (compare Ren et al., 2021, on relative Mahalanobis distance).

Corrections have prototypes of their own, which can only make a second more familiar. They are the moments that look
most like another activity, so among the labels' prototypes they would make other people's ordinary work seem novel.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.default.decoding import Decoded
from recognition.default.members import SUBWINDOWS_S, Described, TrainingSet
from recognition.default.subwindows import COLUMNS
from recognition.learning.examples import Truth
from recognition.learning.folds import Folds
from recognition.learning.recipe import Shapes

SUBWINDOW_S = SUBWINDOWS_S[-1]  # recognition has these at hand
STEP_S = 3  # they overlap so much that one in three will do
COMPONENTS = 112
PROTOTYPES = 320  # for all activities together
FEWEST_PROTOTYPES = 12  # for each
ROWS_PER_PROTOTYPE = 60
K_MEANS_ROUNDS = 8
RELATIVE_SHARE = 0.6
DOUBTED_SHARE = 0.35  # of new people's seconds of an activity, which are less than wholly familiar
# With few labelled people and with many. A few show so little of real work that much of it is novel.
LEAST_TOLERATED = (1.9, 1.55)
STRICTNESS = (1.2, 4.5)
MOST_NOVELTY = 3  # so that one odd second cannot spoil its bout


class Prototypes(NamedTuple):
    feature_means: Floats  # (features,)
    projection: Floats  # (features, COMPONENTS)
    prototypes: Floats  # (classes, prototypes of each, COMPONENTS): the labels', then as many of any corrections
    tolerated_novelty: Floats  # (classes,): up to this, a second is wholly familiar
    strictness: Floats  # (1,): how fast familiarity falls beyond that

    @classmethod
    def from_arrays(cls, arrays: dict[str, Floats]) -> "Prototypes":
        return cls(*(arrays[name] for name in cls._fields))

    def novelty(self, rows: Floats, decoded: Decoded) -> Floats:
        """Of each second as an example of its activity, averaged over its bout. `rows` holds their subwindows."""
        first = min(STEP_S // 2, len(rows) - 1)
        points = np.matmul(rows[first::STEP_S] - self.feature_means, self.projection)
        to_labelled, *to_corrected = _log_distance_to_nearest(self.prototypes, points)  # each (classes, points)
        to_own = np.min([to_labelled, *to_corrected], axis=0)
        nearest, second_nearest = np.partition(to_labelled, 1, axis=0)[:2]
        to_others = np.where(to_labelled == nearest, second_nearest, nearest)
        relative = (to_own - RELATIVE_SHARE * to_others).clip(max=MOST_NOVELTY)
        point_of_second = (np.arange(len(rows)) // STEP_S).clip(max=len(points) - 1)
        return decoded.mean_nearby(relative[decoded.activity, point_of_second])

    def familiarity(self, rows: Floats, decoded: Decoded) -> Floats:
        """From 1 for each second of a bout like those that were labelled, down towards 0."""
        excess = self.novelty(rows, decoded) - self.tolerated_novelty[decoded.activity]
        return np.asarray(np.exp(-(self.strictness * excess).clip(min=0)))


def shapes(classes: int, corrected: bool) -> Shapes:
    return {
        "feature_means": (len(COLUMNS),),
        "projection": (len(COLUMNS), COMPONENTS),
        "prototypes": (classes, _prototypes_of_each(classes) * (2 if corrected else 1), COMPONENTS),
        "tolerated_novelty": (classes,),
        "strictness": (1,),
    }


def fit(labels: list[Described], corrections: list[Described], classes: int) -> Prototypes:
    """From people's labels only: a model's own would make any movement familiar. The tolerance is set later."""
    random = np.random.default_rng(0)
    rows, truth = _sample(labels, classes, random)

    # Principal components, half whitened, so that a hundred features that say the same do not outvote the rest.
    means = rows.mean(axis=0)
    deviations = rows.std(axis=0) + 0.01
    variances, directions = np.linalg.eigh(np.cov(((rows - means) / deviations).T))
    projection = directions[:, -COMPONENTS:] / (variances[-COMPONENTS:] + 0.01) ** 0.25 / deviations[:, None]
    projection = projection.astype(np.float32)

    centres = [_centres((rows - means) @ projection, truth, classes, random)]
    if corrections:
        rows, truth = _sample(corrections, classes, random)
        centres.append(_centres((rows - means) @ projection, truth, classes, random))
    return Prototypes(means, projection, np.hstack(centres), np.zeros(classes, np.float32), np.zeros(1, np.float32))


def tolerance(novelty: Floats, activity: NDArray[np.intp], folds: Folds[Described], classes: int) -> dict[str, Floats]:
    """The last two arrays of Prototypes, from the novelty of the held-out seconds that were recognised rightly.

    An activity that fills more than its share of the time is likelier to be the true cause of an odd second, so it
    doubts a smaller share of its own.
    """
    tolerated = np.full(classes, folds.by_people(*LEAST_TOLERATED), np.float32)
    for code in np.unique(activity):
        own = novelty[activity == code]
        doubted_share = DOUBTED_SHARE * min(len(activity) / classes / len(own), 1)
        tolerated[code] = max(tolerated[code], np.quantile(own, 1 - doubted_share))
    return {"tolerated_novelty": tolerated, "strictness": np.array([folds.by_people(*STRICTNESS)], np.float32)}


def _prototypes_of_each(classes: int) -> int:
    return max(PROTOTYPES // classes, FEWEST_PROTOTYPES)


def _log_distance_to_nearest(prototypes: Floats, points: Floats) -> Floats:
    """The log squared distance from each point to each activity's nearest prototype of each source.

    Its shape is (sources, classes, points), where the sources are the labels and then any corrections.
    """
    classes = len(prototypes)
    centres = prototypes.reshape(-1, COMPONENTS)
    # |c - p|² = |c|² - 2 c·p + |p|²
    distances = centres @ (-2 * points.T)
    distances += np.vecdot(centres, centres)[:, None]
    by_source = distances.reshape(classes, -1, _prototypes_of_each(classes), len(points)).swapaxes(0, 1)
    nearest = by_source.min(axis=2) + np.vecdot(points, points)
    return np.asarray(np.log(nearest.clip(min=1e-3)))


def _sample(examples: list[Described], classes: int, random: np.random.Generator) -> tuple[Floats, Truth]:
    """Enough subwindows to place the prototypes, from all activities alike, and the activity of each."""
    data = TrainingSet.of(examples)
    wanted_rows = classes * _prototypes_of_each(classes) * ROWS_PER_PROTOTYPE
    sampled = random.random(len(data.truth)) < data.weights * wanted_rows
    return data.rows(SUBWINDOW_S, sampled), data.truth[sampled]


def _centres(points: Floats, truth: Truth, classes: int, random: np.random.Generator) -> Floats:
    """(classes, prototypes of each, COMPONENTS). Those of an activity without points lie far off."""
    count = _prototypes_of_each(classes)
    centres = np.full((classes, count, COMPONENTS), 1000, np.float32)
    for activity in np.unique(truth):
        centres[activity] = _k_means(points[truth == activity], count, random)
    return centres


def _k_means(points: Floats, count: int, random: np.random.Generator) -> Floats:
    from scipy.cluster.vq import kmeans2

    with warnings.catch_warnings(action="ignore"):  # an empty cluster just keeps its first point
        start = random.choice(points, count, replace=len(points) < count)
        centres, _ = kmeans2(points, start, K_MEANS_ROUNDS, minit="matrix")
    return np.asarray(centres)
