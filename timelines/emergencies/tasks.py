from core.background import task
from core.jobs import work_through
from timelines.emergencies.escalation import escalate, pass_on_undelivered
from timelines.models.emergencies import Emergency


@task("recognition", every_s=10)  # no turn of that queue is longer than a few seconds
def escalate_emergencies() -> None:
    pass_on_undelivered()
    work_through(Emergency.objects.all(), escalate)
