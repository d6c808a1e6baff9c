"""The Celery processes: a worker for each queue, and beat."""

import os
import warnings
from pathlib import Path
from typing import Any

from celery.signals import task_prerun
from django.db import close_old_connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from core.outbox.courier import start_courier
from sanitation_site.celery import app
from sanitation_site.heartbeat import start_heartbeat


def run_celery(name: str, alive_file: Path | None) -> None:
    """Run beat, or the worker of the queue of this name, until the process is told to end."""
    if name == "recognition":
        connection_created.connect(_commit_without_waiting)
    if name == "chores":
        start_courier()
    start_heartbeat(name, alive_file)
    if name == "beat":
        app.start(["--quiet", "beat"])
    else:
        task_prerun.connect(close_old_connections)  # a connection that was lost is made anew
        warnings.filterwarnings("ignore", ".* with superuser")  # its risk is pickle; tasks are JSON
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", f"--queues={name}", "--pool=solo", f"--hostname={name}{os.getpid()}", *alone])


def _commit_without_waiting(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """Let commits return before they are on disk, so that uploads need not queue behind them.

    A power cut may undo them, which only leaves their jobs due. That is safe for recognition alone: a chore deletes
    files once it has committed.
    """
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous=NORMAL" if connection.vendor == "sqlite" else "SET synchronous_commit=off")
