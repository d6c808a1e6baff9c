"""The Celery app. Tasks are declared with `core.background.task`."""

import os
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from celery.signals import import_modules
from django.conf import settings

from core.discovery import import_all


def broker() -> dict[str, Any]:
    """Celery's settings for the broker: Redis if there is an address, or else a folder."""
    if settings.REDIS_URL:
        # Without time-outs, sending to a frozen Redis hangs for ever.
        options = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0, "visibility_timeout": 86400}
        return {"broker_url": _with_certificate_check(settings.REDIS_URL), "broker_transport_options": options}
    folders = dict.fromkeys(("data_folder_in", "data_folder_out"), str(settings.DATA / "broker"))
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "sanitation_site.file_broker:FileTransport",
        "broker_transport_options": {**folders, "polling_interval": 0.1},
    }


def _with_certificate_check(url: str) -> str:
    """Unless the address says otherwise, kombu takes any certificate from a rediss:// server."""
    address = urlsplit(url)
    if address.scheme != "rediss":
        return url
    query = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"} | dict(parse_qsl(address.query))
    return address._replace(query=urlencode(query)).geturl()


def _route(name: str, *_: Any, **__: Any) -> dict[str, str]:
    """Send each task to the queue that it was declared with."""
    return {"queue": getattr(app.tasks.get(name), "home_queue", "recognition")}


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sanitation_site.settings")
app = Celery("broomline")
app.set_default()
app.add_defaults(broker)
app.conf.update(
    task_routes=[_route],
    task_acks_late=True,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_scheduler="sanitation_site.beat:Scheduler",
    CELERY_DB_REUSE_MAX=1000,  # by default Celery connects to the database anew for every task
)


@import_modules.connect
def import_tasks(**_: Any) -> None:
    import_all("tasks")
