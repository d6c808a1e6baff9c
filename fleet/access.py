"""Who may see whom. Every page and API asks here."""

from datetime import date
from enum import StrEnum

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from fleet.models import Crew, Membership, Site, Worker


class Role(StrEnum):
    ADMIN = "admin"
    SUPERVISOR = "supervisor"
    WORKER = "worker"


def roles_of(user: User) -> set[Role]:
    """A foreman can be both a supervisor and a worker."""
    held = {Role.ADMIN: user.is_superuser, Role.SUPERVISOR: user.crews.exists(), Role.WORKER: hasattr(user, "worker")}
    return {role for role, holds in held.items() if holds}


def supervised_crews(user: User) -> QuerySet[Crew]:
    return Crew.objects.all() if user.is_superuser else user.crews.all()


def supervised_sites(user: User) -> QuerySet[Site]:
    return Site.objects.all() if user.is_superuser else Site.objects.filter(crews__supervisors=user).distinct()


def supervised_workers(user: User) -> QuerySet[Worker]:
    """Past members count, since their days in the crew stay the supervisor's to read."""
    if user.is_superuser:
        return Worker.objects.all()
    return Worker.objects.filter(pk__in=Membership.objects.filter(crew__supervisors=user).values("worker"))


def visible_workers(user: User) -> QuerySet[Worker]:
    return supervised_workers(user) | Worker.objects.filter(user=user)


def supervised_records(user: User, prefix: str = "") -> Q:
    """A filter for rows with a `crew`, the one that the worker was in at the time. `prefix` leads to such a row."""
    return Q() if user.is_superuser else Q(**{f"{prefix}crew__in": user.crews.all()})


def own_records(user: User, prefix: str = "") -> Q:
    return Q(**{f"{prefix}worker__in": Worker.objects.filter(user=user)})


def visible_records(user: User, prefix: str = "") -> Q:
    """As `supervised_records`, and also the user's own rows."""
    return Q() if user.is_superuser else supervised_records(user, prefix) | own_records(user, prefix)


def may_see(user: User, worker: Worker, crew_id: int | None) -> bool:
    """Whether the user may read a day that the worker spent in this crew."""
    return user.is_superuser or worker.user_id == user.pk or user.crews.filter(id__in=[crew_id]).exists()


def may_plan(user: User, worker: Worker, first: date, last: date | None) -> bool:
    """Whether the user may set the worker's hours: the days begin in the user's crews, and touch no other."""
    if user.is_superuser:
        return True
    memberships = Membership.objects.filter(worker=worker)
    theirs = memberships.filter(crew__supervisors=user)
    return theirs.on(first).exists() and not memberships.during(first, last).exclude(pk__in=theirs).exists()
