"""Changes to the list of activities that reach labels and results: merging, removing, and words from files."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import ProtectedError, Sum
from django.utils.translation import gettext as _

from core.clock import DAY
from core.errors import Refusal
from core.models import Jobs, Priority
from fleet.models import AuditEntry, Crew
from registry.activities import activities_named, title_from_name
from registry.models import Activity, ModelVersion, merges
from timelines.models import Day
from timelines.models.corrections import Correction
from timelines.reports import Question, Report
from training.models import LabelCount, LabelledFile, Person


class MergePreview(NamedTuple):
    """What holds an activity, and would show as another after a merge."""

    shift_s: int
    crews: int
    first: date | None
    last: date | None
    corrections: int
    labelled_s: int
    versions: list[ModelVersion]


def preview_merge(admin: User, activity: Activity) -> MergePreview:
    """The shifts' part comes from reports, whose stored totals spare reading every shift."""
    seconds_by_date: dict[date, int] = {}
    crews: set[Crew] = set()
    for report in _yearly_reports(admin):
        if activity.pk in report.legend:
            at = list(report.legend).index(activity.pk)
            seconds_by_date |= {row.day: row.seconds[at] for row in report.by_date() if row.day and row.seconds[at]}
            crews.update(crew for row in report if row.seconds[at] for crew in row.crews)
    counts = LabelCount.objects.filter(activity=activity)
    return MergePreview(
        shift_s=sum(seconds_by_date.values()),
        crews=len(crews),
        first=min(seconds_by_date, default=None),
        last=max(seconds_by_date, default=None),
        corrections=Correction.objects.filter(activity=activity).count(),
        labelled_s=counts.aggregate(seconds=Sum("labelled_s", default=0))["seconds"],
        versions=[
            version for version in ModelVersion.objects.only("name", "labels") if activity.name in version.labels
        ],
    )


def _yearly_reports(admin: User) -> Iterator[Report]:
    """Reports by crew that together cover all days on record. One of many years would take too much memory."""
    dates = Day.objects.order_by("date").values_list("date", flat=True)
    while (first := dates.first()) and (last := dates.filter(date__lt=first + 366 * DAY).last()):
        yield Report(admin, Question(first, last))
        dates = dates.filter(date__gt=last)


@transaction.atomic
def merge(admin: User, activity: Activity, target: Activity) -> None:
    """From now on, read everything that holds `activity` as `target`: labels, corrections, and past shifts too."""
    current = {each.pk: each for each in Activity.objects.select_for_update()}
    activity = current[activity.pk]
    if activity.merged_into_id == target.pk:
        return
    if activity == target or activity.merged_into_id or current[target.pk].merged_into_id:
        raise Refusal(_("Choose two different activities, neither of which is merged already."))
    activity.merged_into = target
    activity.save(update_fields=["merged_into"])
    _read_again(activity.pk)
    AuditEntry.record(admin, AuditEntry.Action.SWITCH, f"Merged the activity {activity.name} into {target.name}")


@transaction.atomic
def separate(admin: User, activity: Activity) -> None:
    """Undo a merge."""
    shown_as = merges().get(activity.pk)
    if shown_as is None:
        return
    activity.merged_into = None
    activity.listed = True
    activity.save(update_fields=["merged_into", "listed"])
    _read_again(shown_as)
    AuditEntry.record(admin, AuditEntry.Action.SWITCH, f"Made {activity.name} an activity of its own again")


def unlist_merged() -> None:
    """Take each merged activity out of the legend once no shift shows it. Until then, totals must still add up."""
    for activity in Activity.objects.filter(listed=True).exclude(merged_into=None):
        days = _days_showing(activity.pk)
        if not days.pending().exists() and not days.set_aside().exists():
            Activity.objects.filter(pk=activity.pk).exclude(merged_into=None).update(listed=False)


@transaction.atomic
def remove(activity: Activity) -> None:
    """Delete an activity that nothing holds. Results get theirs from active models and corrections alone."""
    ever_active = ModelVersion.objects.exclude(activated=None).values_list("labels", flat=True)
    in_a_model = any(activity.name in labels for labels in ever_active)
    if not in_a_model and not LabelCount.objects.filter(activity=activity).exists():
        with suppress(ProtectedError):
            activity.delete()
            return
    raise Refusal(_("A model, a label, a correction or a dispute uses this activity, so it stays. You can merge it."))


def unknown_words() -> Counter[str]:
    """The seconds of each label in imported files that is no activity. They teach nothing until an admin decides."""
    words: Counter[str] = Counter()
    for own in Person.objects.exclude(unknown_words={}).values_list("unknown_words", flat=True):
        words.update(own)
    for name in Activity.objects.filter(name__in=words).values_list("name", flat=True):
        del words[name]  # decided, but not yet counted again
    return words


def add_words(words: list[str]) -> None:
    """Make these words from files new activities."""
    from recognition.model import check_labels

    names = Activity.objects.filter(merged_into=None).values_list("name", flat=True)
    check_labels(sorted({*names, *words}))
    activities_named(words)


def read_word_as(word: str, activity: Activity) -> None:
    """Make a word from files another name of this activity, in later files too."""
    details = {"title": title_from_name(word), "colour": activity.colour, "kind": activity.kind}
    Activity.objects.get_or_create(name=word, defaults=details | {"merged_into": activity, "listed": False})


def leave_word_out(word: str) -> None:
    """Remove the labels with this word from the imported files."""
    for person in Person.objects.exclude(unknown_words={}):
        if person.unknown_words.pop(word, None) is None:
            continue
        for pk, labels in person.files.values_list("pk", "labels"):
            others = [[start, end, name] for start, end, name in labels if name != word]
            LabelledFile.objects.filter(pk=pk).update(labels=others)
        their_job = Person.objects.filter(pk=person.pk)
        their_job.update(unknown_words=person.unknown_words)
        their_job.mark_stale()


def _days_showing(activity_id: int) -> Jobs[Day]:
    return Day.objects.filter(shifts__recorded__has_key=str(activity_id))


def _read_again(activity_id: int) -> None:
    """Mark stale whatever shows this activity now, and any day that is being summarised by the former merges."""
    _days_showing(activity_id).mark_stale(Priority.REPROCESS)
    Day.objects.pending().exclude(claim=None).mark_stale(Priority.REPROCESS)
    Person.objects.filter(counts__activity=activity_id).mark_stale()
