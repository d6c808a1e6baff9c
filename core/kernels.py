"""How the inner loops are compiled: once, cached on disk, and on one thread so that a worker may fork."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped, unused-ignore]

Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """The cache notices changes to the kernel's own file only, so pass what may change elsewhere as arguments."""
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})
    return cast(Function, compiled(function))


def one_thread() -> AbstractContextManager[object]:
    """Our matrices are too small to gain from NumPy's threads, which would only spin."""
    return cast(AbstractContextManager[object], _thread_pools().limit(limits=1, user_api="blas"))


_thread_pools = cache(ThreadpoolController)
