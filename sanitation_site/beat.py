"""Sends each task that has `every_s`, without letting messages pile up for a worker that is busy or down."""

import logging
from datetime import timedelta
from typing import Any

from celery import beat

log = logging.getLogger(__name__)

MOST_WAITING = 100
ASK_AGAIN_S = 5
FIRST_RUN_WITHIN_S = 60


class Scheduler(beat.Scheduler):
    def setup_schedule(self) -> None:
        """Schedule every task, with a first run soon. Beat keeps no state, and restarts must not starve a daily one."""
        self.app.loader.import_default_modules()
        tasks: dict[str, Any] = self.app.tasks
        for name, task in tasks.items():
            if every_s := getattr(task, "every_s", None):
                last_run = self.app.now() - timedelta(seconds=max(every_s - FIRST_RUN_WITHIN_S, 0))
                options = {"queue": task.home_queue, "expires": every_s * 2}
                self.add(name=name, task=name, schedule=every_s, options=options, last_run_at=last_run)

    def is_due(self, entry: Any) -> Any:
        """Whether to send a task now, and the seconds until beat should ask again. A full queue gets nothing.

        Expiry would not bound a queue: only a worker that takes a message sees that it has expired.
        """
        is_due, wait_s = entry.is_due()
        if is_due and not self._has_room(entry.options["queue"]):
            return False, ASK_AGAIN_S
        return is_due, wait_s

    def _has_room(self, queue: str) -> bool:
        try:
            channel: Any = self.connection.default_channel
            return bool(channel.queue_declare(queue).message_count < MOST_WAITING)
        except Exception as error:  # each transport has errors of its own
            log.warning("The broker does not answer: %s", error)
            return False
