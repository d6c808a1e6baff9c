"""The fleet's rows that a login may read, on the set-up pages and in the API alike. `fleet.access` decides."""

from collections.abc import Iterable
from datetime import date

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from core import bulk
from fleet.access import managed_devices, managed_workers, supervised_crews, supervised_sites
from fleet.models import Assignment, Cover, Device, Membership, Presence, Roster
from fleet.plans import members_now


def current_members(user: User) -> QuerySet[Membership]:
    """Who is in the user's crews now."""
    return members_now(supervised_sites(user), timezone.now(), supervised_crews(user))


def of_workers(members: QuerySet[Membership], worker_ids: Iterable[int]) -> QuerySet[Membership]:
    """The memberships of a page's workers among `members`.

    With a plain filter, SQLite would read the members of every crew and only then look at the worker.
    """
    theirs = Membership.objects.filter(worker__in=bulk.among(worker_ids))
    return members.filter(pk__in=theirs.values("pk"))


def visible_memberships(user: User) -> QuerySet[Membership]:
    """Those in the user's crews, the days on which they lent someone, and all of the workers whom they manage."""
    crews = supervised_crews(user)
    return Membership.objects.filter(Q(crew__in=crews) | Q(lent_by__in=crews) | Q(worker__in=managed_workers(user)))


def visible_rosters(user: User) -> QuerySet[Roster]:
    """Those of the user's crews, and those of workers who were in one of them on any of the roster's days."""
    in_crews = _in_crews(user, OuterRef("first_day"), Coalesce(OuterRef("last_day"), date.max))
    return Roster.objects.filter(Q(crew__in=supervised_crews(user)) | Q(worker__in=managed_workers(user)) | in_crews)


def visible_presences(user: User) -> QuerySet[Presence]:
    in_crews = _in_crews(user, OuterRef("date"), OuterRef("date"))
    return Presence.objects.filter(Q(worker__in=managed_workers(user)) | in_crews)


def visible_covers(user: User) -> QuerySet[Cover]:
    """Those in the user's crews, and those for which they lent the worker."""
    crews = supervised_crews(user)
    lent = Membership.objects.filter(lent_by__in=crews, worker=OuterRef("worker"), first_day=OuterRef("date"))
    return Cover.objects.filter(Q(crew__in=crews) | Exists(lent))


def visible_devices(user: User, members: QuerySet[Membership]) -> QuerySet[Device]:
    """Those that the user manages, and those that their `current_members` have now."""
    with_members = Assignment.objects.at(timezone.now()).filter(worker__in=members.values("worker"))
    return managed_devices(user) | Device.objects.filter(pk__in=with_members.values("device"))


def _in_crews(user: User, first_day: object, last_day: object) -> Exists:
    """A filter for rows whose worker was in the user's crews on any of these days."""
    theirs = Membership.objects.filter(worker=OuterRef("worker"), crew__in=supervised_crews(user))
    return Exists(theirs.filter(Q(last_day=None) | Q(last_day__gte=first_day), Q(first_day__lte=last_day)))
