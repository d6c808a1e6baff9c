from celery import shared_task

from rights import erasure, expiry


@shared_task(queue="chores", every_s=30)
def erase() -> None:
    erasure.carry_out()


@shared_task(queue="chores", every_s=600)
def expire() -> None:
    if expiry.expire():
        expire.delay()  # behind the other chores
