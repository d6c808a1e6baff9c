from celery import shared_task

from dashboard.operations import disk


@shared_task(queue="chores", every_s=900)
def watch_disk() -> None:
    disk.take_reading()
