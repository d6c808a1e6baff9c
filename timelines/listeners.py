"""Earlier packages cannot import this one, so it listens to them."""

from datetime import date
from typing import Any

from django.db.models import Model, Q
from django.db.models.signals import post_save, pre_delete, pre_save
from django.dispatch import receiver

from core.clock import DAY
from fleet.models import Assignment, Hours, Membership, Roster, Site, Worker
from fleet.signals import imported
from recognition.signal.recording import Recording
from registry.versions import activated
from timelines import after_import, staleness
from timelines.models import Day
from timelines.wakeup import wake_workers
from uploads.signals import samples_stored


@receiver(samples_stored)
def on_samples(device_id: int, recording: Recording, **_: Any) -> None:
    staleness.samples_changed(device_id, recording)
    wake_workers()


@receiver(activated)
def on_activation(**_: Any) -> None:
    wake_workers()


@receiver(imported)
def on_import(since: dict[int, date], memberships: list[Membership], assignments: list[Assignment], **_: Any) -> None:
    after_import.mark_days(since, memberships, assignments)
    wake_workers()


def before_edit(sender: type[Model], instance: Model, raw: bool, **_: Any) -> None:
    vars(instance)["_former"] = sender._base_manager.filter(pk=instance.pk).first() if instance.pk and not raw else None


def after_save(instance: Model, raw: bool, **_: Any) -> None:
    """An edit also changes the time that the row covered before."""
    former = vars(instance).pop("_former")
    for part in _changed_parts(former, instance) if former else [instance]:
        on_change(part, raw)


def _changed_parts(old: Model, new: Model) -> list[Model]:
    """Ending an assignment or a membership leaves the years before its end alone."""
    changed = {field.name for field in old._meta.fields if field.value_from_object(old) != field.value_from_object(new)}
    changed.discard("changed_at")
    match old, new:
        case Assignment() as before, Assignment() as after if changed == {"end"}:
            start, *later = sorted(filter(None, [before.end, after.end]))
            return [Assignment(worker=after.worker, device=after.device, start=start, end=max(later, default=None))]
        case Membership() as was, Membership() as now if changed == {"last_day"}:
            first, last = sorted([was.last_day or date.max, now.last_day or date.max])
            return [Membership(worker=now.worker, first_day=first + DAY, last_day=last)]
    return [old, new]


def on_change(instance: Model, raw: bool = False, origin: Any = None, **_: Any) -> None:
    deleted = {type(origin), getattr(origin, "model", None)}
    # Deleting a worker deletes their days too; marking them would only add them again.
    if raw or Worker in deleted or (Roster in deleted and isinstance(instance, Hours)):
        return
    match instance.roster if isinstance(instance, Hours) else instance:
        case Assignment() as assignment:
            staleness.assignment_changed(assignment)
        case Membership() as row:
            staleness.plans_changed(Worker.objects.filter(pk=row.worker_id), row.first_day, row.last_day)
        case Roster() as row:
            members = Membership.objects.filter(crew__in=[row.crew_id]).during(row.first_day, row.last_day)
            workers = Worker.objects.filter(Q(id__in=[row.worker_id]) | Q(id__in=members.values("worker")))
            staleness.plans_changed(workers, row.first_day, row.last_day)
    wake_workers()


for watched in (Assignment, Membership, Roster, Hours):
    pre_save.connect(before_edit, watched)
    post_save.connect(after_save, watched)
    pre_delete.connect(on_change, watched)


@receiver(pre_save, sender=Site)
def before_time_zone_change(instance: Site, **_: Any) -> None:
    if instance.pk and Site.objects.filter(pk=instance.pk).exclude(time_zone=instance.time_zone).exists():
        Day.objects.filter(worker__site=instance).mark_stale()


@receiver(pre_save, sender=Worker)
def before_site_change(instance: Worker, **_: Any) -> None:
    if instance.pk:
        moved = Worker.objects.filter(pk=instance.pk).exclude(site__time_zone=instance.site.time_zone)
        staleness.plans_changed(moved, date.min, None)
