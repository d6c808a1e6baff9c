"""What a recipe learns and a model file keeps, and what a recipe says with it."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.learning.boosting import Job
from recognition.learning.examples import Example
from recognition.learning.forest import Forest

Shapes = dict[str, tuple[int, ...]]


class Parts(NamedTuple):
    forests: dict[str, Forest]  # their names start with "trees"
    arrays: dict[str, Floats]

    def shapes(self) -> Shapes:
        forests = {name: (forest.outputs, forest.inputs) for name, forest in self.forests.items()}
        return {name: array.shape for name, array in self.arrays.items()} | forests


class Guesses(NamedTuple):
    """For each second."""

    activity: NDArray[np.intp]
    score: NDArray[np.floating]  # 0 to 1: ranks guesses by how likely they are right, but is not yet calibrated


class Recipe(Protocol):
    """A module such as `default` or `paper`."""

    def shapes(self, classes: int) -> Shapes: ...

    def fit(self, folds: list[list[Example]], classes: int, job: Job) -> tuple[Parts, list[Parts]]: ...

    def guess(self, parts: Parts, xyz: Floats, start: int) -> Guesses: ...
