"""Carrying out jobs, under the one policy for errors. `core.models.jobs` has the queue itself."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf
from time import monotonic
from typing import Any

from django.apps import apps
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction

from core.errors import LostFile, Outage, Refusal
from core.models.jobs import AnyJob, Cancelled, Job, Jobs, lease_end

log = logging.getLogger(__name__)

RENEW_EVERY_S = 1


def work_through(jobs: Jobs[AnyJob], work: Callable[[AnyJob], object], seconds: float = inf) -> int:
    """Carry out the due jobs one by one, starting none after `seconds`, and say how many were tried."""
    deadline = monotonic() + seconds
    tried = 0
    while monotonic() < deadline and (claimed := jobs.claim(1)):
        carry_out(claimed[0], work)
        tried += 1
    return tried


def carry_out(job: AnyJob, work: Callable[[AnyJob], object]) -> None:
    """Do one claimed job. It is done when `work` returns; `work` may call `job.finish` itself, to store a result."""
    with attempt([job]):
        with _lease_renewed(job.renew_lease):
            work(job)
        if job.is_still_claimed():  # a read waits for no lock, and many jobs have finished themselves
            job.finish()


def carry_out_together(jobs: Sequence[AnyJob], work: Callable[[AnyJob], dict[str, Any]]) -> None:
    """Do the jobs of one claim in turn, and store the results that `work` gives several at a time.

    On a busy site, each wait for SQLite's write lock can take longer than such a job. Results are stored at the end and
    with each renewal of the lease, so that a job that hangs hides none, and a crash repeats only the last second's.
    """
    claimed = type(jobs[0])._base_manager.filter(pk__in=[job.pk for job in jobs], claim=jobs[0].claim)
    unstored: dict[AnyJob, dict[str, Any]] = {}

    def store_results() -> None:
        results = unstored.copy()  # `work` may add one meanwhile
        if not results:
            return
        with transaction.atomic():
            for job, result in results.items():
                job.finish(**result)
        for job in results:
            del unstored[job]

    def store_results_and_renew() -> bool:
        store_results()
        return bool(claimed.update(due=lease_end()))

    with _lease_renewed(store_results_and_renew):
        for job in jobs:
            with attempt([job]):
                unstored[job] = work(job)
    with attempt(list(unstored)):
        store_results()


@contextmanager
def attempt(jobs: Sequence[Job]) -> Iterator[None]:
    """Charge any error in the block to these claimed jobs, so that it holds up no others.

    A refusal ends them with its reason. An outage postpones them for as long as it lasts. Anything else costs a try.
    """
    try:
        yield
    except Cancelled:
        pass
    except Exception as error:
        reason = _in_words(error)
        if isinstance(error, Refusal) and not isinstance(error, LostFile):
            for job in jobs:
                job.refuse(reason)
            return
        outage = _is_outage(error)
        foreseen = outage or isinstance(error, LostFile)
        log.error("%s %s: %s", type(jobs[0]).__name__, [job.pk for job in jobs], reason, exc_info=not foreseen)
        for job in jobs:
            if outage:
                job.postpone(reason)
            else:
                job.fail(reason)


def all_queues() -> dict[str, Jobs[Any]]:
    """The jobs of every kind, by the name of their model."""
    kinds = [model for model in apps.get_models() if issubclass(model, Job)]
    return {model.__name__.lower(): Jobs(model) for model in kinds}


def _in_words(error: Exception) -> str:
    if isinstance(error, Refusal | Outage):
        return str(error)
    return f"{type(error).__name__}: {error}"


def _is_outage(error: Exception) -> bool:
    """Whether the database or the storage cannot serve anyone now. A missing file is one job's own trouble."""
    return isinstance(error, OperationalError | InterfaceError | OSError) and not isinstance(error, FileNotFoundError)


@contextmanager
def _lease_renewed(renew_lease: Callable[[], bool]) -> Iterator[None]:
    """Renew a lease from a thread for as long as it holds, however long the block keeps silent."""
    if connection.in_atomic_block:  # no other connection can see the claim yet, so none can take it
        yield
        return
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(RENEW_EVERY_S):
            with suppress(DatabaseError):  # the lease outlasts a few misses
                if not renew_lease():
                    ended.set()
            connection.close()

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        ended.set()
        renewing.join()
