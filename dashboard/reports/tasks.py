from django.conf import settings

from core.background import task
from core.jobs import work_through
from dashboard.reports.scheduling import queue_next
from timelines.models.reports import ReportSchedule


@task("chores", every_s=300)
def send_reports() -> None:
    if settings.EMAIL_ENABLED:  # otherwise the periods wait for it
        work_through(ReportSchedule.objects.all(), queue_next, seconds=5)
