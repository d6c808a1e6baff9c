"""The one source of a report's totals, whatever form it takes. A date is a date at the worker's own site."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from itertools import groupby

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from core.clock import dates
from fleet.access import supervised_crews, supervised_records
from fleet.models import Membership, Site, Worker
from registry.activities import legend
from timelines import rollups
from timelines.models import Day
from timelines.models.reports import Grouping
from timelines.report_parts import Place, Question, Row
from timelines.tallies import SHIFT_S, SHIFTS, SIMULATED, UNFINISHED, Tallier, Tallies, column

WORKERS_PER_QUERY = 500


class Report:
    """A sequence of rows, in the order of their names and never of their figures. It holds what the user may see."""

    def __init__(self, user: User, question: Question) -> None:
        self.user, self.question, self.now = user, question, timezone.now()
        self.states, self._tallier = list(legend().values()), Tallier(self.now)
        self._dates = list(dates(question.first, question.last))
        self._sites = Site.objects.in_bulk()
        crews = supervised_crews(user).filter(**_given(site=question.site, pk=question.crew and question.crew.pk))
        self._crews = {crew.pk: crew for crew in crews}
        self._days = Day.objects.filter(supervised_records(user), **_given(crew=question.crew, worker=question.worker))
        if question.site:
            self._days = self._days.filter(Q(crew__in=self._crews) | Q(crew=None, worker__site=question.site))
        self._places, self._tallies = self._by_place_and_date()
        everything = self._tallies.sum(axis=(0, 1))
        self.total = self._row(self._places, everything)
        self.unfinished = bool(everything[UNFINISHED])
        self.simulated_data, self.simulated_model = settings.DEMO == "simulated", bool(everything[SIMULATED])

    def __len__(self) -> int:
        return len(self._worker_ids if self.question.by == Grouping.WORKER else self._rows)

    def __getitem__(self, part: slice) -> list[Row]:
        return self._worker_rows(self._worker_ids[part]) if self.question.by == Grouping.WORKER else self._rows[part]

    def __iter__(self) -> Iterator[Row]:
        for at in range(0, len(self), WORKERS_PER_QUERY):
            yield from self[at : at + WORKERS_PER_QUERY]

    def _by_place_and_date(self) -> tuple[list[Place], Tallies]:
        """Only places that had a shift, so that a crew formed later does not turn up in an old report."""
        first, last, worker = self.question.first, self.question.last, self.question.worker
        found: dict[Place, Tallies] = defaultdict(lambda: np.zeros((len(self._dates), self._tallier.width), np.int64))
        if not worker:
            stored = rollups.by_crew_and_date(self._tallier, list(self._crews), first, last)
            found.update(
                zip((self._place(crew.pk, crew.site_id) for crew in self._crews.values()), stored, strict=True)
            )
        if worker or (self.user.is_superuser and not self.question.crew):
            days = (self._days if worker else self._days.filter(crew=None)).filter(date__in=self._dates)
            for (*where, day), tally in zip(*self._tallier.add_up(days, "crew", "worker__site", "date"), strict=True):
                found[self._place(*where)][(day - first).days] += tally
        places = sorted((place for place in found if found[place][:, SHIFTS].any()), key=_in_order)
        tallies = np.array([found[place] for place in places], np.int64)
        return places, tallies.reshape(len(places), len(self._dates), self._tallier.width)

    @cached_property
    def _rows(self) -> list[Row]:
        if self.question.by == Grouping.DATE:
            by_date = zip(self._dates, self._tallies.sum(axis=0), strict=True)
            return [self._row(self._places, tally, day=day) for day, tally in by_date if tally[SHIFTS]]
        by_place = dict(zip(self._places, self._tallies.sum(axis=1), strict=True))
        by_site = self.question.by == Grouping.SITE
        groups = [list(group) for _, group in groupby(by_place, lambda place: place.site if by_site else place)]
        return [self._row(group, np.sum([by_place[place] for place in group], axis=0)) for group in groups]

    @cached_property
    def _days_in_range(self) -> QuerySet[Day]:
        return self._days.filter(date__range=(self.question.first, self.question.last))

    @cached_property
    def _worker_ids(self) -> list[int]:
        asked, workers = self.question, Worker.objects.all()
        if asked.worker:
            workers = workers.filter(pk=asked.worker.pk)
        elif asked.site or asked.crew or not self.user.is_superuser:
            # This only spares reading everyone's days. A day's crew follows the membership once it is summarised.
            members = Membership.objects.filter(crew__in=self._crews).during(asked.first, asked.last)
            theirs = Day.objects.filter(crew__in=self._crews)
            likely = Q(site=asked.site) if self.user.is_superuser and asked.site and not asked.crew else Q()
            for rows in (members, theirs.pending(), theirs.set_aside()):
                likely |= Q(pk__in=rows.values("worker"))
            workers = workers.filter(pk__in=list(workers.filter(likely).order_by().values_list("pk", flat=True)))
        # PostgreSQL would turn an EXISTS into a scan of all days; this stays one look into the index per worker.
        a_day = self._days_in_range.filter(worker=OuterRef("pk")).order_by("date").values("date")[:1]
        return list(workers.alias(a_day=Subquery(a_day)).filter(a_day__isnull=False).values_list("pk", flat=True))

    def _worker_rows(self, ids: list[int]) -> list[Row]:
        workers, parts = Worker.objects.in_bulk(ids), defaultdict(list)
        days = self._days_in_range.filter(worker__in=ids)
        for (worker_id, crew_id), tally in zip(*self._tallier.add_up(days, "worker", "crew"), strict=True):
            parts[worker_id].append((self._place(crew_id, workers[worker_id].site_id), tally))
        return [
            self._row(
                sorted((place for place, _ in parts[pk]), key=_in_order),
                np.sum([tally for _, tally in parts[pk]], axis=0),
                worker=workers[pk],
            )
            for pk in ids
            if pk in parts  # unless erased a moment ago
        ]

    def _place(self, crew_id: int | None, site_id: int) -> Place:
        crew = self._crews[crew_id] if crew_id else None
        return Place(self._sites[crew.site_id if crew else site_id], crew)

    def _row(
        self, places: Iterable[Place], tally: Tallies, worker: Worker | None = None, day: date | None = None
    ) -> Row:
        numbers = tally.tolist()
        seconds = [numbers[column(state.code)] for state in self.states]
        return Row(list(places), numbers[SHIFTS], numbers[SHIFT_S], seconds, worker, day)


def _in_order(place: Place) -> tuple[str, bool, str]:
    return place.site.name, place.crew is None, place.crew.name if place.crew else ""


def _given(**filters: object) -> dict[str, object]:
    return {name: value for name, value in filters.items() if value}
