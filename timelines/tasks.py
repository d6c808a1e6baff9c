from time import monotonic

from core.background import task
from timelines import blocks, staleness, summaries
from timelines.models import Block, Day
from timelines.wakeup import message_arrived, wake_workers

TURN_S = 5
RETRIED_AT_ONCE = 50


@task("recognition", every_s=5)
def work_off() -> None:
    """Work through the backlog for one turn. Beat also sends this, as the sweep for anything lost or abandoned."""
    message_arrived()
    turn_ends = monotonic() + TURN_S
    while monotonic() < turn_ends:
        done = blocks.recognise_due_blocks(), summaries.summarise_due_days()
        if not any(done):
            return
        if done[0] == blocks.BATCH or done[1] == summaries.BATCH:
            wake_workers()  # there is enough for another worker too
    wake_workers()


@task("recognition", every_s=30)
def add_new_days() -> None:
    staleness.add_new_days()


@task("chores", every_s=600)
def retry_set_aside() -> None:
    """What a passing fault set aside must not wait for an admin. A few at a time, since each may kill a worker."""
    for jobs in (Block.objects, Day.objects):
        chosen = jobs.set_aside().order_by("?").values_list("pk", flat=True)[:RETRIED_AT_ONCE]
        jobs.filter(pk__in=list(chosen)).try_once_more()
