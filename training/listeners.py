from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from timelines.models import Day
from timelines.models.corrections import Correction
from timelines.summaries import day_summarised
from training.models import DayFit, LabelledFile, Person


@receiver(post_save, sender=Correction)
def on_correction(instance: Correction, **_: Any) -> None:
    Person.objects.filter(worker=instance.worker_id).update(recount=timezone.now())


@receiver(day_summarised)
def on_summary(day: Day, **_: Any) -> None:
    DayFit.objects.filter(date=day.date, stale=False).update(stale=True)


@receiver(post_delete, sender=LabelledFile)
def on_file_removed(instance: LabelledFile, **_: Any) -> None:
    """Also reached by erasing the worker whose file it was."""
    transaction.on_commit(partial(default_storage.delete, str(instance.samples)))
