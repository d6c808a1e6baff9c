"""What an inspector sees of the beats of a one-person crew, whose figures and times are that worker's record.

Such beats are pooled under one name, and their streets give the date of a sweeping but not its time.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import date

import numpy as np
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from core.clock import DAY
from fleet.access import supervised_sites
from fleet.models import Membership, Site
from matching.geometry import Indices
from streets.beats import all_segments
from streets.lookup import NEARBY_DAYS
from streets.models import BeatTerms
from streets.service import ServiceReport

POOL = 2**62  # stands for the id of each pooled beat
POOL_NAME = _("Other beats")


def pooled_report(user: User, report: ServiceReport) -> ServiceReport:
    """The report as the user may see it. Beats are known by their segments, since an issued report keeps no ids."""
    pooled = _pooled_terms(user, report.site, report.first, report.last)
    if not pooled:
        return report
    is_pooled = np.isin(report.beat, report.beat[np.isin(report.segment, all_segments(pooled))])
    named, index = np.unique(report.beat[~is_pooled], return_inverse=True)
    beat = np.full_like(report.beat, len(named))
    beat[~is_pooled] = index
    return replace(report, beat=beat, beat_names=[*(report.beat_names[old] for old in named), str(POOL_NAME)])


def pooled_beats(user: User, site: Site, day: date, beat_of_segment: Indices) -> tuple[Indices, dict[int, str]]:
    """The id of each segment's beat and the beats' names by id, as the user may see them on that day."""
    pooled_ids = {terms.beat_id for terms in _pooled_terms(user, site, day, day)}
    names = {pk: name for pk, name in site.beats.values_list("pk", "name") if pk not in pooled_ids}
    is_pooled = np.isin(beat_of_segment, list(pooled_ids))
    return np.where(is_pooled, POOL, beat_of_segment.astype(np.int64)), names | {POOL: str(POOL_NAME)}


def hides_times(user: User, site: Site, day: date, segments: Indices) -> bool:
    """Whether the look-up of these segments must not say when they were swept. Street by street, that is a trail."""
    nearby = NEARBY_DAYS * DAY
    return bool(np.isin(segments, all_segments(_pooled_terms(user, site, day - nearby, day + nearby))).any())


def _pooled_terms(user: User, site: Site, first: date, last: date) -> list[BeatTerms]:
    """Those of the crews that had one member on any of these days. Empty for whoever supervises at the site."""
    if supervised_sites(user).filter(pk=site.pk).exists():
        return []
    all_terms = list(BeatTerms.objects.filter(beat__site=site).during(first, last))
    members = _members_by_day(site, first, last)
    staffed = {terms.crew_id for terms in all_terms if terms.crew_id and terms.crew_id in members}
    crew_ids = {crew_id for crew_id in staffed if (members[crew_id] == 1).any()}
    if len(crew_ids) == 1:  # a pool of one would only rename the worker, so the smallest other crew joins it
        others = sorted(staffed - crew_ids, key=lambda crew_id: (members[crew_id].max(), crew_id))
        crew_ids.update(others[:1])
    return [terms for terms in all_terms if terms.crew_id in crew_ids]


def _members_by_day(site: Site, first: date, last: date) -> dict[int, Indices]:
    """By the id of each crew that had any, how many members it had on each of these days."""
    members: dict[int, Indices] = defaultdict(lambda: np.zeros((last - first).days + 1, np.int64))
    memberships = Membership.objects.filter(crew__site=site).during(first, last)
    for crew_id, joined, left in memberships.values_list("crew", "first_day", "last_day"):
        members[crew_id][max((joined - first).days, 0) : ((left or last) - first).days + 1] += 1
    return members
