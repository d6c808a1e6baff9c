import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from timelines.models import Job

log = logging.getLogger(__name__)


@contextmanager
def failing(jobs: Sequence[Job]) -> Iterator[None]:
    """Charge an error to these jobs, so that it holds up no others."""
    try:
        yield
    except Exception as error:
        log.exception("%s %s failed", type(jobs[0]).__name__, [job.pk for job in jobs])
        for job in jobs:
            job.fail(f"{type(error).__name__}: {error}")
