"""Boosted trees: grown by XGBoost, kept in its own JSON format, and run by a kernel.

Every tree is padded to the same depth, so one pass without branches serves many subwindows at once. Recognition
thus never imports XGBoost, and an uploaded model file never reaches its native parser.
"""

import os
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.learning.progress import Stage

DEPTH = 4
MOST_TREES = 4000  # twice what training grows for the most activities, so no file can make recognition crawl
LANES = 32  # columns are padded to a multiple of this, so that each takes the same vectorised path
HISTOGRAM_BINS = 32
FEW_ROWS = 15_000  # on fewer, threads would spend longer waiting for each other than working
NO_CHILD = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """Each tree has 15 splits, level by level, and 16 leaves."""

    source: bytes  # the booster, as XGBoost saves and loads it
    inputs: int
    outputs: int
    output: NDArray[np.uint32]  # (trees,): the output that each tree adds to
    feature: NDArray[np.uint32]  # (trees, splits)
    threshold: Floats  # (trees, splits): a smaller value goes left
    leaf: Floats  # (trees, leaves)

    def margins(self, table: Floats) -> Floats:
        """The raw scores, (outputs, count), for a table of (inputs, count)."""
        if len(table) != self.inputs:
            raise ValueError(f"The trees need {self.inputs} features, not {len(table)}.")
        count = table.shape[1]
        padded = np.empty((self.inputs, count + -count % LANES), np.float32)
        padded[:, :count] = table
        padded[:, count:] = 0
        margins = np.zeros((self.outputs, padded.shape[1]), np.float32)
        _add_leaves(padded, self.output, self.feature, self.threshold, self.leaf, margins)
        return margins[:, :count]


def grow(
    rows: Floats,
    targets: NDArray[np.int16],
    rounds: int,
    stage: Stage,
    weights: NDArray[np.floating] | None = None,
    **settings: Any,
) -> Forest:
    """Boost trees on rows of (count, inputs). `settings` are XGBoost's parameters."""
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # threads that spin make training crawl on a busy machine
    import xgboost  # a second of start-up that recognition does without

    threads = stage.threads if len(rows) > FEW_ROWS else 1
    data = xgboost.QuantileDMatrix(rows, targets, weight=weights, max_bin=HISTOGRAM_BINS, nthread=threads)
    fixed = {"max_depth": DEPTH, "max_bin": HISTOGRAM_BINS, "base_score": 0.5, "nthread": threads, "seed": 0}
    booster = xgboost.Booster(settings | fixed, [data])
    for done in range(rounds):
        booster.update(data, done)
        stage.report((done + 1) / rounds)
    return read_forest(bytes(booster.save_raw("json")))


# The parts of XGBoost's JSON that we read.
_Index = Annotated[int, msgspec.Meta(ge=NO_CHILD, lt=2**31)]


class _Tree(msgspec.Struct):
    """Each list has an item for each node, and the root comes first."""

    left_children: list[_Index]
    right_children: list[_Index]
    split_indices: list[_Index]
    split_conditions: list[Annotated[float, msgspec.Meta(gt=-1e9, lt=1e9)]]  # at a leaf, this is its value

    def __post_init__(self) -> None:
        lengths = {len(column) for column in msgspec.structs.astuple(self)}
        if len(lengths) > 1 or 0 in lengths:
            raise ValueError("a tree is incomplete")


class _Trees(msgspec.Struct):
    trees: Annotated[list[_Tree], msgspec.Meta(min_length=1, max_length=MOST_TREES)]
    tree_info: list[_Index]  # the output of each


class _Booster(msgspec.Struct):
    model: _Trees


class _Sizes(msgspec.Struct):
    num_feature: str
    num_class: str


class _Learner(msgspec.Struct):
    learner_model_param: _Sizes
    gradient_booster: _Booster


class _Saved(msgspec.Struct):
    learner: _Learner


def read_forest(source: bytes) -> Forest:
    """Parse XGBoost's JSON. The kernel checks no index, so each is checked here, and a bad one is a ValueError."""
    learner = msgspec.json.decode(source, type=_Saved).learner
    inputs = int(learner.learner_model_param.num_feature)
    outputs = max(int(learner.learner_model_param.num_class), 1)
    trees = learner.gradient_booster.model.trees
    output = np.array(learner.gradient_booster.model.tree_info)

    # The nodes of all trees, end to end.
    left = np.fromiter(chain.from_iterable(tree.left_children for tree in trees), np.int64)
    right = np.fromiter(chain.from_iterable(tree.right_children for tree in trees), np.int64)
    feature = np.fromiter(chain.from_iterable(tree.split_indices for tree in trees), np.int64)
    value = np.fromiter(chain.from_iterable(tree.split_conditions for tree in trees), np.float32)
    if len(output) != len(trees) or not (_within(output, outputs) and _within(feature, inputs)):
        raise ValueError("a tree names a feature or an activity that does not exist")

    splits, leaves = _padded_nodes(left, right, np.array([len(tree.left_children) for tree in trees]))
    return Forest(
        source=source,
        inputs=inputs,
        outputs=outputs,
        output=output.astype(np.uint32),
        feature=feature[splits].astype(np.uint32),
        threshold=value[splits],
        leaf=value[leaves],
    )


def _padded_nodes(
    left: NDArray[np.int64], right: NDArray[np.int64], sizes: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Which node stands at each of (trees, splits) and of (trees, leaves). An early leaf becomes its own children."""
    roots = (np.cumsum(sizes) - sizes)[:, None]
    nodes = roots
    levels = []
    for _ in range(DEPTH):
        levels.append(nodes)
        is_leaf = left[nodes] == NO_CHILD
        sides = [np.where(is_leaf, nodes - roots, side[nodes]) for side in (left, right)]
        children = np.stack(sides, axis=2).reshape(len(sizes), -1)  # numbered within their tree
        if not _within(children, sizes[:, None]):
            raise ValueError("a tree points outside itself")
        nodes = roots + children
    if (left[nodes] != NO_CHILD).any():
        raise ValueError(f"a tree is more than {DEPTH} deep")
    return np.hstack(levels), nodes


def _within(indices: NDArray[np.number], count: int | NDArray[np.int64]) -> bool:
    return bool(((indices >= 0) & (indices < count)).all())


@kernel
def _add_leaves(
    x: Floats, output: NDArray[np.uint32], feature: NDArray[np.uint32], threshold: Floats, leaf: Floats, margins: Floats
) -> None:
    """Add each tree's leaf to its output's margin, for each column of `x`.

    A tree is written out in full and evaluated from the leaves up, so that the compiler turns the loop over columns
    into vector selects. Node n's children are 2n + 1 and 2n + 2.
    """
    reached = np.empty(x.shape[1], np.float32)
    for tree in range(len(output)):
        f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14 = feature[tree]
        t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, t11, t12, t13, t14 = threshold[tree]
        v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15 = leaf[tree]
        for i in range(x.shape[1]):
            n7 = v0 if x[f7, i] < t7 else v1
            n8 = v2 if x[f8, i] < t8 else v3
            n9 = v4 if x[f9, i] < t9 else v5
            n10 = v6 if x[f10, i] < t10 else v7
            n11 = v8 if x[f11, i] < t11 else v9
            n12 = v10 if x[f12, i] < t12 else v11
            n13 = v12 if x[f13, i] < t13 else v13
            n14 = v14 if x[f14, i] < t14 else v15
            n3 = n7 if x[f3, i] < t3 else n8
            n4 = n9 if x[f4, i] < t4 else n10
            n5 = n11 if x[f5, i] < t5 else n12
            n6 = n13 if x[f6, i] < t6 else n14
            n1 = n3 if x[f1, i] < t1 else n4
            n2 = n5 if x[f2, i] < t2 else n6
            reached[i] = n1 if x[f0, i] < t0 else n2
        row = output[tree]
        for i in range(x.shape[1]):
            margins[row, i] += reached[i]
