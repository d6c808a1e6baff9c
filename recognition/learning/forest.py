"""XGBoost's trees, read from its own JSON format and run by a kernel.

Every tree is padded to the same depth, so one pass without branches serves many subwindows at once. Recognition
thus never imports XGBoost, and an uploaded model file never reaches its native parser.
"""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from core.kernels import Floats, kernel

DEPTH = 4
MOST_TREES = 4000  # twice what training grows for the most activities, so no file can make recognition crawl
LANES = 32  # columns are padded to a multiple of this, so that each takes the same vectorised path


@dataclass(frozen=True, eq=False)
class Forest:
    source: bytes  # the booster, as XGBoost saves and loads it
    inputs: int
    outputs: int
    output: NDArray[np.uint32]  # per tree
    feature: NDArray[np.uint32]  # per tree and split, level by level
    limit: Floats
    leaf: Floats

    def margins(self, table: Floats) -> Floats:
        """From a row per feature to a row per output."""
        if len(table) != self.inputs:
            raise ValueError(f"The trees need {self.inputs} features, not {len(table)}.")
        count = table.shape[1]
        padded = np.empty((self.inputs, count + -count % LANES), np.float32)
        padded[:, :count], padded[:, count:] = table, 0
        margins = np.zeros((self.outputs, padded.shape[1]), np.float32)
        _add_leaves(padded, self.output, self.feature, self.limit, self.leaf, margins)
        return margins[:, :count]


def read_forest(booster: Any) -> Forest:
    """From parsed JSON. The kernel checks no index, so each is checked here."""
    shape, model = booster["learner"]["learner_model_param"], booster["learner"]["gradient_booster"]["model"]
    inputs, outputs = int(shape["num_feature"]), max(int(shape["num_class"]), 1)
    trees, output = model["trees"], np.array(model["tree_info"], np.int64)
    if not 0 < len(trees) <= MOST_TREES:
        raise ValueError(f"a forest must have 1 to {MOST_TREES} trees")
    keys = ("left_children", "right_children", "split_indices", "split_conditions")
    sizes = np.array([len(tree[keys[0]]) for tree in trees])[:, None]
    if any(len(tree[key]) != len(tree[keys[0]]) for tree in trees for key in keys) or sizes.min() < 1:
        raise ValueError("a tree is incomplete")
    left, right, feature, value = (
        np.fromiter(chain.from_iterable(tree[key] for tree in trees), kind)
        for key, kind in zip(keys, (np.int64, np.int64, np.int64, np.float64), strict=True)
    )
    if output.shape != (len(trees),) or not (_within(output, outputs) and _within(feature, inputs)):
        raise ValueError("a tree names a feature or an activity that does not exist")
    if not (np.abs(value) < 1e9).all():
        raise ValueError("a tree holds a number that is out of range")
    nodes = roots = np.cumsum(sizes)[:, None] - sizes
    levels = []
    for _ in range(DEPTH):
        levels.append(nodes)
        children = [np.where(left[nodes] == -1, nodes - roots, side[nodes]) for side in (left, right)]
        nodes = np.stack(children, axis=2).reshape(len(trees), -1)
        if not _within(nodes, sizes):
            raise ValueError("a tree points outside itself")
        nodes = nodes + roots
    if (left[nodes] != -1).any():
        raise ValueError(f"a tree is more than {DEPTH} deep")
    splits, values = np.hstack(levels), value.astype(np.float32)
    arrays = output.astype(np.uint32), feature[splits].astype(np.uint32), values[splits], values[nodes]
    return Forest(orjson.dumps(booster), inputs, outputs, *arrays)


def _within(indices: NDArray[np.number], count: int | NDArray[np.int64]) -> bool:
    return bool(((indices >= 0) & (indices < count)).all())


@kernel
def _add_leaves(
    x: Floats, output: NDArray[np.uint32], feature: NDArray[np.uint32], limit: Floats, leaf: Floats, margins: Floats
) -> None:
    total = np.empty(x.shape[1], np.float32)
    for tree in range(len(output)):
        f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14 = feature[tree]
        t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, t11, t12, t13, t14 = limit[tree]
        v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15 = leaf[tree]
        for i in range(x.shape[1]):
            n7, n8 = v0 if x[f7, i] < t7 else v1, v2 if x[f8, i] < t8 else v3
            n9, n10 = v4 if x[f9, i] < t9 else v5, v6 if x[f10, i] < t10 else v7
            n11, n12 = v8 if x[f11, i] < t11 else v9, v10 if x[f12, i] < t12 else v11
            n13, n14 = v12 if x[f13, i] < t13 else v13, v14 if x[f14, i] < t14 else v15
            n3, n4 = n7 if x[f3, i] < t3 else n8, n9 if x[f4, i] < t4 else n10
            n5, n6 = n11 if x[f5, i] < t5 else n12, n13 if x[f6, i] < t6 else n14
            n1, n2 = n3 if x[f1, i] < t1 else n4, n5 if x[f2, i] < t2 else n6
            total[i] = n1 if x[f0, i] < t0 else n2
        row = output[tree]
        for i in range(x.shape[1]):
            margins[row, i] += total[i]
