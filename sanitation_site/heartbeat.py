"""Each worker, and beat, shows from a thread that it is alive, so that a long task does not look like death."""

import logging
import time
from pathlib import Path
from threading import Thread

from django.db import Error, connection
from django.utils import timezone

from core.models import Heartbeat

log = logging.getLogger(__name__)

HEARTBEAT_S = 10


def start_heartbeat(process: str, alive_file: Path | None) -> None:
    Thread(target=_beat_for_ever, args=(process, alive_file), daemon=True).start()


def _beat_for_ever(process: str, alive_file: Path | None) -> None:
    while True:
        try:
            Heartbeat.objects.update_or_create(process=process, defaults={"seen": timezone.now()})
            if alive_file:
                alive_file.touch()
        except (Error, OSError) as error:
            log.warning("The heartbeat failed: %s", error)
            connection.close()
        time.sleep(HEARTBEAT_S)
