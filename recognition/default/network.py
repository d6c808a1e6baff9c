"""A network with one hidden layer. It draws smooth borders where trees draw steps, so their mistakes differ."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.kernels import Floats, kernel
from recognition.learning.examples import Truth
from recognition.learning.progress import Stage

HIDDEN = 256
CLIP = 4  # standard deviations, beyond which a feature is clipped
BATCH = 256
HIDDEN_DROPOUT = 0.15
DROPOUT_MASKS = 16 * BATCH  # drawn once and reused, since drawing them costs more than a step
LABEL_SMOOTHING = 0.05
# AdamW (Kingma and Ba, 2015; Loshchilov and Hutter, 2019)
LEARNING_RATE = 0.01
WARM_UP_STEPS = 20
BETA_1 = np.float32(0.9)
BETA_2 = np.float32(0.99)
EPSILON = np.float32(1e-16)
# Regularisation eases off between a small dataset and a large one.
SMALL_AND_LARGE_S = (10_000, 30_000)
INPUT_DROPOUT = (0.3, 0.15)
WEIGHT_DECAY = (0.1, 0.03)


class Layers(NamedTuple):
    hidden_weights: Floats  # (inputs, HIDDEN)
    hidden_bias: Floats  # (HIDDEN,)
    output_weights: Floats  # (HIDDEN, classes)
    output_bias: Floats  # (classes,)

    def hidden(self, inputs: Floats) -> Floats:
        return _add_bias_and_rectify(np.matmul(inputs, self.hidden_weights), self.hidden_bias)

    def logits(self, hidden: Floats) -> Floats:
        return np.asarray(hidden @ self.output_weights + self.output_bias)


class NeuralNetwork(NamedTuple):
    scaler: Floats  # (2, inputs): each feature's mean, and 1 / its standard deviation
    layers: Layers

    @classmethod
    def from_arrays(cls, arrays: dict[str, Floats]) -> "NeuralNetwork":
        return cls(arrays["scaler"], Layers(*(arrays[name] for name in Layers._fields)))

    def arrays(self) -> dict[str, Floats]:
        """By the names that a model file gives them."""
        return {"scaler": self.scaler, **self.layers._asdict()}

    def standardise(self, rows: Floats) -> Floats:
        mean, scale = self.scaler
        return _standardise(rows, mean, scale)

    def logits(self, rows: Floats) -> Floats:
        """(count, classes), for rows of (count, inputs)."""
        return self.layers.logits(self.layers.hidden(self.standardise(rows)))


@kernel
def _standardise(rows: Floats, mean: Floats, scale: Floats) -> Floats:
    """Centre, scale and clip in one pass, where NumPy would take three."""
    out = np.empty_like(rows)
    limit = np.float32(CLIP)
    for row in range(len(rows)):
        for column in range(len(mean)):
            out[row, column] = min(max((rows[row, column] - mean[column]) * scale[column], -limit), limit)
    return out


@kernel
def _add_bias_and_rectify(sums: Floats, bias: Floats) -> Floats:
    """In place."""
    for row in range(len(sums)):
        for column in range(len(bias)):
            sums[row, column] = max(sums[row, column] + bias[column], np.float32(0))
    return sums


def shapes(inputs: int, classes: int) -> dict[str, tuple[int, ...]]:
    return {
        "scaler": (2, inputs),
        "hidden_weights": (inputs, HIDDEN),
        "hidden_bias": (HIDDEN,),
        "output_weights": (HIDDEN, classes),
        "output_bias": (classes,),
    }


def softmax(logits: Floats) -> Floats:
    """Of each row."""
    columns = np.ascontiguousarray(logits.T)  # NumPy reduces short rows slowly
    powers = np.exp(columns - columns.max(axis=0))
    return np.ascontiguousarray((powers / powers.sum(axis=0)).T)


def gradients(layers: Layers, inputs: Floats, targets: Floats, hidden_mask: Floats) -> Layers:
    """The gradient of a batch's mean cross-entropy, by backpropagation. `hidden_mask` is the dropout's."""
    hidden = layers.hidden(inputs) * hidden_mask
    logit_gradient: Floats = (softmax(layers.logits(hidden)) - targets) / np.float32(len(inputs))
    hidden_gradient: Floats = logit_gradient @ layers.output_weights.T * hidden_mask * (hidden > 0)
    return Layers(
        hidden_weights=np.matmul(inputs.T, hidden_gradient),
        hidden_bias=hidden_gradient.sum(axis=0),
        output_weights=np.matmul(hidden.T, logit_gradient),
        output_bias=logit_gradient.sum(axis=0),
    )


class Trainer:
    """A network and its optimiser's state, so that training can go on with other targets."""

    def __init__(self, rows: Floats, classes: int, recorded_s: int = 0) -> None:
        """Start from random weights. `rows` sets how features are standardised, and `recorded_s` the regularisation."""
        self.random = np.random.default_rng(0)
        inputs = rows.shape[1]
        scaler = np.stack([rows.mean(axis=0), 1 / (rows.std(axis=0) + np.float32(1e-3))])
        layers = Layers(
            hidden_weights=self._initial_weights(inputs, HIDDEN),
            hidden_bias=np.zeros(HIDDEN, np.float32),
            output_weights=self._initial_weights(HIDDEN, classes),
            output_bias=np.zeros(classes, np.float32),
        )
        self.network = NeuralNetwork(scaler, layers)
        self.first_moments = [np.zeros(array.size, np.float32) for array in layers]
        self.second_moments = [np.zeros(array.size, np.float32) for array in layers]
        self.steps_done = 0
        self.weight_decay = np.float32(np.interp(recorded_s, SMALL_AND_LARGE_S, WEIGHT_DECAY))
        self.targets = np.eye(classes, dtype=np.float32) * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / classes
        self.input_masks = self._dropout_masks(inputs, float(np.interp(recorded_s, SMALL_AND_LARGE_S, INPUT_DROPOUT)))
        self.hidden_masks = self._dropout_masks(HIDDEN, HIDDEN_DROPOUT)

    def train(self, rows: Floats, truth: Truth, weights: NDArray[np.float64], steps: int, stage: Stage) -> None:
        """Take steps on batches drawn by `weights`, while the learning rate warms up and then falls to zero."""
        batches = self.random.choice(len(truth), (steps, BATCH), p=weights / weights.sum())
        for step, batch in enumerate(batches):
            inputs = self.network.standardise(rows[batch]) * self._batch_of(self.input_masks)
            targets = self.targets[truth[batch]]
            gradient = gradients(self.network.layers, inputs, targets, self._batch_of(self.hidden_masks))
            self._update(gradient, LEARNING_RATE * min(1, (step + 1) / WARM_UP_STEPS) * (1 - step / steps))
            if step % 100 == 0:
                stage.report(step / steps)

    def _update(self, gradient: Layers, learning_rate: float) -> None:
        self.steps_done += 1
        bias_correction = 1 / (1 - BETA_2**self.steps_done)
        for number, values in enumerate(self.network.layers):
            _adam(
                values.ravel(),
                gradient[number].ravel(),
                self.first_moments[number],
                self.second_moments[number],
                np.float32(learning_rate),
                self.weight_decay,
                bias_correction,
            )

    def _initial_weights(self, inputs: int, outputs: int) -> Floats:
        return self.random.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)

    def _dropout_masks(self, width: int, dropout: float) -> Floats:
        return np.asarray((self.random.random((DROPOUT_MASKS, width)) > dropout) / np.float32(1 - dropout))

    def _batch_of(self, masks: Floats) -> Floats:
        first = self.random.integers(DROPOUT_MASKS - BATCH)
        return masks[first : first + BATCH]


@kernel
def _adam(
    values: Floats,
    gradient: Floats,
    first_moment: Floats,
    second_moment: Floats,
    learning_rate: np.float32,
    weight_decay: np.float32,
    bias_correction: np.float32,
) -> None:
    """One step of AdamW, in place. The warm-up stands in for the first moment's bias correction."""
    one = np.float32(1)
    for i in range(len(values)):
        first_moment[i] += (one - BETA_1) * (gradient[i] - first_moment[i])
        second_moment[i] += (one - BETA_2) * (gradient[i] * gradient[i] - second_moment[i])
        direction = first_moment[i] / np.sqrt(second_moment[i] * bias_correction + EPSILON)
        values[i] -= learning_rate * (direction + weight_decay * values[i])
