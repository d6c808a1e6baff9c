from core.background import task
from dashboard.reports import scheduling


@task("chores", every_s=300)
def send_reports() -> None:
    scheduling.queue_due()
