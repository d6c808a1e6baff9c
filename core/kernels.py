"""How inner loops are compiled: with numba, cached on disk, and on one thread so that a worker may fork."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped, unused-ignore]

Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function at its first call. The constants that it reads must be defined above it."""
    # numba bakes global constants into the machine code, but renews its cache only when the kernel's own file changes.
    # It names cache files after the function, so a checksum in the name also renews them for an imported constant.
    function.__qualname__ += f"_{_checksum_of_constants(function):08x}"
    return cast(Function, update_wrapper(_Kernel(function), function))


class _Kernel:
    """Stands for a compiled function, so that only a process which calls one loads numba."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    @cached_property
    def compiled(self) -> Any:
        import numba

        compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})(self.function)
        with suppress(RuntimeError):  # no folder is writable, as in a read-only install: each process compiles anew
            compiled.enable_caching()
        return compiled

    @property
    def _numba_type_(self) -> Any:
        """What numba asks of a global that another kernel calls."""
        return self.compiled._numba_type_


def _checksum_of_constants(function: Callable[..., Any]) -> int:
    values = [function.__globals__.get(name) for name in function.__code__.co_names]
    constants = [value for value in values if isinstance(value, int | float | tuple | np.ndarray | np.generic)]
    return zlib.crc32(pickle.dumps(constants))


def one_thread() -> AbstractContextManager[object]:
    """Keep NumPy's matrix products on one thread. Ours are too small to gain from more, which would only spin."""
    return cast(AbstractContextManager[object], _thread_pools().limit(limits=1, user_api="blas"))


_thread_pools = cache(ThreadpoolController)
