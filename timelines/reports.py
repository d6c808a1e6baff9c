"""The one source of a report's totals, whatever form it takes. A date is a date at the worker's own site."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from core.clock import dates
from fleet.access import is_admin, supervised_crews, supervised_records
from fleet.models import Crew, Membership, Site, Worker
from registry.activities import legend
from timelines import rollups
from timelines.models import Day
from timelines.models.reports import Grouping
from timelines.rollups import Tallier, Tallies, column

WORKERS_PER_QUERY = 500


@dataclass(frozen=True)
class Question:
    """What a report is asked for."""

    first: date
    last: date
    by: str = Grouping.CREW
    site: Site | None = None
    crew: Crew | None = None
    worker: Worker | None = None


@dataclass(frozen=True)
class Workplace:
    """Where a day was worked: in a crew, or at a site without one."""

    site: Site
    crew: Crew | None

    def sort_key(self) -> tuple[str, bool, str]:
        return self.site.sort_key, self.crew is None, self.crew.sort_key if self.crew else ""


@dataclass(frozen=True)
class ReportRow:
    """The totals of a worker, crew, site or date, or of the whole report."""

    places: list[Workplace]
    shifts: int
    shift_s: int
    seconds: list[int]  # in the order of `Report.states`; they add up to `shift_s`
    ranges: dict[int, tuple[int, int]]  # low and high seconds by activity code; empty if a shift lacks them
    unmeasured: set[int]  # the codes of activities that no model knew, whose zero says nothing
    worker: Worker | None = None
    day: date | None = None

    @property
    def sites(self) -> list[Site]:
        return list(dict.fromkeys(place.site for place in self.places))

    @property
    def crews(self) -> list[Crew]:
        return [place.crew for place in self.places if place.crew]


class Selection:
    """The crews, days and workers that a question is about, as far as the user may see them."""

    def __init__(self, user: User, question: Question) -> None:
        self.user = user
        self.question = question
        self.crews = self._asked_crews().in_bulk()
        self.on_any_date = self._asked_days()
        self.days = self.on_any_date.filter(date__range=(question.first, question.last))
        self.has_days_outside_crews = is_admin(user) and not question.crew

    @cached_property
    def worker_ids(self) -> list[int]:
        """The workers who have a day in the report, by name."""
        # PostgreSQL would turn an EXISTS into a scan of all days; this stays one look into the index per worker.
        a_day = self.days.filter(worker=OuterRef("pk")).order_by("date").values("date")[:1]
        workers = self._likely_workers().alias(a_day=Subquery(a_day)).filter(a_day__isnull=False)
        return list(workers.values_list("pk", flat=True))

    def _asked_crews(self) -> QuerySet[Crew]:
        crews = supervised_crews(self.user)
        if self.question.site:
            crews = crews.filter(site=self.question.site)
        if self.question.crew:
            crews = crews.filter(pk=self.question.crew.pk)
        return crews

    def _asked_days(self) -> QuerySet[Day]:
        asked = self.question
        days = Day.objects.filter(supervised_records(self.user))
        if asked.site:
            days = days.filter(Q(crew__in=self.crews) | Q(crew=None, worker__site=asked.site))
        if asked.crew:
            days = days.filter(crew=asked.crew)
        if asked.worker:
            days = days.filter(worker=asked.worker)
        return days

    def _likely_workers(self) -> QuerySet[Worker]:
        """All who may have a day in the report. This only spares reading everyone's days."""
        asked = self.question
        if asked.worker:
            return Worker.objects.filter(pk=asked.worker.pk)
        if self.has_days_outside_crews and not asked.site:
            return Worker.objects.all()
        likely = Q(site=asked.site) if self.has_days_outside_crews else Q()
        members = Membership.objects.filter(crew__in=self.crews).during(asked.first, asked.last)
        # A day's crew follows the membership only once it is summarised.
        days = Day.objects.filter(crew__in=self.crews)
        for rows in (members, days.pending(), days.set_aside()):
            likely |= Q(pk__in=rows.values("worker"))
        return Worker.objects.filter(pk__in=list(Worker.objects.filter(likely).order_by().values_list("pk", flat=True)))


class Report:
    """A sequence of rows, in the order of their names and never of their figures. It holds what the user may see."""

    def __init__(self, user: User, question: Question) -> None:
        self.user = user
        self.question = question
        self.now = timezone.now()
        self.legend = legend()
        self.states = list(self.legend.values())
        self._activities = [state.code for state in self.states if state.code >= 0]
        self._tallier = Tallier(self.now)
        self._dates = list(dates(question.first, question.last))
        self._sites = Site.objects.in_bulk()
        self._selection = Selection(user, question)
        self._crews = self._selection.crews
        self._places, self._tallies = self._by_place_and_date()

        self._whole = self._tallies.sum(axis=(0, 1))
        self.total = self._row(self._places, self._whole)
        self.unfinished = bool(self._whole[rollups.UNFINISHED])
        self.rough_ranges = bool(self._whole[rollups.ROUGH_RANGES])
        self.simulated_data = settings.DEMO == "simulated"
        self.simulated_model = bool(self._whole[rollups.SIMULATED])

    def __len__(self) -> int:
        return len(self._selection.worker_ids if self.question.by == Grouping.WORKER else self._rows)

    def __getitem__(self, part: slice) -> list[ReportRow]:
        if self.question.by == Grouping.WORKER:
            return self._worker_rows(self._selection.worker_ids[part])
        return self._rows[part]

    def __iter__(self) -> Iterator[ReportRow]:
        for at in range(0, len(self), WORKERS_PER_QUERY):
            yield from self[at : at + WORKERS_PER_QUERY]

    def by_date(self) -> list[ReportRow]:
        """A row for each date that had a shift, whatever the report's own rows are."""
        tallies = zip(self._dates, self._tallies.sum(axis=0), strict=True)
        return [self._row(self._places, tally, day=day) for day, tally in tallies if tally[rollups.SHIFTS]]

    def seconds_of_kind(self, row: ReportRow, kind: str) -> int:
        """The row's seconds of all activities of one kind, such as work. The kind "" is unknown time."""
        return sum(seconds for state, seconds in zip(self.states, row.seconds, strict=True) if state.kind == kind)

    def range_of_kind(self, row: ReportRow, kind: str) -> tuple[int, int] | None:
        """The sum of those activities' ranges, within the shift time. It is wider than it need be, never narrower."""
        ranges = [ends for code, ends in row.ranges.items() if self.legend[code].kind == kind]
        if not ranges:
            return None
        return sum(low for low, _high in ranges), min(sum(high for _low, high in ranges), row.shift_s)

    def _by_place_and_date(self) -> tuple[list[Workplace], Tallies]:
        """The places that had a shift, and their tallies of shape (place, date, column).

        A crew that was formed later so stays out of an old report.
        """
        asked = self.question
        shape = (len(self._dates), self._tallier.width)
        found: dict[Workplace, Tallies] = defaultdict(lambda: np.zeros(shape, np.int64))
        without_rollups = self._selection.on_any_date
        if not asked.worker:
            stored = rollups.by_crew_and_date(self._tallier, list(self._crews), asked.first, asked.last)
            for crew, tallies in zip(self._crews.values(), stored, strict=True):
                found[self._place(crew.pk, crew.site_id)] = tallies
            outside_crews = without_rollups.filter(crew=None)
            without_rollups = outside_crews if self._selection.has_days_outside_crews else outside_crews.none()
        added_up = self._tallier.add_up(without_rollups.filter(date__in=self._dates), "crew", "worker__site", "date")
        for (crew_id, site_id, day), tally in added_up.items():
            found[self._place(crew_id, site_id)][(day - asked.first).days] += tally
        places = sorted((place for place in found if found[place][:, rollups.SHIFTS].any()), key=Workplace.sort_key)
        return places, np.array([found[place] for place in places], np.int64).reshape(len(places), *shape)

    @cached_property
    def _rows(self) -> list[ReportRow]:
        """All rows of a report by date, crew or site."""
        if self.question.by == Grouping.DATE:
            return self.by_date()
        tally_of = dict(zip(self._places, self._tallies.sum(axis=1), strict=True))
        if self.question.by == Grouping.SITE:
            groups = [list(places) for _site, places in groupby(self._places, lambda place: place.site)]
        else:
            groups = [[place] for place in self._places]
        return [self._row(group, np.sum([tally_of[place] for place in group], axis=0)) for group in groups]

    def _worker_rows(self, ids: list[int]) -> list[ReportRow]:
        workers = Worker.objects.in_bulk(ids)
        tallies: dict[int, dict[Workplace, Tallies]] = defaultdict(dict)
        added_up = self._tallier.add_up(self._selection.days.filter(worker__in=workers), "worker", "crew")
        for (worker_id, crew_id), tally in added_up.items():
            tallies[worker_id][self._place(crew_id, workers[worker_id].site_id)] = tally
        rows = []
        for pk in ids:
            if by_place := tallies.get(pk):  # unless erased a moment ago
                places = sorted(by_place, key=Workplace.sort_key)
                rows.append(self._row(places, np.sum(list(by_place.values()), axis=0), worker=workers[pk]))
        return rows

    def _place(self, crew_id: int | None, site_id: int) -> Workplace:
        crew = self._crews[crew_id] if crew_id else None
        return Workplace(self._sites[crew.site_id if crew else site_id], crew)

    def _row(
        self, places: Iterable[Workplace], tally: Tallies, worker: Worker | None = None, day: date | None = None
    ) -> ReportRow:
        figures = tally.tolist()
        unmeasured = self._unmeasured(figures)
        if len(unmeasured) == len(self._activities):  # no model saw these shifts, so those of the period count
            unmeasured = self._unmeasured(self._whole.tolist())
        ranges = {
            code: (figures[column(code, rollups.LOW)], figures[column(code, rollups.HIGH)])
            for code in self._activities
            if code not in unmeasured and not figures[rollups.WITHOUT_RANGES]
        }
        return ReportRow(
            places=list(places),
            shifts=figures[rollups.SHIFTS],
            shift_s=figures[rollups.SHIFT_S],
            seconds=[figures[column(state.code)] for state in self.states],
            ranges=ranges if any(high for _low, high in ranges.values()) else {},
            unmeasured=unmeasured,
            worker=worker,
            day=day,
        )

    def _unmeasured(self, figures: list[int]) -> set[int]:
        """The activities that no model of these shifts knew, and no correction named."""
        return {
            code
            for code in self._activities
            if not figures[column(code, rollups.KNOWN_IN_SHIFTS)] and not figures[column(code)]
        }
