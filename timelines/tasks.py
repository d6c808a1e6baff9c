from time import monotonic

from core.background import task
from timelines import blocks, staleness, summaries
from timelines.wakeup import wake_workers

TURN_S = 5


@task("recognition", every_s=5)
def work_off() -> None:
    """Work through the backlog for one turn. Beat also sends this, as the sweep for anything lost or abandoned."""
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
