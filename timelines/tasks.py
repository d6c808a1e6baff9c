from time import monotonic

from django.utils import timezone

from core.background import task, wake
from timelines import answers, blocks, letters, rollups, staleness, summaries
from timelines.wakeup import wake_workers

TURN_S = 5


@task("recognition", every_s=5)
def work_off() -> None:
    """Work through the backlog for one turn. Beat also sends this, as the sweep for anything lost or abandoned."""
    turn_ends = monotonic() + TURN_S
    while monotonic() < turn_ends:
        recognised = blocks.recognise_due_blocks()
        summarised = summaries.summarise_due_days()
        if not recognised and not summarised:
            return
        if recognised == blocks.BATCH or summarised == summaries.BATCH:
            wake_workers()  # there is enough for another worker too
    wake_workers()


@task("recognition", every_s=30)
def add_new_days() -> None:
    staleness.add_new_days()


@task("chores", every_s=60)
def join_blocks() -> None:
    if answers.join_finished(seconds=TURN_S):
        wake("timelines.tasks.join_blocks")  # behind the other chores


@task("chores", every_s=60)
def settle_rollups() -> None:
    rollups.settle()


@task("chores", every_s=300)
def announce_finished_shifts() -> None:
    letters.announce_finished_shifts(timezone.now())
