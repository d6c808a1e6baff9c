from time import time

import core.files
from core.background import task
from core.jobs import work_through
from uploads import files, fragments, packing
from uploads.models import PackingDay

TURN_S = 10
SWEEP_EVERY_S = 600
SWEEPS_A_DAY = 86400 // SWEEP_EVERY_S


@task("recognition", every_s=10)
def gather_fragments() -> None:
    fragments.gather_due()


@task("chores", every_s=30)
def pack_finished_days() -> None:
    work_through(PackingDay.objects.all(), packing.pack_day, seconds=TURN_S)


@task("chores", every_s=30)
def delete_discarded_files() -> None:
    core.files.clear_discarded(seconds=TURN_S)


@task("chores", every_s=SWEEP_EVERY_S)
def sweep_storage() -> None:
    """Clear what crashes left behind, in the whole storage once a day, and notice lost files that are back."""
    part = int(time()) // SWEEP_EVERY_S % SWEEPS_A_DAY
    files.clear_orphans(part, SWEEPS_A_DAY)
    core.files.forget_restored()
