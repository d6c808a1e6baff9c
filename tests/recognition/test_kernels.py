import importlib
import sys

from numba.core import caching

from core.kernels import kernel

MODULE = """
from core.kernels import kernel
from kernel_constants import FACTOR

@kernel
def product(x, y):
    return x * y

@kernel
def scaled(x):
    return product(x, FACTOR)
"""


def test_a_cached_kernel_follows_a_constant_that_it_imports(tmp_path, monkeypatch):
    (tmp_path / "kernel_user.py").write_text(MODULE)
    (tmp_path / "kernel_constants.py").write_text("FACTOR = 0")
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for factor in (2, 3, 2):
        importlib.import_module("kernel_constants").FACTOR = factor
        scaled = importlib.import_module("kernel_user").scaled
        found.append((scaled(10), bool(scaled.compiled.stats.cache_hits)))
        del sys.modules["kernel_user"]
    assert found == [(20, False), (30, False), (20, True)]


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(lambda x: x + 1)(1) == 2
