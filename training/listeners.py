"""What other packages' changes make stale here. Each listener stands alone, so their order does not matter."""

from typing import Any

from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from core import files
from registry.models import Activity
from timelines.models import Day
from timelines.models.corrections import Correction
from timelines.summaries import day_summarised
from training import unsure
from training.models import LabelledFile, Person


@receiver(post_save, sender=Correction)
def on_correction(instance: Correction, **_: Any) -> None:
    Person.objects.filter(worker=instance.worker_id).mark_stale()


@receiver(post_save, sender=Activity)
def on_activity(created: bool, **_: Any) -> None:
    """A new activity may be a word that imported files use."""
    if created:
        Person.objects.exclude(unknown_words={}).mark_stale()


@receiver(day_summarised)
def on_summary(day: Day, **_: Any) -> None:
    unsure.date_changed(day.date)


@receiver(post_delete, sender=LabelledFile)
def on_file_removed(instance: LabelledFile, **_: Any) -> None:
    """Also reached by erasing the worker whose file it was."""
    files.discard([str(instance.samples)])
