from celery import shared_task

from dashboard.reports import mail
from timelines import rollups


@shared_task(queue="chores", every_s=60)
def settle_rollups() -> None:
    rollups.settle()


@shared_task(queue="chores", every_s=300)
def send_reports() -> None:
    mail.send_due()
