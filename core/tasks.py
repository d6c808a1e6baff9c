from core import outbox
from core.background import task
from core.jobs import all_queues

RETRIED_AT_ONCE = 50


@task("chores", every_s=600)
def retry_set_aside() -> None:
    """Give a few jobs that were set aside another try, so that a passing fault need not wait for an admin.

    Only a few, since each may kill a worker.
    """
    for jobs in all_queues().values():
        if jobs.model.retried_when_set_aside:
            chosen = jobs.set_aside().order_by("?").values_list("pk", flat=True)[:RETRIED_AT_ONCE]
            jobs.filter(pk__in=list(chosen)).try_once_more()


@task("chores", every_s=3600)
def clear_outbox() -> None:
    outbox.clear_history()
