from core.background import task
from core.jobs import work_through
from streets.models import ServiceSchedule


@task("chores", every_s=300)
def send_service_reports() -> None:
    if ServiceSchedule.objects.due_now().exists():
        from dashboard.streets.schedules import queue_next  # here, since it brings all the street pages with it

        work_through(ServiceSchedule.objects.all(), queue_next, seconds=5)
