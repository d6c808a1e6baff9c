"""What a recipe learns, and a model file keeps."""

from typing import NamedTuple

from recognition.forest import Forest
from recognition.kernels import Floats


class Parts(NamedTuple):
    forests: dict[str, Forest]
    arrays: dict[str, Floats]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        forests = {name: (forest.outputs, forest.inputs) for name, forest in self.forests.items()}
        return {name: array.shape for name, array in self.arrays.items()} | forests
