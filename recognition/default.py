"""The default recipe: members at 1, 2, 4 and 8 s, whose evidence is smoothed over time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recognition.boosting import Job, balanced, grow
from recognition.examples import Example, pure
from recognition.kernels import Floats, kernel
from recognition.paper_features import NAMES, paper_features
from recognition.parts import Parts
from recognition.preprocessing import RATE

SUBWINDOWS_S = (1, 2, 4, 8)


@dataclass(frozen=True, eq=False)
class DefaultRecipe:
    parts: Parts
    classes: int

    @staticmethod
    def shapes(classes: int) -> dict[str, tuple[int, ...]]:
        return {f"trees_{size}": (classes, len(NAMES)) for size in SUBWINDOWS_S}

    @classmethod
    def fit(cls, examples: list[Example], classes: int, job: Job) -> Self:
        parts, random = Parts({}, {}), np.random.default_rng(0)
        for number, size in enumerate(SUBWINDOWS_S):
            used = [(each, at) for each in examples if len(at := pure(each.truth, size))]
            signs = random.choice(np.array([-1, 1], np.float32), (len(used), 3, 1))
            tables = [paper_features(e.xyz * s, size)[:, at] for (e, at), s in zip(used, signs, strict=True)]
            truth = np.concatenate([each.truth[at] for each, at in used])
            settings = {"objective": "multi:softprob", "num_class": classes, "colsample_bynode": 0.2, "eta": 0.4}
            part = job.part(number, len(SUBWINDOWS_S))
            parts.forests[f"trees_{size}"] = grow(np.hstack(tables).T, truth, 20, part, balanced(truth), **settings)
        return cls(parts, classes)

    def chances(self, xyz: Floats, start: int) -> Floats:
        evidence = np.zeros((self.classes, xyz.shape[1] // RATE), np.float32)
        for size in SUBWINDOWS_S:
            if size <= evidence.shape[1]:
                margins = self.parts.forests[f"trees_{size}"].margins(paper_features(xyz, size))
                for shift in range(size):
                    evidence[:, shift : shift + margins.shape[1]] += margins / size / 8
        return _smooth(np.ascontiguousarray(np.exp(evidence - evidence.max(axis=0)).T))


@kernel
def _smooth(likely: Floats) -> Floats:
    count, classes = likely.shape
    forward, backward = likely.copy(), np.ones(classes, np.float32)
    for t in range(1, count):
        total = forward[t - 1].sum()
        for c in range(classes):
            forward[t, c] *= forward[t - 1, c] / total + 0.003
    for t in range(count - 1, -1, -1):
        for c in range(classes):
            forward[t, c] *= backward[c]
            backward[c] *= likely[t, c]
        total, here = backward.sum(), forward[t].sum()
        for c in range(classes):
            backward[c] = backward[c] / total + 0.003
            forward[t, c] /= here
    return forward
