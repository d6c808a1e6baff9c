import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError

from timelines.models import Job

log = logging.getLogger(__name__)


@contextmanager
def failing(jobs: Sequence[Job]) -> Iterator[None]:
    """Charge an error to these jobs, so that it holds up no others."""
    try:
        yield
    except Exception as error:
        outage, reason = _is_outage(error), f"{type(error).__name__}: {error}"
        log.error("%s %s: %s", type(jobs[0]).__name__, [job.pk for job in jobs], reason, exc_info=not outage)
        for job in jobs:
            (job.postpone if outage else job.fail)(reason)


def _is_outage(error: Exception) -> bool:
    """The database or the storage cannot serve anyone now. A missing file is one job's own trouble."""
    return isinstance(error, OperationalError | InterfaceError | OSError) and not isinstance(error, FileNotFoundError)
