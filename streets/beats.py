"""Changing beats. A change holds from a chosen day on, and leaves the days before it as they were."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from core.background import wake
from core.clock import DAY
from core.errors import Refusal
from core.search import fold
from fleet.models import Crew, Site
from matching.geometry import Indices
from streets import packing
from streets.models import Beat, BeatTerms, StreetDay, StreetMap
from streets.town import Town


class WantedTerms(NamedTuple):
    """What a beat is to be."""

    segments: Indices
    crew: Crew | None
    weekdays: str  # as in BeatTerms


def current(site: Site) -> QuerySet[BeatTerms]:
    """The terms of the beats that have not ended, by name."""
    rows = BeatTerms.objects.filter(beat__site=site, last_day=None)
    return rows.select_related("beat", "crew").order_by("beat__sort_key", "beat__name")


def all_segments(all_terms: Iterable[BeatTerms]) -> Indices:
    return np.concatenate([np.zeros(0, np.int64), *(terms.segments for terms in all_terms)])


def lock(site: Site) -> StreetMap:
    """Wait for any other change to the site's streets or beats, and give its newest map."""
    Site.objects.select_for_update(no_key=True).get(pk=site.pk)
    return StreetMap.objects.in_use(site)[0]


@transaction.atomic
def save(site: Site, wanted_by_name: Mapping[str, WantedTerms], first_day: date) -> list[str]:
    """Make or change the beats of these names. Returns the names of other beats that lose streets to them."""
    street_map = lock(site)
    _check_day(site, street_map, first_day)
    segments = np.concatenate([wanted.segments for wanted in wanted_by_name.values()])
    if not np.isin(segments, np.flatnonzero(street_map.town.in_use)).all():
        raise Refusal(_("The streets were imported again meanwhile. Choose them once more."))

    known = {beat.name: beat for beat in site.beats.all()}
    beats = [known.get(name) or site.beats.create(name=name) for name in wanted_by_name]
    changing = {beat.pk for beat in beats}
    is_taken = np.isin(np.arange(len(street_map.town)), segments)
    losers = set()
    for terms in _from(site, first_day):
        if terms.beat_id in changing:
            _replace(terms, first_day, [])
        elif is_taken[terms.segments].any():
            _replace(terms, first_day, terms.segments[~is_taken[terms.segments]])
            losers.add(terms.beat.name)
    BeatTerms.objects.bulk_create(
        BeatTerms(
            beat=beat,
            first_day=first_day,
            crew=wanted.crew,
            weekdays=wanted.weekdays,
            packed_segments=packing.pack_segments(wanted.segments),
        )
        for beat, wanted in zip(beats, wanted_by_name.values(), strict=True)
    )
    _changed(site, first_day)
    return sorted(losers)


@transaction.atomic
def end(beat: Beat, first_day_without: date) -> None:
    """The beat's earlier days stay in reports. One that never had a day is deleted."""
    _check_day(beat.site, lock(beat.site), first_day_without)
    for terms in _from(beat.site, first_day_without).filter(beat=beat):
        _replace(terms, first_day_without, [])
    _changed(beat.site, first_day_without)


def from_columns(site: Site, town: Town, beat_column: str, crew_column: str, weekdays: str) -> dict[str, WantedTerms]:
    """A beat for each value of a column.

    Its crew is the one that `crew_column` names for most of its streets, or else the one that has the beat's name, or
    else the one that the beat has now.
    """
    find_crew = _crew_finder(site)
    existing = {fold(terms.beat.name): terms for terms in current(site)}
    groups: dict[str, tuple[str, list[Indices]]] = {}  # "Ward 3" and "WARD 3" are one beat
    for value, segments in town.groups(beat_column).items():
        name = existing[fold(value)].beat.name if fold(value) in existing else value
        groups.setdefault(fold(value), (name, []))[1].append(segments)

    wanted = {}
    for folded, (name, parts) in groups.items():
        segments = np.concatenate(parts)
        crew = find_crew(name) or (existing[folded].crew if folded in existing else None)
        if crew_column:
            codes = town.column_codes[list(town.columns).index(crew_column), segments]
            if crew_name := town.columns[crew_column][np.bincount(codes[codes > 0], minlength=1).argmax()]:
                crew = find_crew(crew_name)
                if not crew:
                    raise Refusal(_("This site has no crew called “%(name)s”.") % {"name": crew_name})
        wanted[name] = WantedTerms(segments, crew, weekdays)
    return wanted


def carry_over(site: Site, town: Town, first_day: date) -> None:
    """Move the beats to the segments of a new import."""
    successors = town.successors_by_segment()
    for terms in _from(site, first_day):
        segments = sorted(new for old in terms.segments.tolist() for new in successors.get(old, ()))
        if segments != terms.segments.tolist():
            _replace(terms, first_day, segments)
    _changed(site, first_day)


def _crew_finder(site: Site) -> Callable[[str], Crew | None]:
    """Finds crews by name as `core.search.find_by_text` does, with one query for any number of names."""
    exact = {crew.name: crew for crew in site.crews.all()}
    spellings = Counter(map(fold, exact))
    similar = {fold(name): crew for name, crew in exact.items() if spellings[fold(name)] == 1}
    return lambda name: exact.get(name) or similar.get(fold(name))


def _check_day(site: Site, street_map: StreetMap, day: date) -> None:
    assert street_map.first_day
    if not street_map.first_day <= day <= site.today():
        since = date_format(street_map.first_day)
        raise Refusal(_("Choose a day from %(since)s, when these streets came into use, to today.") % {"since": since})


def _from(site: Site, day: date) -> QuerySet[BeatTerms]:
    return BeatTerms.objects.filter(beat__site=site).during(day, None).select_related("beat")


def _replace(terms: BeatTerms, day: date, segments: Iterable[int]) -> None:
    """Give the terms these segments from `day` on. Without any, they end before it."""
    later = BeatTerms(
        beat_id=terms.beat_id,
        first_day=max(day, terms.first_day),
        last_day=terms.last_day,
        crew_id=terms.crew_id,
        weekdays=terms.weekdays,
        packed_segments=packing.pack_segments(segments),
    )
    if terms.first_day < day:
        terms.last_day = day - DAY
        terms.save(update_fields=["last_day", "changed_at"])
    else:
        terms.delete()
    if len(later.segments):
        later.save()


def _changed(site: Site, first_day: date) -> None:
    site.beats.filter(terms=None).delete()
    StreetDay.objects.filter(site=site, date__gte=first_day).mark_stale()
    wake("streets.tasks.match_rounds")
