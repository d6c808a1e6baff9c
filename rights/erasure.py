"""Erasing a worker. The request is stored first, and every step can run again, so it finishes after any crash."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Refusal
from core.files import clear_discarded
from fleet.models import AuditEntry, Worker
from rights import deleting, erased_time, mentions
from rights.models import Dispute, DoomedFile, ErasedTime, Erasure
from timelines.models import Shift
from timelines.models.corrections import Correction
from training.models import LabelledFile, Person
from uploads.imports.tasks import read_waiting_files
from uploads.models import FileImport, Upload

log = logging.getLogger(__name__)


def preview(worker: Worker) -> dict[str, int]:
    uploads = [erased_time.uploads_in(*time) for time in watch_times(worker)]
    return {
        "sample_bytes": sum(rows.aggregate(size=Sum("size", default=0))["size"] for rows in uploads),
        "shifts": Shift.objects.filter(day__worker=worker).count(),
        "corrections": Correction.with_withdrawn.filter(worker=worker).count(),
        "disputes": Dispute.objects.filter(day__worker=worker).count(),
        "labels": worker.labels.count(),
        "labelled_files": LabelledFile.objects.filter(person__in=labelled_people(worker)).count(),
    }


@transaction.atomic
def request(admin: User, worker: Worker) -> None:
    if worker.user and worker.user.is_superuser:
        raise Refusal(_("This worker's login is an admin's. Take that role away first."))
    if Erasure.objects.get_or_create(worker=worker)[1]:
        User.objects.filter(worker=worker).update(is_active=False)
        AuditEntry.record(admin, AuditEntry.Action.ERASE, "", worker=worker)


def carry_out() -> None:
    """Work off whatever has been asked for. An error in one part holds up no other, and the next sweep tries again."""
    unfinished = list(Erasure.objects.filter(finished=None).values_list("pk", flat=True))
    for worker in Worker.objects.filter(erasure__in=unfinished):
        with _logging_errors():
            _remove(worker)
    # Whose samples a waiting file holds is known only once it is read, and reading it deletes it.
    imports = FileImport.objects.pending().filter(device__in=ErasedTime.objects.values("device"))
    if unfinished and imports.exists():
        read_waiting_files()
    due = ErasedTime.objects.filter(due__isnull=False)
    for erased in due.all():
        with _logging_errors():
            erased_time.clear(erased)
    for device_id in deleting.doomed_devices():
        with _logging_errors():
            deleting.clear_doomed_files(device_id)
    if clear_discarded() and unfinished and not (imports.exists() or due.exists() or DoomedFile.objects.exists()):
        removed = Erasure.objects.filter(pk__in=unfinished, worker=None)
        if removed.exists() and deleting.purge_database():
            removed.update(finished=timezone.now())


def watch_times(worker: Worker) -> Iterator[tuple[int, datetime, datetime]]:
    """Each watch, with when they had it. A watch's clock can run a little ahead."""
    now = timezone.now().replace(microsecond=0) + timedelta(seconds=1)
    for assignment in worker.assignments.filter(start__lt=now):
        ahead = Upload.objects.filter(device=assignment.device_id, bad_clock=False, end__gt=now).aggregate(
            last=Max("end")
        )
        last = ahead["last"].replace(microsecond=0) + timedelta(seconds=1) if ahead["last"] else now
        yield assignment.device_id, assignment.start, min(assignment.end or last, last)


def labelled_people(worker: Worker) -> QuerySet[Person]:
    """A labelled file can have named them before they were enrolled."""
    named = Q(name__iexact=worker.staff_number) | Q(name__iexact=worker.name)
    return Person.objects.filter(Q(worker=worker) | Q(named, worker=None, public=False))


def _remove(worker: Worker) -> None:
    while deleting.delete_batch(worker.days.all()):
        pass
    mentions.strike(worker)
    with transaction.atomic():
        ErasedTime.objects.bulk_create(
            ErasedTime(device_id=device_id, start=start, end=end) for device_id, start, end in watch_times(worker)
        )
        files = LabelledFile.objects.filter(person__in=labelled_people(worker))
        DoomedFile.objects.bulk_create(DoomedFile(name=name) for name in files.values_list("samples", flat=True))
        labelled_people(worker).delete()
        mentions.clear_details(worker)  # again, for whoever looked meanwhile
        Worker.objects.filter(pk=worker.pk).delete()
        User.objects.filter(id__in=[worker.user_id]).delete()


@contextmanager
def _logging_errors() -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("A step of an erasure failed")
