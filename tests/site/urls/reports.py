from tests.factories import MONDAY
from tests.site.urls import ADMINS, CREW, SUPERVISORS, WORKER
from timelines.models.reports import ReportSchedule

WHO_MAY = {
    "reports": SUPERVISORS,
    "report-attendance": SUPERVISORS,
    "report-breaks": SUPERVISORS,
    "report-heavy-work": SUPERVISORS,
    "report-print": SUPERVISORS,
    "report-csv": SUPERVISORS,
    "report-xlsx": SUPERVISORS,
    "report-schedules": SUPERVISORS,
    "report-schedule-stop": ADMINS | {"supervisor"},
    "api-report": SUPERVISORS,
    "api-shifts": CREW | WORKER,
}
TOUCHES_NO_RECORD = {"report-schedule-stop"}


def examples(scene):
    return {
        "schedules": ReportSchedule.objects.create(
            owner=scene.supervisor, recipients=[], by="worker", next_first=MONDAY
        ),
    }
