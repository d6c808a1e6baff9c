import numpy as np
import pytest
import xgboost

from recognition.learning.forest import grow
from recognition.learning.progress import Stage


@pytest.mark.parametrize(
    ("classes", "settings"),
    [(4, {"objective": "multi:softprob", "num_class": 4}), (2, {"objective": "binary:logistic"})],
)
def test_the_kernel_gives_what_xgboost_gives_from_the_saved_booster(classes, settings):
    rows = np.random.default_rng(0).normal(size=(999, 6)).round(1).astype(np.float32)  # many land on a split
    truth = (np.abs(rows[:, 0] * 2 + rows[:, 1] * rows[:, 2]).astype(np.int16)) % classes
    forest = grow(rows, truth, 20, Stage(), min_child_weight=10, **settings)
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(forest.source))
    wanted = booster.inplace_predict(rows, predict_type="margin").reshape(len(rows), -1)
    shared = 0.5 if classes > 2 else 0  # the same for every activity, so it decides nothing
    np.testing.assert_allclose(forest.margins(rows.T).T + shared, wanted, atol=1e-5)
