"""Celery tasks: how one is declared, and how it is told that there is work."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import wraps
from typing import Any, Literal, Protocol

from celery import shared_task
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from core import prepared
from core.clock import EPOCH
from core.models import Wakeup


class Task(Protocol):
    def __call__(self) -> None: ...

    def delay(self) -> object: ...


# Beat's next message ends the wait much sooner. This only keeps a site without beat going.
PRESUMED_LOST = timedelta(minutes=5)
NICENESS = 10


def task(queue: Literal["recognition", "training", "chores"], every_s: int) -> Callable[[Callable[[], None]], Task]:
    """Declare a task, in a module called `tasks`. It takes no arguments: it finds its work in the database.

    Beat sends it every so many seconds, so a lost message costs only time.
    """

    def declare(work: Callable[[], None]) -> Task:
        @wraps(work)
        def run() -> None:
            note_arrival(f"{work.__module__}.{work.__name__}")
            work()

        own_options: dict[str, Any] = {"home_queue": queue, "every_s": every_s}
        declared: Task = shared_task(**own_options)(run)
        return declared

    return declare


def at_low_priority(work: Callable[[], None]) -> Callable[[], None]:
    """Let all other work have the processor first. For tasks that compute for long, and write little.

    They run on a thread of their own, since a lowered priority cannot be raised again. The process's other tasks must
    not share it: one that holds SQLite's write lock while it waits for the processor holds up every call for help.
    """

    def run_lowered() -> None:
        os.nice(max(NICENESS - os.nice(0), 0))  # on Linux, of this thread alone
        try:
            work()
        finally:
            connection.close()

    @wraps(work)
    def run() -> None:
        if connection.in_atomic_block:  # no other thread could see the caller's rows
            return work()
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(run_lowered).result()

    return run


def wake(task_name: str) -> None:
    """Send the task of this dotted name after the commit, unless a message to it is on its way already.

    If the broker is down this only logs, and beat sends the task later.
    """
    declared = import_string(task_name)
    transaction.on_commit(lambda: _send(declared), robust=True)  # Django cannot log the failure of a `partial`


def note_arrival(task_name: str) -> None:
    state = {"sent": EPOCH, "arrived": timezone.now()}
    if not Wakeup.objects.filter(task=task_name).update(**state):
        Wakeup.objects.get_or_create(task=task_name, defaults=state)


def _send(declared: Any) -> None:
    now = timezone.now()
    if known := _wakeup_of(declared.name):
        wakeup = known[0]
    else:
        wakeup, _ = Wakeup.objects.get_or_create(task=declared.name, defaults={"sent": EPOCH})
    on_its_way = wakeup.sent >= now - PRESUMED_LOST
    # Of several processes that get this far, only one finds `sent` unchanged.
    if not on_its_way and Wakeup.objects.filter(pk=wakeup.pk, sent=wakeup.sent).update(sent=now):
        declared.apply_async(expires=PRESUMED_LOST.total_seconds())


@prepared.select
def _wakeup_of(task_name: str) -> QuerySet[Wakeup]:
    return Wakeup.objects.filter(task=task_name)
