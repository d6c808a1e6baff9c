import numpy as np
import pytest
from scipy.special import log_softmax

from recognition.default import network
from recognition.default.network import Layers, Trainer, gradients
from recognition.learning.progress import Stage


def test_the_gradients_equal_finite_differences_of_the_loss():
    random = np.random.default_rng(0)
    layers = Layers(*(random.normal(size=shape) for shape in [(4, 6), 6, (6, 3), 3]))
    inputs = random.normal(size=(10, 4))
    targets = random.dirichlet([1, 1, 1], size=10)
    mask = (random.random((10, 6)) > 0.3) / 0.7

    def loss():
        hidden = np.maximum(inputs @ layers.hidden_weights + layers.hidden_bias, 0) * mask
        return -(targets * log_softmax(hidden @ layers.output_weights + layers.output_bias, axis=1)).sum() / 10

    for values, gradient in zip(layers, gradients(layers, inputs, targets, mask), strict=True):
        for index in np.ndindex(values.shape):
            before = loss()
            values[index] += 1e-7
            assert gradient[index] == pytest.approx((loss() - before) / 1e-7, abs=1e-5)


def test_a_steady_gradient_moves_a_weight_by_the_learning_rate_whatever_its_size():
    values, first_moment, second_moment = np.zeros((3, 2), np.float32)
    gradient = np.float32([1e-4, -50])
    for step in range(1, 101):
        before = values.copy()
        correction = 1 / (1 - network.BETA_2**step)
        network._adam(values, gradient, first_moment, second_moment, np.float32(1e-4), np.float32(0), correction)
    assert values - before == pytest.approx([-1e-4, 1e-4], rel=0.01)


def test_it_learns_what_no_straight_border_can():
    random = np.random.default_rng(0)
    corners = random.choice([-1, 1], (400, 2))
    rows = (corners.repeat(8, axis=1) + random.normal(0, 0.3, (400, 16))).astype(np.float32)
    truth = (corners[:, 0] == corners[:, 1]).astype(np.int16)
    trainer = Trainer(rows, 2)
    trainer.train(rows, truth, np.ones(400), 60, Stage())
    assert (trainer.network.logits(rows).argmax(axis=1) == truth).all()
