"""A network with one hidden layer. It draws smooth borders where trees draw steps, so their mistakes differ."""

import numpy as np

from core.kernels import Floats
from recognition.learning.boosting import Job, balanced
from recognition.learning.examples import Truth

LAYERS = 5  # arrays: the standardising, and two layers of weights and biases
HIDDEN, BATCH = 256, 256
DROPOUT, SMOOTHING, DECAY, LEARNING_RATE = 0.15, 0.05, 0.03, 0.012
REACH = 4  # standard deviations, beyond which a feature is clipped


def shapes(inputs: int, classes: int) -> list[tuple[int, ...]]:
    return [(2, inputs), (inputs, HIDDEN), (HIDDEN,), (HIDDEN, classes), (classes,)]


def standardised(rows: Floats, standard: Floats) -> Floats:
    scaled = rows - standard[0]
    scaled *= standard[1]
    return np.asarray(scaled.clip(-REACH, REACH, out=scaled))


def margins(layers: list[Floats], rows: Floats) -> Floats:
    standard, first, first_bias, second, second_bias = layers
    hidden = standardised(rows, standard) @ first
    hidden += first_bias
    return np.asarray(np.maximum(hidden, 0, out=hidden) @ second + second_bias)


def softmax(margins: Floats) -> Floats:
    columns = np.ascontiguousarray(margins.T)  # NumPy reduces short rows slowly
    powers = np.exp(columns - columns.max(axis=0))
    return np.ascontiguousarray((powers / powers.sum(axis=0)).T)


def fit(rows: Floats, truth: Truth, classes: int, steps: int, job: Job) -> list[Floats]:
    """Adam with dropout, on batches that hold each activity equally often."""
    random, inputs, weights = np.random.default_rng(0), rows.shape[1], balanced(truth)
    standard = np.stack([rows.mean(axis=0), 1 / (rows.std(axis=0) + np.float32(1e-3))])
    layers = [
        random.standard_normal(shape, np.float32) / shape[0] ** 0.5 * (len(shape) - 1)
        for shape in shapes(inputs, classes)[1:]
    ]
    first, first_bias, second, second_bias = layers
    means, powers = [np.zeros_like(layer) for layer in layers], [np.zeros_like(layer) for layer in layers]
    targets = np.eye(classes, dtype=np.float32) * (1 - SMOOTHING) + SMOOTHING / classes
    masks = [(random.random((16 * BATCH, n)) > DROPOUT) / np.float32(1 - DROPOUT) for n in (inputs, HIDDEN)]
    for step, batch in enumerate(random.choice(len(truth), (steps, BATCH), p=weights / weights.sum())):
        seen, kept = (mask[random.integers(15 * BATCH) :][:BATCH] for mask in masks)
        seen = seen * standardised(rows[batch], standard)
        hidden = np.maximum(seen @ first + first_bias, 0) * kept
        error = (softmax(hidden @ second + second_bias) - targets[truth[batch]]) / BATCH
        blame = error @ second.T * (hidden > 0)
        slopes = seen.T @ blame, blame.sum(axis=0), hidden.T @ error, error.sum(axis=0)
        rate = LEARNING_RATE * min(1, (step + 1) / 50) * (1 - step / steps)
        for layer, mean, power, slope in zip(layers, means, powers, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            power += 0.01 * (slope * slope - power)
            layer -= rate * (DECAY * layer + mean / np.sqrt(power / (1 - 0.99 ** (step + 1)) + 1e-16))
        if step % 100 == 0:
            job.report(step / steps)
    return [standard, *layers]
