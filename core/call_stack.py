"""Spares deep calls a fault of CPython before 3.14 (python/cpython#142183).

Its call stack grows in chunks of 16 kB, and it asks the system for one each time that a call crosses an edge. Django's
templates and queries run deep enough to cross one hundreds of times in a request.
"""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

FRAME_WORDS = 2**15  # such a frame gets a chunk of twice its size. Memory that is never touched costs nothing


def in_one_chunk(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a function with room on the stack for all that it calls. This also serves as a middleware."""

    def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return function(*arguments, **options)

    run.__code__ = run.__code__.replace(co_stacksize=FRAME_WORDS)
    return wraps(function)(run)
