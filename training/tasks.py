import os

from core.background import task
from training import checks, files, fit, learning, reprocessing, running, tallies
from training.models import Run

NICENESS = 10
WORK = {
    Run.Kind.IMPORT: files.import_file,
    Run.Kind.DOWNLOAD: files.download_public,
    Run.Kind.TRAIN: learning.train_version,
    Run.Kind.CHECK: checks.check_version,
}


def work_off_runs() -> None:
    while claimed := Run.objects.claim(1):
        running.carry_out(claimed[0], WORK[Run.Kind(claimed[0].kind)])


@task("training", every_s=10)
def work() -> None:
    """Beat also sends this, as the sweep for a run whose message was lost or whose worker died."""
    os.nice(max(NICENESS - os.nice(0), 0))  # recognition gets the processor first
    work_off_runs()


@task("chores", every_s=5)
def keep_up() -> None:
    reprocessing.feed()
    tallies.recount_due(for_s=2)


@task("chores", every_s=30)
def watch_fit() -> None:
    fit.add_up_stale_dates(for_s=3)
    checks.check_active_when_possible()
