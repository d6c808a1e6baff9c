"""What a recipe is: how it is fitted, what it learns, and what it predicts."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats
from recognition.learning.examples import Example
from recognition.learning.folds import Folds
from recognition.learning.forest import Forest
from recognition.learning.progress import Stage

Shapes = dict[str, tuple[int, ...]]  # by name. A forest's shape is (outputs, inputs)


class Parameters(NamedTuple):
    """All that a recipe learns, by name, as a model file keeps it."""

    forests: dict[str, Forest]
    arrays: dict[str, Floats]

    def shapes(self) -> Shapes:
        forests = {name: (forest.outputs, forest.inputs) for name, forest in self.forests.items()}
        return {name: array.shape for name, array in self.arrays.items()} | forests


class Fitted(NamedTuple):
    final: Parameters  # learned from everything
    without_fold: list[Parameters]  # for each fold, learned while it was held out


class Predictions(NamedTuple):
    """Both are (seconds,)."""

    activity: NDArray[np.intp]
    score: NDArray[np.floating]  # 0 to 1: ranks predictions by how likely they are right, but is not yet calibrated


class Recipe(Protocol):
    """The module `default.recipe` or `paper.recipe`."""

    def accepts(self, shapes: Shapes, classes: int) -> bool:
        """Whether parameters of these shapes make a model of this many activities."""

    def fit(self, folds: Folds[Example], unlabelled: list[Example], classes: int, stage: Stage) -> Fitted:
        """Learn from everything, and once more without each fold."""

    def predict(self, parameters: Parameters, xyz: Floats, start: int) -> Predictions:
        """Judge each second of a prepared signal that begins at the second `start`."""
