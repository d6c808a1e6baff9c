from datetime import datetime
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from core import files
from core.background import at_low_priority, task, wake
from core.jobs import work_through
from fleet.models import Device
from recognition.formats import ReadOptions
from uploads.imports.importing import import_file
from uploads.models import FileImport


def queue(device: Device, file: UploadedFile, options: dict[str, Any], user: User | None = None) -> FileImport:
    job = FileImport(device=device, user=user, name=file.name or "", options=options)
    job.file.save(uuid4().hex, file)
    wake("uploads.imports.tasks.read_waiting_files")
    return job


@task("training", every_s=60)  # a week's file takes a minute, and alerts must not wait for it
@at_low_priority
def read_waiting_files() -> None:
    work_through(FileImport.objects.select_related("device"), _read)
    for job in FileImport.objects.filter(due=None).exclude(file=""):  # however it ended
        with transaction.atomic():
            files.discard([str(job.file)])
            FileImport.objects.filter(pk=job.pk).update(file="")


def _read(job: FileImport) -> None:
    options = dict(job.options)
    if options.get("start"):
        options["start"] = datetime.fromisoformat(options["start"])
    with files.local_copy(str(job.file)) as path:
        imported = import_file(job.device, path, ReadOptions(**options), job.report, job.user)
    job.finish(**imported._asdict())
