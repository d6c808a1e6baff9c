from celery import shared_task

from uploads import fragments


@shared_task(every_s=10)
def gather_fragments() -> None:
    fragments.gather_due()
