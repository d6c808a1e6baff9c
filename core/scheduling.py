"""Whose turn it is in a process with many threads. The hints to the scheduler work only on Linux.

Only one thread runs Python at a time, and each call to the database or the network offers another its turn. Handing
over at every offer, and from core to core, costs a busy web server a third of its time.
"""

import os
import random
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

LONGEST_GIVING_WAY_S = 0.5  # so that urgent work that hangs, or never lets up, only slows the rest

_urgent_threads: list[int] = []
_way_cleared = threading.Condition()


@contextmanager
def right_of_way() -> Iterator[None]:
    """While the block runs, the threads of this process that `give_way` wait for it."""
    _urgent_threads.append(threading.get_ident())
    try:
        yield
    finally:
        with _way_cleared:
            _urgent_threads.remove(threading.get_ident())
            _way_cleared.notify_all()


def give_way() -> None:
    """Wait for urgent work. Call it while holding no lock, since that work may need one."""
    with _way_cleared:
        _way_cleared.wait_for(lambda: not _urgent_threads, LONGEST_GIVING_WAY_S)


def least_taken_core(taken: Collection[int | None]) -> int | None:
    """One of the cores that this process may use. Chance breaks ties, so that a machine's containers spread out."""
    if sys.platform != "linux":
        return None
    cores = list(os.sched_getaffinity(0))
    random.shuffle(cores)
    return min(cores, key=list(taken).count)


def take_turns_on(core: int | None) -> None:
    """Keep this thread, and those that it starts, on one core, where a thread that wakes waits for its turn."""
    if sys.platform == "linux" and core is not None:
        with suppress(OSError):  # a sandbox may forbid it
            os.sched_setaffinity(0, {core})
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def run_on_waking() -> None:
    """Exempt this thread from waiting for its turn: others wait for it."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
