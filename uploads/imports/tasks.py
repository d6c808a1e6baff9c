from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from core.background import task
from core.errors import Refusal
from core.storage import local_copy
from fleet.models import Device
from recognition.formats import ReadOptions
from uploads.imports.importing import import_file
from uploads.models import FileImport

LEASE = timedelta(minutes=3)
TRIES = 3


def queue(device: Device, file: UploadedFile, options: dict[str, Any]) -> FileImport:
    job = FileImport(device=device, name=file.name or "", options=options)
    job.file.save(uuid4().hex, file)
    transaction.on_commit(read_waiting_files.delay, robust=True)
    return job


@task("training", every_s=60)  # a week's file takes a minute, and alerts must not wait for it
def read_waiting_files() -> None:
    due = FileImport.objects.filter(state=FileImport.State.WAITING, claimed_until__lte=timezone.now())
    for job in due.select_related("device").order_by("pk"):
        if due.filter(pk=job.pk).update(claimed_until=timezone.now() + LEASE, tries=F("tries") + 1):
            try:
                state, outcome = FileImport.State.DONE, _read(job)
            except Refusal as refusal:
                state, outcome = FileImport.State.FAILED, str(refusal)
            job.file.delete(save=False)
            FileImport.objects.filter(pk=job.pk).update(state=state, outcome=outcome, file="")


def _read(job: FileImport) -> str:
    def progress(done: float) -> None:
        FileImport.objects.filter(pk=job.pk).update(progress=done, claimed_until=timezone.now() + LEASE)

    if job.tries >= TRIES:
        raise Refusal(f"Reading the file failed {TRIES} times; the site's log says why.")
    start = job.options.get("start")
    options = ReadOptions(**job.options | {"start": start and datetime.fromisoformat(start)})
    with local_copy(job.file) as path:
        return import_file(job.device, path, options, progress)
