"""Whom a site tells of an emergency, step by step."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from fleet.access import Permission, admin_logins, managers_of, may, supervisors_of
from fleet.models import Crew, Site
from timelines.alerts.recipients import reachable
from timelines.models.emergencies import EscalationStep

Who = EscalationStep.Who


def chain_of(site: Site | None) -> list[EscalationStep]:
    """The site's steps or, unsaved, the default ones. A device that nobody wears has no site."""
    steps = list(site.escalation_steps.all()) if site else []
    return steps or [EscalationStep(who=Who.SUPERVISORS), EscalationStep(who=Who.ADMINS)]


def people_of(step: EscalationStep, crew_ids: list[int | None]) -> QuerySet[User]:
    if step.who == Who.SUPERVISORS:
        people = User.objects.filter(pk__in=[user.pk for crew_id in crew_ids for user in supervisors_of(crew_id)])
    elif step.who == Who.MANAGERS:
        people = managers_of(step.site_id)
    elif step.who == Who.ADMINS:
        people = admin_logins()
    else:
        still_answers = step.user and may(step.user, Permission.SUPERVISE)
        people = User.objects.filter(id__in=[step.user_id] if still_answers else [])
    return people.filter(is_active=True)


def unreachable_crews(site: Site) -> list[Crew]:
    """The site's crews whose emergency would reach nobody."""
    steps = chain_of(site)
    for step in steps:
        if step.who != Who.SUPERVISORS and reachable(people_of(step, [])):
            return []
    crews = site.crews.all()
    if any(step.who == Who.SUPERVISORS for step in steps):
        crews = crews.exclude(supervisors__in=reachable(User.objects.filter(crews__site=site).distinct()))
    return list(crews)
