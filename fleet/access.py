"""Who may do what, and see whom. Every page, API and message asks here, and nothing else looks at a role.

Ask `may` whether a login may do a kind of thing at all, and take the rows that it may do it to from the rest.
"""

from datetime import date
from enum import StrEnum

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from fleet.models import Crew, Device, Membership, Site, Worker


class Role(StrEnum):
    ADMIN = "admin"
    SUPERVISOR = "supervisor"
    WORKER = "worker"


class Permission(StrEnum):
    ADMINISTER = "administer"  # models, privacy, sites and the system: what concerns all sites at once
    MANAGE = "manage"  # the workers, crews, watches, beats and logins of a site
    SUPERVISE = "supervise"  # the timelines, alerts, hours and reports of a crew
    INSPECT = "inspect"  # streets and service reports, which name nobody
    READ_OWN_RECORD = "read_own_record"


PERMISSIONS = {
    Role.ADMIN: {Permission.ADMINISTER, Permission.MANAGE, Permission.SUPERVISE, Permission.INSPECT},
    Role.SUPERVISOR: {Permission.SUPERVISE, Permission.INSPECT},
    Role.WORKER: {Permission.READ_OWN_RECORD},
}


def roles_of(user: User) -> set[Role]:
    """A login can have several roles: a foreman is both a supervisor and a worker."""
    held = {
        Role.ADMIN: is_admin(user),
        Role.SUPERVISOR: user.crews.exists(),
        Role.WORKER: hasattr(user, "worker"),
    }
    return {role for role, holds in held.items() if holds}


def permissions_of(user: User) -> set[Permission]:
    return {permission for role in roles_of(user) for permission in PERMISSIONS[role]}


def may(user: User, permission: Permission) -> bool:
    return permission in permissions_of(user)


def is_admin(user: User) -> bool:
    return user.is_superuser


def set_admin(user: User, admin: bool) -> None:
    """Give or take the admin's role, without saving."""
    user.is_superuser = admin


def admin_logins() -> QuerySet[User]:
    """All admins, blocked ones included."""
    return User.objects.filter(is_superuser=True)


def supervisors_of(crew_id: int | None) -> QuerySet[User]:
    """The logins named as the crew's supervisors, blocked ones included."""
    return User.objects.filter(crews__in=[crew_id])


# What a login manages


def managed_sites(user: User) -> QuerySet[Site]:
    return Site.objects.all() if is_admin(user) else Site.objects.none()


def managed_crews(user: User) -> QuerySet[Crew]:
    return Crew.objects.filter(site__in=managed_sites(user))


def managed_workers(user: User) -> QuerySet[Worker]:
    """All who belong to the user's sites, even before they join a crew and after they leave."""
    return Worker.objects.all() if is_admin(user) else Worker.objects.filter(site__in=managed_sites(user))


def managed_devices(user: User) -> QuerySet[Device]:
    return Device.objects.all() if is_admin(user) else Device.objects.none()


def managed_logins(user: User) -> QuerySet[User]:
    """The logins that the user may change, and issue codes for."""
    return User.objects.all() if is_admin(user) else User.objects.none()


def manages(user: User, worker: Worker) -> bool:
    return is_admin(user) or managed_sites(user).filter(pk=worker.site_id).exists()


# What a login supervises. That includes all that it manages.


def supervised_crews(user: User) -> QuerySet[Crew]:
    return Crew.objects.all() if is_admin(user) else user.crews.all()


def supervised_sites(user: User) -> QuerySet[Site]:
    return Site.objects.all() if is_admin(user) else Site.objects.filter(crews__supervisors=user).distinct()


def supervised_workers(user: User) -> QuerySet[Worker]:
    """Past members count, since their days in the crew stay the supervisor's to read."""
    if is_admin(user):
        return Worker.objects.all()
    return Worker.objects.filter(pk__in=Membership.objects.filter(crew__in=supervised_crews(user)).values("worker"))


def supervised_records(user: User, prefix: str = "") -> Q:
    """A filter for rows with a `crew`, the one that the worker was in at the time. `prefix` leads to such a row."""
    return Q() if is_admin(user) else Q(**{f"{prefix}crew__in": supervised_crews(user)})


def supervises(user: User, crew_id: int | None) -> bool:
    """Whether the user supervises a day spent in this crew. A day outside any crew is for admins alone."""
    return is_admin(user) or supervised_crews(user).filter(id__in=[crew_id]).exists()


def may_plan(user: User, worker: Worker, first: date, last: date | None) -> bool:
    """Whether the user may set the worker's hours: the days begin in the user's crews, and touch no other."""
    if is_admin(user):
        return True
    memberships = Membership.objects.filter(worker=worker)
    theirs = memberships.filter(crew__in=supervised_crews(user))
    return theirs.on(first).exists() and not memberships.during(first, last).exclude(pk__in=theirs).exists()


# What a login may read: what it supervises, and its own record


def own_records(user: User, prefix: str = "") -> Q:
    """A filter for rows with a `worker`. `prefix` leads to such a row."""
    return Q(**{f"{prefix}worker__in": Worker.objects.filter(user=user)})


def visible_records(user: User, prefix: str = "") -> Q:
    return Q() if is_admin(user) else supervised_records(user, prefix) | own_records(user, prefix)


def visible_workers(user: User) -> QuerySet[Worker]:
    return supervised_workers(user) | Worker.objects.filter(user=user)


def may_see(user: User, worker: Worker, crew_id: int | None) -> bool:
    """Whether the user may read a day that the worker spent in this crew."""
    return worker.user_id == user.pk or supervises(user, crew_id)


def inspected_sites(user: User) -> QuerySet[Site]:
    """The sites whose streets and service reports the user may read. That gives no right to any worker's record."""
    return supervised_sites(user)
