"""Whom a site tells of an emergency, step by step."""

from collections import defaultdict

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


def unreachable_crews(sites: QuerySet[Site]) -> dict[Site, list[Crew]]:
    """The crews whose emergency would reach nobody, by site. A site without any is left out."""
    by_site = defaultdict(list)
    for crew in _unreachable(sites).select_related("site"):
        by_site[crew.site].append(crew)
    return dict(by_site)


def sites_with_unreachable_crews(sites: QuerySet[Site]) -> QuerySet[Site]:
    return Site.objects.filter(pk__in=_unreachable(sites).values("site"))


def _unreachable(sites: QuerySet[Site]) -> QuerySet[Crew]:
    chains = {site: chain_of(site) for site in sites.prefetch_related("escalation_steps")}
    steps = [step for chain in chains.values() for step in chain if step.who != Who.SUPERVISORS]
    # All default chains share their step to the admins, which is unsaved.
    distinct_steps = {step.pk: step for step in steps}
    reaching = {pk for pk, step in distinct_steps.items() if reachable(people_of(step, []))}
    in_doubt = [
        site.pk
        for site, chain in chains.items()
        if not any(step.who != Who.SUPERVISORS and step.pk in reaching for step in chain)
    ]
    if not in_doubt:
        return Crew.objects.none()

    crews = Crew.objects.filter(site__in=in_doubt)
    telling_supervisors = [site for site, chain in chains.items() if Who.SUPERVISORS in {step.who for step in chain}]
    supervisions = Crew.supervisors.through.objects.filter(crew__site__in=telling_supervisors)
    supervisors = reachable(User.objects.filter(pk__in=supervisions.values("user")))
    return crews.exclude(pk__in=supervisions.filter(user__in=supervisors).values("crew"))
