"""Starting, carrying out and cancelling runs. One whose worker dies is taken up again when its lease ends."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from core.errors import Refusal
from registry.models import ModelVersion
from training.models import Run

log = logging.getLogger(__name__)
RENEW_EVERY_S = 1


class Cancelled(Exception):
    """The run is no longer this worker's."""


class Turn:
    """One try at a run. A thread stores its progress and renews its lease, however long a step keeps silent."""

    def __init__(self, run: Run) -> None:
        self.row, self.done = Run.objects.filter(pk=run.pk, claim=run.claim), 0.0
        self.over = threading.Event()

    def report(self, done: float) -> None:
        if self.over.is_set():
            raise Cancelled
        self.done = done

    def keep_alive(self) -> None:
        while not self.over.wait(RENEW_EVERY_S):
            with suppress(DatabaseError):  # the lease outlasts a few misses
                if not self.row.update(due=timezone.now() + timedelta(seconds=settings.LEASE_S), progress=self.done):
                    self.over.set()
            connection.close()


def start(kind: Run.Kind, name: str, **details: Any) -> Run:
    run = Run.objects.create(kind=kind, name=name, **details)
    transaction.on_commit(partial(current_app.send_task, "training.tasks.work", queue="training"), robust=True)
    return run


def start_check(version: ModelVersion) -> None:
    if not version.runs.pending().exists():
        start(Run.Kind.CHECK, version.name, version=version)


def carry_out(run: Run, work: Callable[[Run, Turn], None]) -> None:
    turn, failure = Turn(run), ""
    renewing = threading.Thread(target=turn.keep_alive, daemon=True)
    renewing.start()
    with translation.override(run.language):
        try:
            work(run, turn)
        except Cancelled:
            return
        except Refusal as refusal:
            failure = str(refusal)
        except Exception as error:  # the same input would fail the same way, so it is not tried again
            log.exception("Run %s failed", run.pk)
            failure = _("It stopped on an error (%(error)s). The site's log has more.") % {"error": repr(error)[:200]}
        finally:
            turn.over.set()
            renewing.join()
    if run.finish(failure=failure, progress=1):
        run.file.delete(save=False)


def discard(run: Run) -> None:
    """Cancel a run, or dismiss its failure. Its worker notices at the next renewal."""
    run.delete()
    run.file.delete(save=False)
