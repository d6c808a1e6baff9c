"""Who may do what, and see whom. Every page, API and message asks here, and nothing else looks at a role.

Ask `may` whether a login may do a kind of thing at all, and take the rows that it may do it to from the rest.
"""

from collections.abc import Callable, Iterable
from datetime import date
from enum import StrEnum
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet, Value

from core import prepared
from fleet.models import Assignment, Crew, Device, Membership, Site, Worker
from fleet.models.logins import FormerSupervisor
from fleet.plans import memberships_during

Row = TypeVar("Row")


class Role(StrEnum):
    ADMIN = "admin"
    MANAGER = "manager"  # of some sites
    SUPERVISOR = "supervisor"  # of some crews
    INSPECTOR = "inspector"  # from the city, of some sites
    WORKER = "worker"


class Permission(StrEnum):
    ADMINISTER = "administer"  # models, privacy, sites and the system: what concerns all sites at once
    MANAGE = "manage"  # the workers, crews, watches, beats and logins of a site
    SUPERVISE = "supervise"  # the timelines, alerts, hours and reports of a crew
    INSPECT = "inspect"  # streets and service reports, which name nobody
    READ_OWN_RECORD = "read_own_record"


PERMISSIONS = {
    Role.ADMIN: {Permission.ADMINISTER, Permission.MANAGE, Permission.SUPERVISE, Permission.INSPECT},
    Role.MANAGER: {Permission.MANAGE, Permission.SUPERVISE, Permission.INSPECT},
    Role.SUPERVISOR: {Permission.SUPERVISE, Permission.INSPECT},
    Role.INSPECTOR: {Permission.INSPECT},
    Role.WORKER: {Permission.READ_OWN_RECORD},
}


def prepared_for_login(build: Callable[[User], QuerySet[Any, Row]]) -> Callable[[User], list[Row]]:
    """As `prepared.select`, for a function of a login. Its query is built once for admins and once for all others.

    The function gets a stand-in, of which it may use only `pk` and `is_admin`.
    """
    for_admin = prepared.select(lambda user_id: build(User(pk=user_id, is_superuser=True)))
    for_other = prepared.select(lambda user_id: build(User(pk=user_id, is_superuser=False)))
    return lambda user: for_admin(user.pk) if is_admin(user) else for_other(user.pk)


def roles_of(user: User) -> set[Role]:
    """A login can have several roles: a foreman is both a supervisor and a worker."""
    held = {Role.ADMIN: is_admin(user)}
    for stored in _stored_roles(user.pk):
        held |= dict(zip((Role.MANAGER, Role.SUPERVISOR, Role.INSPECTOR, Role.WORKER), stored, strict=True))
    return {role for role, holds in held.items() if holds}


@prepared.select
def _stored_roles(user_id: int) -> QuerySet[User, tuple[bool, ...]]:
    """Whether the login manages, supervises, inspects and works. Every page asks."""
    tables: list[Any] = [Site.managers.through, Crew.supervisors.through, Site.inspectors.through, Worker]
    holds = [Exists(table.objects.filter(user=OuterRef("pk"))) for table in tables]
    return User.objects.filter(pk=user_id).values_list(*holds)


def describe_roles(user: User) -> str:
    """The login's roles and where it holds them, for the log."""
    places = {
        Role.MANAGER: user.managed_sites.all(),
        Role.SUPERVISOR: user.crews.all(),
        Role.INSPECTOR: user.inspected_sites.all(),
    }
    held = [
        f"{role} of {', '.join(map(str, places[role]))}" if role in places else role for role in sorted(roles_of(user))
    ]
    return "; ".join(held) or "none"


def places_of(user: User) -> list[tuple[str, int]]:
    """Each role with the id of a site, crew or worker that the login holds it for.

    While these stay the same, and whether it is an admin, so do its rights.
    """
    return sorted(_stored_places(user.pk))


@prepared.select
def _stored_places(user_id: int) -> QuerySet[Any, tuple[str, int]]:
    places: dict[Role, QuerySet[Any]] = {
        Role.MANAGER: Site.objects.filter(managers=user_id),
        Role.SUPERVISOR: Crew.objects.filter(supervisors=user_id),
        Role.INSPECTOR: Site.objects.filter(inspectors=user_id),
        Role.WORKER: Worker.objects.filter(user=user_id),
    }
    first, *others = (rows.order_by().values_list(Value(role.value), "pk") for role, rows in places.items())
    return first.union(*others)


def permissions_of(user: User) -> set[Permission]:
    return {permission for role in roles_of(user) for permission in PERMISSIONS[role]}


def may(user: User, permission: Permission) -> bool:
    if is_admin(user) and permission in PERMISSIONS[Role.ADMIN]:
        return True  # without a query
    return permission in permissions_of(user)


def may_read(user: User, permission: Permission) -> bool:
    """As `may`, but a service token of all sites also reads what only admins see, as far as its scopes go."""
    if may(user, permission):
        return True
    return hasattr(user, "service_token") and not Site.objects.exclude(managers=user).exists()


def is_admin(user: User) -> bool:
    return user.is_superuser


def set_roles(
    user: User,
    *,
    admin: bool | None = None,
    crews: Iterable[Crew] | None = None,
    managed_sites: Iterable[Site] | None = None,
    inspected_sites: Iterable[Site] | None = None,
) -> None:
    """Save the login with these roles. One that is not named stays as it is."""
    if user.pk and roles_of(user):  # whoever takes these roles away does not leave the login to an earlier manager
        FormerSupervisor.objects.filter(user=user).delete()
    if admin is not None:
        user.is_superuser = admin
    user.save()
    if crews is not None:
        user.crews.set(crews)
    if managed_sites is not None:
        user.managed_sites.set(managed_sites)
    if inspected_sites is not None:
        user.inspected_sites.set(inspected_sites)


def admin_logins() -> QuerySet[User]:
    """All admins, blocked ones included."""
    return User.objects.filter(is_superuser=True)


def staff_logins() -> QuerySet[User]:
    """The logins of people who are not just workers, by name."""
    with_more_roles = (
        Q(is_superuser=True)
        | Q(pk__in=Crew.supervisors.through.objects.values("user"))
        | Q(pk__in=Site.managers.through.objects.values("user"))
        | Q(pk__in=Site.inspectors.through.objects.values("user"))
    )
    return User.objects.filter(Q(worker=None) | with_more_roles, service_token=None).order_by("username")


def supervisors_of(crew_id: int | None) -> QuerySet[User]:
    """The logins named as the crew's supervisors, blocked ones included."""
    return User.objects.filter(crews__in=[crew_id])


def managers_of(site_id: int) -> QuerySet[User]:
    """The people who manage the site, blocked ones included."""
    return User.objects.filter(managed_sites=site_id, service_token=None)


# What a login manages


def managed_sites(user: User) -> QuerySet[Site]:
    return Site.objects.all() if is_admin(user) else Site.objects.filter(managers=user.pk)


@prepared_for_login
def ids_of_managed_sites(user: User) -> QuerySet[Site, int]:
    return managed_sites(user).order_by().values_list("pk", flat=True)


@prepared.subquery
def _managed_site_ids(user_id: int) -> QuerySet[Site, int]:
    return Site.objects.filter(managers=user_id).values_list("pk", flat=True)


def managed_crews(user: User) -> QuerySet[Crew]:
    return Crew.objects.filter(site__in=managed_sites(user))


def managed_workers(user: User) -> QuerySet[Worker]:
    """All who belong to the user's sites, even before they join a crew and after they leave."""
    return Worker.objects.all() if is_admin(user) else Worker.objects.filter(site__in=_managed_site_ids(user.pk))


def managed_devices(user: User) -> QuerySet[Device]:
    """A watch belongs to no site, so a manager has those that no other site's worker has ever worn."""
    if is_admin(user):
        return Device.objects.all()
    if not may(user, Permission.MANAGE):
        return Device.objects.none()
    worn_elsewhere = Assignment.objects.exclude(worker__site__in=_managed_site_ids(user.pk)).values("device")
    return Device.objects.exclude(pk__in=worn_elsewhere)


def managed_logins(user: User) -> QuerySet[User]:
    """The logins that the user may change, and issue codes for.

    Whoever issues a code can log in with it. So a manager has only the logins whose every role is a lower one, at the
    manager's own sites. A supervisor who has lost their last crew stays with that crew's site.
    """
    people = User.objects.filter(service_token=None)
    if is_admin(user):
        return people
    sites = managed_sites(user)
    former_supervisors = FormerSupervisor.objects.filter(site__in=sites).values("user")
    belonging = people.filter(_has_role_at(sites) | Q(pk__in=former_supervisors))
    other_sites = Site.objects.exclude(pk__in=sites)
    return belonging.filter(is_superuser=False, managed_sites=None).exclude(_has_role_at(other_sites))


def _has_role_at(sites: QuerySet[Site]) -> Q:
    """A filter for the logins of these sites' workers, supervisors and inspectors."""
    return (
        Q(pk__in=Worker.objects.filter(site__in=sites, user__isnull=False).values("user"))
        | Q(pk__in=Crew.supervisors.through.objects.filter(crew__site__in=sites).values("user"))
        | Q(pk__in=Site.inspectors.through.objects.filter(site__in=sites).values("user"))
    )


def manages(user: User, worker: Worker) -> bool:
    return is_admin(user) or worker.site_id in ids_of_managed_sites(user)


# What a login supervises. That includes all that it manages.


def supervised_crews(user: User) -> QuerySet[Crew]:
    return Crew.objects.all() if is_admin(user) else Crew.objects.filter(pk__in=_supervised_crew_ids(user.pk))


@prepared_for_login
def ids_of_supervised_crews(user: User) -> QuerySet[Crew, int]:
    return supervised_crews(user).order_by().values_list("pk", flat=True)


@prepared.subquery
def _supervised_crew_ids(user_id: int) -> QuerySet[Crew, int]:
    """A supervisor's page asks a dozen times."""
    own = Crew.supervisors.through.objects.filter(user=user_id).values("crew")
    managed = Site.managers.through.objects.filter(user=user_id).values("site")
    return Crew.objects.filter(Q(pk__in=own) | Q(site__in=managed)).values_list("pk", flat=True)


def supervised_sites(user: User) -> QuerySet[Site]:
    return Site.objects.all() if is_admin(user) else Site.objects.filter(pk__in=_supervised_site_ids(user.pk))


@prepared.subquery
def _supervised_site_ids(user_id: int) -> QuerySet[Site, int]:
    of_own_crews = Crew.objects.filter(supervisors=user_id).values("site")
    managed = Site.managers.through.objects.filter(user=user_id).values("site")
    return Site.objects.filter(Q(pk__in=of_own_crews) | Q(pk__in=managed)).values_list("pk", flat=True)


def supervised_workers(user: User) -> QuerySet[Worker]:
    """Past members count, since their days in the crew stay the supervisor's to read."""
    if is_admin(user):
        return Worker.objects.all()
    return Worker.objects.filter(Q(pk__in=_member_ids(user.pk)) | Q(site__in=_managed_site_ids(user.pk)))


@prepared.subquery
def _member_ids(user_id: int) -> QuerySet[Membership, int]:
    """The workers who are, or ever were, in a crew that the login supervises."""
    return Membership.objects.filter(crew__in=_supervised_crew_ids(user_id)).values_list("worker", flat=True)


def supervised_records(user: User, prefix: str = "") -> Q:
    """A filter for rows with a `crew`, the one that the worker was in at the time. `prefix` leads to such a row."""
    return Q() if is_admin(user) else Q(**{f"{prefix}crew__in": _supervised_crew_ids(user.pk)})


def supervises(user: User, crew_id: int | None) -> bool:
    """Whether the user supervises a day spent in this crew. A day outside any crew is for admins alone."""
    return is_admin(user) or crew_id in ids_of_supervised_crews(user)


def may_plan(user: User, worker: Worker, first: date, last: date | None) -> bool:
    """Whether the user may set the worker's hours: the days begin in the user's crews, and touch no other."""
    if manages(user, worker):
        return True
    memberships = memberships_during(worker.pk, first, max(first, last or date.max))
    if not any(membership.covers(first) for membership in memberships):
        return False
    crew_ids = ids_of_supervised_crews(user)
    # A day on loan is the lender's too.
    return all(membership.crew_id in crew_ids or membership.lent_by_id in crew_ids for membership in memberships)


# What a login may read: what it supervises, and its own record


def own_records(user: User, prefix: str = "") -> Q:
    """A filter for rows with a `worker`. `prefix` leads to such a row."""
    return Q(**{f"{prefix}worker__in": _own_worker_ids(user.pk)})


@prepared.subquery
def _own_worker_ids(user_id: int) -> QuerySet[Worker, int]:
    """There is one at most."""
    return Worker.objects.filter(user=user_id).values_list("pk", flat=True)


def visible_records(user: User, prefix: str = "") -> Q:
    return Q() if is_admin(user) else supervised_records(user, prefix) | own_records(user, prefix)


def visible_workers(user: User) -> QuerySet[Worker]:
    if is_admin(user):
        return Worker.objects.all()
    return supervised_workers(user) | Worker.objects.filter(user=user)


def may_see(user: User, worker: Worker, crew_id: int | None) -> bool:
    """Whether the user may read a day that the worker spent in this crew."""
    return worker.user_id == user.pk or supervises(user, crew_id)


def inspected_sites(user: User) -> QuerySet[Site]:
    """The sites whose streets and service reports the user may read. That gives no right to any worker's record."""
    if is_admin(user):
        return Site.objects.all()
    return Site.objects.filter(Q(pk__in=_supervised_site_ids(user.pk)) | Q(pk__in=_inspectors_site_ids(user.pk)))


@prepared.subquery
def _inspectors_site_ids(user_id: int) -> QuerySet[Site, int]:
    return Site.objects.filter(inspectors=user_id).values_list("pk", flat=True)
