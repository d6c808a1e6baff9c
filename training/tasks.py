from django.utils import translation

from core import jobs
from core.background import at_low_priority, task
from training import activities, checks, counts, files, learning, reprocessing, runs, unsure
from training.models import Run

WORK = {
    Run.Kind.IMPORT: files.import_file,
    Run.Kind.DOWNLOAD: files.download_public,
    Run.Kind.TRAIN: learning.train_version,
    Run.Kind.FIRST_MODEL: learning.make_first_model,
    Run.Kind.CHECK: checks.check_version,
}


def work_off_runs() -> None:
    jobs.work_through(Run.objects.all(), _carry_out)
    runs.delete_used_files()


def _carry_out(run: Run) -> None:
    with translation.override(run.language):
        WORK[Run.Kind(run.kind)](run)


@task("training", every_s=10)
@at_low_priority
def work() -> None:
    work_off_runs()


@task("chores", every_s=5)
def keep_up() -> None:
    reprocessing.feed()
    counts.count_due(seconds=2)


@task("chores", every_s=30)
def watch_fit() -> None:
    unsure.add_up_due_dates(seconds=3)
    checks.keep_active_checked()
    activities.unlist_merged()
