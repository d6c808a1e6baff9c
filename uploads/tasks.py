from time import time

from core.background import task
from uploads import files, finished_days, fragments

SWEEP_EVERY_S = 600
SWEEPS_A_DAY = 86400 // SWEEP_EVERY_S


@task("recognition", every_s=10)
def gather_fragments() -> None:
    fragments.gather_due()


@task("chores", every_s=30)
def pack_finished_days() -> None:
    finished_days.pack_finished_days(seconds=10)


@task("chores", every_s=SWEEP_EVERY_S)
def clear_orphans() -> None:
    files.clear_orphans(int(time()) // SWEEP_EVERY_S % SWEEPS_A_DAY, SWEEPS_A_DAY)
