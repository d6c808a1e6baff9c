from core.background import task
from core.jobs import work_through
from dashboard.reports.scheduling import queue_next
from streets.models import ServiceSchedule


@task("chores", every_s=300)
def send_service_reports() -> None:
    work_through(ServiceSchedule.objects.all(), queue_next, seconds=5)
