"""The service report: how much was due, and what became of it. Nothing here names a worker or a crew."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
import orjson
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from core.clock import dates
from core.errors import Refusal
from core.search import fold
from fleet.models import AuditEntry, Site
from matching.geometry import Doubles, Indices
from streets import beats, packing, rounds
from streets.cover import SLOTS
from streets.models import IssuedReport, StreetMap
from streets.states import Ledger, StreetState, being_worked_out
from timelines.models.reports import Period

MOST_DAYS = 366


class ServiceLine(NamedTuple):
    """A row of the report. Lengths count once for each time that they were due."""

    metres: list[float]  # in each StreetState
    beat: str | None = None
    street: str | None = None  # empty for streets without a name
    day: date | None = None

    @property
    def due_m(self) -> float:
        return sum(self.metres)

    @property
    def swept_m(self) -> float:
        """With what supervisors recorded."""
        return self.metres[StreetState.SWEPT] + self.metres[StreetState.RECORDED]

    @property
    def by_state(self) -> list[tuple[StreetState, float]]:
        return list(zip(StreetState, self.metres, strict=True))

    @property
    def notable_states(self) -> list[StreetState]:
        """Those that a table with this total has a column for."""
        return [state for state, metres in self.by_state if metres or state in (StreetState.SWEPT, StreetState.UNKNOWN)]


@dataclass
class ServiceReport:
    """It has an entry for each segment in each beat that it was due in."""

    site: Site
    street_map: StreetMap
    first: date
    last: date
    beat_names: list[str]  # in order
    beat: Indices  # (entries): an index into `beat_names`
    segment: Indices  # (entries)
    slots: Indices  # (entries, states): the slots in each state, added up over the times that it was due
    daily_m: Doubles  # (dates so far, states)
    simulated: bool
    issued: IssuedReport | None = None  # None while it follows the data
    passed_so_far: Indices | int = 0  # (segments): those of the passed slots that there is still time to sweep

    @cached_property
    def metres(self) -> Doubles:
        """Of shape (entries, states)."""
        return self.slots * (self.street_map.town.length_m[self.segment, None] / SLOTS)

    @property
    def total(self) -> ServiceLine:
        return ServiceLine(self.metres.sum(axis=0).tolist())

    @property
    def month(self) -> date | None:
        """Its first day, if the report is of one whole month."""
        return self.first if (self.first, self.last) == Period.MONTH.around(self.first) else None

    def by_date(self) -> list[ServiceLine]:
        return [
            ServiceLine(row, day=day)
            for row, day in zip(self.daily_m.tolist(), dates(self.first, self.last), strict=False)
        ]

    def by_beat(self) -> list[ServiceLine]:
        return [ServiceLine(row, self.beat_names[beat]) for beat, row in self._sums(self.beat)]

    def by_street(self) -> list[ServiceLine]:
        """A row for each street in each beat, which also keeps namesakes in different districts apart."""
        town = self.street_map.town
        names = sorted(range(len(town.names)), key=lambda index: (not index, fold(town.names[index])))
        rank = np.argsort(names)
        keys = self.beat * len(names) + rank[town.street[self.segment]]
        return [
            ServiceLine(row, self.beat_names[key // len(names)], town.names[names[key % len(names)]])
            for key, row in self._sums(keys)
        ]

    def same_figures(self, other: "ServiceReport") -> bool:
        """Whether every beat fared the same on every street, and the site on every date."""
        mine, theirs = self._fingerprint(), other._fingerprint()
        return np.array_equal(mine, theirs) and np.allclose(self.daily_m, other.daily_m)

    def _fingerprint(self) -> Indices:
        """The entries in an order that no beat's name decides, with each beat known by its first segment."""
        first_segment = np.full(len(self.beat_names), len(self.street_map.town))
        np.minimum.at(first_segment, self.beat, self.segment)
        rows = np.column_stack([self.slots, first_segment[self.beat], self.segment])
        return rows[np.lexsort(rows.T)]

    def _sums(self, keys: Indices) -> list[tuple[int, list[float]]]:
        distinct, group = np.unique(keys, return_inverse=True)
        sums = np.column_stack([np.bincount(group, column, len(distinct)) for column in self.metres.T])
        return list(zip(distinct.tolist(), sums.tolist(), strict=True))


def live_report(site: Site, street_map: StreetMap, first: date, last: date) -> ServiceReport:
    """As the data stand now. `street_map` is the site's newest. Dates that have not come count for nothing."""
    ledger = Ledger(site, street_map, first, last)
    town = street_map.town
    named = dict(site.beats.values_list("pk", "name"))
    index_of_beat = np.zeros(max(named, default=0) + 1, np.int64)
    index_of_beat[list(named)] = np.arange(len(named))

    # Slots are added up by segment for as long as it stays in one beat. When it moves, its sum becomes an entry.
    beat = np.zeros(len(town), np.int64)
    slots = np.zeros((len(StreetState), len(town)), np.int32)
    entries = []

    def close(segments: Indices) -> None:
        segments = segments[slots[:, segments].any(axis=0)]
        entries.append((index_of_beat[beat[segments]] * len(town) + segments, slots[:, segments].T))
        slots[:, segments] = 0

    daily_m = []
    passed_so_far = np.zeros(len(town), np.int64)
    for day in dates(first, min(last, site.today())):
        close(np.flatnonzero(ledger.plan(day).beat != beat))
        beat = ledger.plan(day).beat
        counted = np.bitwise_count(ledger.counted_on(day))
        slots += counted
        if not ledger.is_over(day):
            passed_so_far += counted[StreetState.PASSED]
        daily_m.append(np.einsum("ij,j->i", counted, town.length_m) / SLOTS)
    close(np.arange(len(town)))

    keys, entry = np.unique(np.concatenate([keys for keys, _slots in entries]), return_inverse=True)
    sums = np.zeros((len(keys), len(StreetState)), np.int64)
    np.add.at(sums, entry, np.concatenate([counts for _keys, counts in entries]).astype(np.int64))
    return ServiceReport(
        site=site,
        street_map=street_map,
        first=first,
        last=last,
        beat_names=list(named.values()),
        beat=keys // len(town),
        segment=keys % len(town),
        slots=sums,
        daily_m=np.reshape(daily_m, (-1, len(StreetState))),
        simulated=settings.DEMO == "simulated",
        passed_so_far=passed_so_far,
    )


def frozen_report(issued: IssuedReport) -> ServiceReport:
    beat, segment, slots, daily_m, texts = packing.unpack(issued.packed_report)
    beat_names, simulated = orjson.loads(texts.tobytes())
    first, last = Period.MONTH.around(issued.month)
    street_map = StreetMap.objects.defer("packed_town").get(pk=issued.street_map_id)
    return ServiceReport(
        issued.site, street_map, first, last, beat_names, beat, segment, slots, daily_m, simulated, issued
    )


def obstacle_to_issue(report: ServiceReport) -> str:
    """Why a live report of a month cannot be issued now, or an empty text."""
    site = report.site
    if not Ledger(site, report.street_map, report.last, report.last).is_over(report.last):
        return _("The month is not over yet.")
    if not report.total.due_m:
        return _("Nothing was due in this month.")
    days = rounds.days_of(site).filter(date__range=(report.first, report.last))
    if being_worked_out(site, report.first, report.last) or days.filter(due__isnull=False).exists():
        return _("Some days of this month are still being worked out. Try again in a few minutes.")
    return ""


@transaction.atomic
def issue(user: User, site: Site, month: date) -> IssuedReport:
    """Freeze the month's report as its next revision."""
    report = live_report(site, beats.lock(site), *Period.MONTH.around(month))
    if obstacle := obstacle_to_issue(report):
        raise Refusal(obstacle)
    former = site.issued_reports.filter(month=report.first).first()
    if former and frozen_report(former).same_figures(report):
        raise Refusal(_("Nothing has changed since revision %(number)d.") % {"number": former.revision})
    texts = np.frombuffer(orjson.dumps([report.beat_names, report.simulated]), np.uint8)
    issued = site.issued_reports.create(
        month=report.first,
        revision=former.revision + 1 if former else 1,
        issued_by=user.username,
        street_map=report.street_map,
        packed_report=packing.pack(report.beat, report.segment, report.slots, report.daily_m, texts),
    )
    detail = f"Service report of {site.name}, {report.first:%Y-%m}, revision {issued.revision}"
    AuditEntry.record(user, AuditEntry.Action.EXPORT, detail)
    return issued
