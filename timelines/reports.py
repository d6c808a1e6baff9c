"""The one source of a report's totals, whatever form it takes. A date is a date at the worker's own site."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property, reduce
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from core import bulk
from core.clock import dates
from fleet.access import is_admin, supervised_crews, supervised_records
from fleet.models import Crew, Membership, Site, Worker
from registry.activities import legend
from registry.models import Activity
from timelines import rollups
from timelines.models import Day
from timelines.models.reports import Grouping
from timelines.rollups import Tallier, Tallies, column

DAYS_PER_QUERY = 50_000  # of workers. The database sorts their shifts at once
WORKER_FIELDS = ("name", "staff_number", "site")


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


@dataclass(slots=True)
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
        return list({place.site.id: place.site for place in self.places}.values())

    @property
    def crews(self) -> list[Crew]:
        return [place.crew for place in self.places if place.crew]


class PeriodTallies(NamedTuple):
    """The shifts of some dates, added up in two ways."""

    places: list[Workplace]  # those that had a shift, so that a crew formed later stays out of an old report
    by_place: Tallies  # (place, column)
    by_date: Tallies  # (date, column)

    @property
    def whole(self) -> Tallies:
        return np.asarray(self.by_date.sum(axis=0))


class Selection:
    """The crews, days and workers that a question is about, as far as the user may see them."""

    def __init__(self, user: User, question: Question) -> None:
        self.user = user
        self.question = question
        self.crews = self._asked_crews().only("name", "site", "sort_key").in_bulk()
        self.on_any_date = self._asked_days()
        self.days = self.on_any_date.filter(date__range=(question.first, question.last))
        self.has_days_outside_crews = is_admin(user) and not question.crew

    @cached_property
    def worker_ids(self) -> list[int]:
        return list(self.workers().values_list("pk", flat=True))

    def workers(self) -> QuerySet[Worker]:
        """The workers who have a day in the report, by name."""
        # Most have a day on the newest date. Those lie together, and spare a look into the index for each worker.
        newest = self.days.filter(date=min(self.question.last, timezone.localdate()))
        # PostgreSQL would turn an EXISTS into a scan of all days; this stays one look into the index per worker.
        a_day = self.days.filter(worker=OuterRef("pk")).order_by("date").values("date")[:1]
        has_a_day = Q(pk__in=newest.values("worker")) | Q(a_day__isnull=False)
        return self._likely_workers().alias(a_day=Subquery(a_day)).filter(has_a_day)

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
        pending = Day.objects.filter(crew__in=self.crews).pending()
        set_aside = Day.objects.set_aside()  # of any crew: they are few, and have an index of their own
        for rows in (members, pending, set_aside):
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
        self._first_columns = {code: column(code) for code in self.legend if code >= 0}  # of each activity
        self._seconds_columns = [column(state.code) for state in self.states]
        kinds = ["", *Activity.Kind.values]
        self._is_of_kind = {kind: [state.kind == kind for state in self.states] for kind in kinds}
        self._tallier = Tallier(self.now)
        self._sites = Site.objects.in_bulk()
        self._selection = Selection(user, question)
        self._crew_places = {
            pk: Workplace(self._sites[crew.site_id], crew) for pk, crew in self._selection.crews.items()
        }
        self._period = self._add_up(question.first, question.last)

        whole = self._period.whole
        self.total = self._total(self._period)
        self.unfinished = bool(whole[rollups.UNFINISHED])
        self.rough_ranges = bool(whole[rollups.ROUGH_RANGES])
        self.simulated_data = settings.DEMO == "simulated"
        self.simulated_model = bool(whole[rollups.SIMULATED])

    def __len__(self) -> int:
        return len(self._selection.worker_ids if self.question.by == Grouping.WORKER else self._rows)

    def __getitem__(self, part: slice) -> list[ReportRow]:
        if self.question.by != Grouping.WORKER:
            return self._rows[part]
        ids = self._selection.worker_ids[part]
        return self._worker_rows(Worker.objects.filter(pk__in=ids).only(*WORKER_FIELDS), [ids])

    def __iter__(self) -> Iterator[ReportRow]:
        return iter(self.rows())

    def rows(self) -> list[ReportRow]:
        if self.question.by != Grouping.WORKER:
            return self._rows
        workers = list(self._selection.workers().only(*WORKER_FIELDS))
        # The days of neighbouring ids lie close together, unlike those of neighbouring names.
        ids = sorted(worker.pk for worker in workers)
        size = max(1, DAYS_PER_QUERY // len(self._period.by_date))
        batches = [ids[at : at + size] for at in range(0, len(ids), size)]
        return self._worker_rows(workers, batches)

    def by_date(self) -> list[ReportRow]:
        """A row for each date that had a shift, whatever the report's own rows are."""
        days = dates(self.question.first, self.question.last)
        tallies = zip(days, self._period.by_date, strict=True)
        return [self._row(self._period.places, tally, day=day) for day, tally in tallies if tally[rollups.SHIFTS]]

    def total_of(self, first: date, last: date) -> ReportRow:
        """The total that this report would have on other dates."""
        return self._total(self._add_up(first, last))

    def seconds_of_kind(self, row: ReportRow, kind: str) -> int:
        """The row's seconds of all activities of one kind, such as work. The kind "" is unknown time."""
        return sum(compress(row.seconds, self._is_of_kind[kind]))

    def range_of_kind(self, row: ReportRow, kind: str) -> tuple[int, int] | None:
        """The sum of those activities' ranges, within the shift time. It is wider than it need be, never narrower."""
        ranges = [ends for code, ends in row.ranges.items() if self.legend[code].kind == kind]
        if not ranges:
            return None
        return sum(low for low, _high in ranges), min(sum(high for _low, high in ranges), row.shift_s)

    def _add_up(self, first: date, last: date) -> PeriodTallies:
        days = list(dates(first, last))
        by_place: dict[Workplace, Tallies] = {}
        by_date = np.zeros((len(days), self._tallier.width), np.int64)
        without_rollups = self._selection.on_any_date
        if not self.question.worker:
            of_crews = rollups.by_crew_and_date(self._tallier, list(self._crew_places), first, last)
            by_place = dict(zip(self._crew_places.values(), of_crews.sum(axis=1), strict=True))
            by_date += of_crews.sum(axis=0)
            outside_crews = without_rollups.filter(crew=None)
            without_rollups = outside_crews if self._selection.has_days_outside_crews else outside_crews.none()
        added_up = self._tallier.add_up(without_rollups.filter(date__in=days), "crew", "worker__site", "date")
        for (crew_id, site_id, day), tally in added_up.items():
            place = self._place(crew_id, site_id)
            by_place[place] = by_place.get(place, 0) + tally
            by_date[(day - first).days] += tally

        places = sorted((place for place, tally in by_place.items() if tally[rollups.SHIFTS]), key=Workplace.sort_key)
        return PeriodTallies(places, np.array([by_place[place] for place in places]), by_date)

    @cached_property
    def _rows(self) -> list[ReportRow]:
        """All rows of a report by date, crew or site."""
        if self.question.by == Grouping.DATE:
            return self.by_date()
        by_place = zip(self._period.places, self._period.by_place, strict=True)
        if self.question.by == Grouping.CREW:
            return [self._row([place], tally) for place, tally in by_place]
        return [self._row_of_sum(list(there)) for _site, there in groupby(by_place, lambda item: item[0].site)]

    def _worker_rows(self, workers: Iterable[Worker], batches: list[list[int]]) -> list[ReportRow]:
        """The rows of these workers. `batches` holds their ids, with one query for each batch."""
        by_worker = defaultdict(list)
        for batch in batches:
            days = self._selection.days.filter(worker__in=bulk.among(batch))
            added_up = self._tallier.add_up(days, "worker", "crew")
            for (worker_id, crew_id), tally in added_up.items():
                by_worker[worker_id].append((crew_id, tally))
        rows = []
        for worker in workers:
            if by_crew := by_worker.get(worker.pk):  # unless erased a moment ago
                by_place = [(self._place(crew_id, worker.site_id), tally) for crew_id, tally in by_crew]
                rows.append(self._row_of_sum(by_place, worker))
        return rows

    def _place(self, crew_id: int | None, site_id: int) -> Workplace:
        return self._crew_places[crew_id] if crew_id else Workplace(self._sites[site_id], None)

    def _total(self, period: PeriodTallies) -> ReportRow:
        figures = period.whole.tolist()
        return self._row_of_figures(period.places, figures, self._unmeasured(figures))

    def _row_of_sum(self, by_place: list[tuple[Workplace, Tallies]], worker: Worker | None = None) -> ReportRow:
        if len(by_place) == 1:  # as for nearly every worker of an export
            [(place, tally)] = by_place
            return self._row([place], tally, worker)
        places, tallies = zip(*by_place, strict=True)
        return self._row(sorted(places, key=Workplace.sort_key), reduce(np.add, tallies), worker)

    def _row(
        self, places: list[Workplace], tally: Tallies, worker: Worker | None = None, day: date | None = None
    ) -> ReportRow:
        figures = tally.tolist()
        unmeasured = self._unmeasured(figures)
        if len(unmeasured) == len(self._first_columns):  # no model saw these shifts, so those of the period count
            unmeasured = self.total.unmeasured
        return self._row_of_figures(places, figures, unmeasured, worker, day)

    def _row_of_figures(
        self,
        places: list[Workplace],
        figures: list[int],
        unmeasured: set[int],
        worker: Worker | None = None,
        day: date | None = None,
    ) -> ReportRow:
        ranges = {}
        if not figures[rollups.WITHOUT_RANGES]:
            ranges = {
                code: (figures[first + rollups.LOW], figures[first + rollups.HIGH])
                for code, first in self._first_columns.items()
                if code not in unmeasured
            }
        return ReportRow(
            places=places,
            shifts=figures[rollups.SHIFTS],
            shift_s=figures[rollups.SHIFT_S],
            seconds=[figures[at] for at in self._seconds_columns],
            ranges=ranges if any(high for _low, high in ranges.values()) else {},
            unmeasured=unmeasured,
            worker=worker,
            day=day,
        )

    def _unmeasured(self, figures: list[int]) -> set[int]:
        """The activities that no model of these shifts knew, and no correction named."""
        return {
            code
            for code, first in self._first_columns.items()
            if not figures[first + rollups.KNOWN_IN_SHIFTS] and not figures[first + rollups.SECONDS]
        }
