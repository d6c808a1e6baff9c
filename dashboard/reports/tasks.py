from core.background import task
from dashboard.reports import mail
from timelines import rollups


@task("chores", every_s=60)
def settle_rollups() -> None:
    rollups.settle()


@task("chores", every_s=300)
def send_reports() -> None:
    mail.send_due()
