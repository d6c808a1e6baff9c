"""Handing one of a crew's beats to one of its people for a day.

It tells them where to go, and changes no street's state: whoever sweeps a street, it counts for the beat.
"""

from datetime import date
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery

from fleet.models import AuditEntry, Crew, Membership, Worker
from streets.models import Beat, BeatTerms, HandedBeat, StreetMap


def beats_of(crew: Crew, day: date) -> QuerySet[Beat]:
    return Beat.objects.filter(pk__in=BeatTerms.objects.filter(crew=crew).on(day).values("beat"))


def in_force() -> QuerySet[HandedBeat]:
    """The handed beats, each with its `crew`. One lapses if its worker is not in its beat's crew on its day."""
    day: Any = OuterRef("date")
    beats_crew = BeatTerms.objects.filter(beat=OuterRef("beat")).on(day).values("crew")[:1]
    is_member = Membership.objects.filter(worker=OuterRef("worker"), crew=OuterRef("crew")).on(day)
    return HandedBeat.objects.annotate(crew=Subquery(beats_crew)).filter(Exists(is_member))


def handed_on(day: date) -> QuerySet[HandedBeat]:
    return in_force().filter(date=day).select_related("beat", "worker").order_by("beat__sort_key")


@transaction.atomic
def hand(user: User, beat: Beat, day: date, worker: Worker) -> None:
    """Give the worker the beat, in place of whoever had it on that day."""
    HandedBeat.objects.update_or_create(beat=beat, date=day, defaults={"worker": worker})
    AuditEntry.record(user, AuditEntry.Action.ROSTER, f"Handed beat {beat.pk} for {day}", worker=worker)


@transaction.atomic
def take_back(user: User, beat: Beat, day: date) -> None:
    for handed in HandedBeat.objects.filter(beat=beat, date=day):
        handed.delete()
        AuditEntry.record(user, AuditEntry.Action.ROSTER, f"Took back beat {beat.pk} for {day}", worker=handed.worker)


def street_names(handed: HandedBeat) -> list[str]:
    """The names of the beat's streets on its day, in alphabetical order."""
    town = StreetMap.objects.in_use(handed.beat.site_id)[0].town
    segments = BeatTerms.objects.filter(beat=handed.beat).on(handed.date).get().segments
    return town.names_of(segments)
