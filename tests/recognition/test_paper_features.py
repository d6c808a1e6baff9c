import numpy as np
import pytest
from scipy import signal, stats

from recognition.paper.features import NAMES, PER_AXIS, paper_features

NOISE = np.random.default_rng(0).normal([[0.3], [-0.9], [0]], 0.5, (3, 300))
SIGNALS = {"noise": NOISE, "clipped": NOISE.clip(-1, 0.4), "constant": NOISE * 0 + 0.7, "zeros": NOISE * 0}


def unless_flat(function):
    return lambda x: function(x) if np.ptp(x) else 0


REFERENCE = {
    "sum": np.sum,
    "mean": np.mean,
    "deviation": np.std,
    "variation": lambda x: x.std() / (abs(x.mean()) + 1e-3),
    "peak_to_peak": np.ptp,
    **{f"p{p}": lambda x, p=p: np.percentile(x, p) for p in (10, 25, 50, 75, 90)},
    "interquartile": stats.iqr,
    "autocorrelation": unless_flat(lambda x: (x[1:] - x.mean()) @ (x[:-1] - x.mean()) / len(x) / x.var()),
    "skewness": unless_flat(stats.skew),
    "kurtosis": unless_flat(lambda x: stats.kurtosis(x, fisher=False)),
    "power": lambda x: np.mean(x**2),
    "log_energy": lambda x: np.log(x**2 + 1e-6).sum(),
    "peaks": lambda x: len(signal.argrelmax(x)[0]),
    "median_crossings": lambda x: np.count_nonzero(np.diff(x > np.median(x))),
}


@pytest.mark.parametrize("seconds", [1, 2, 10])
@pytest.mark.parametrize("kind", SIGNALS)
def test_each_of_the_57_features_equals_its_reference(kind, seconds):
    xyz = SIGNALS[kind].astype(np.float32)
    table = paper_features(xyz, seconds)
    assert table.shape == (57, 13 - seconds)
    for start in (0, 2):
        x, y, z = window = xyz[:, start * 25 : (start + seconds) * 25].astype(float)
        wanted = [REFERENCE[name](axis) for axis in window for name in PER_AXIS]
        wanted += [np.corrcoef(a, b)[0, 1] if np.ptp(a) else 0 for a, b in ((x, y), (y, z), (z, x))]
        found, wanted = (dict(zip(NAMES, values, strict=True)) for values in (table[:, start], wanted))
        assert found == pytest.approx(wanted, rel=1e-4, abs=1e-5)
