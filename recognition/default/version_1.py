"""The default recipe's models of file format 1, which must go on giving the answers that they gave.

They differ from today's in the names of their arrays, in having a third forest, and in measuring novelty from one
mean for each activity.
"""

import numpy as np

from core.kernels import Floats
from recognition.default.decoding import Decoded
from recognition.default.network import Layers
from recognition.default.subwindows import COLUMNS
from recognition.learning.recipe import Shapes

NEW_NAMES = {f"network_{n}": name for n, name in enumerate(("scaler", *Layers._fields))} | {"temper": "smoothing"}
USUAL_NOVELTY = 0.2
MOST_NOVELTY = 2


def renamed(arrays: dict[str, Floats]) -> dict[str, Floats]:
    return {NEW_NAMES.get(name, name): array for name, array in arrays.items()}


def shapes(classes: int) -> Shapes:
    """The parameters that only these models have."""
    return {
        "trees_2": (classes, len(COLUMNS)),
        "usual": (2, classes, len(COLUMNS)),  # each activity's mean of every feature, and 1 / its spread
        "usual_distance": (classes,),  # the mean log distance of its subwindows from that mean
    }


def familiarity(arrays: dict[str, Floats], rows: Floats, decoded: Decoded) -> Floats:
    means, scales = arrays["usual"]
    away = (rows - means[decoded.activity]) * scales[decoded.activity]
    log_distance = np.log(np.einsum("tf,tf->t", away, away) + np.float32(1))
    novelty = (log_distance - arrays["usual_distance"][decoded.activity]).clip(max=MOST_NOVELTY)
    return np.asarray(np.exp(-np.maximum(decoded.mean_nearby(novelty) - USUAL_NOVELTY, 0)))
