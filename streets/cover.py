"""What a site's rounds of one date add up to.

Each segment is divided into 32 slots of equal length, which is under 8 m. A mask has a bit for each slot, the lowest at
the segment's first point, so that passes of several people and days are joined by a bitwise or.
"""

from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.db.models import Count, Min, Q
from django.utils import timezone
from numpy.typing import NDArray

from core import bulk
from matching import passes
from matching.geometry import Records
from streets import packing
from streets.models import BeatTerms, Round, StreetDay, StreetMap
from streets.rounds import BITS, STORED_PASS, passes_of
from streets.town import Town

Masks = NDArray[np.uint32]

SLOTS = 32
WHOLE = np.uint32(2**SLOTS - 1)
# Adding up reads every round, so a large site's day is added up less often: about once a minute for 15,000 workers.
REST_FOR_EACH_ROUND = timedelta(milliseconds=4)
ROUNDS_AT_ONCE = 500  # the passes of a whole city would take hundreds of megabytes
# A job that was claimed, and has no result yet: it is being worked on, has failed, or waits for an outage to end.
UNFINISHED = Q(tries__gt=0) | Q(due__isnull=False, error__gt="")


class RoundBacklog(NamedTuple):
    """The rounds of one site and date that have yet to be matched."""

    waiting_since: datetime | None  # of the one that has been due longest
    has_unfinished: bool  # a claim overwrites `due`, so nothing says since when those have waited


class Coverage(NamedTuple):
    """A mask for each segment."""

    swept: Masks
    doubtful: Masks  # perhaps swept, or within reach of a gap in the trail of someone on its beat
    passed: Masks
    unseen: Masks  # someone on its beat could have been anywhere

    @classmethod
    def unpack(cls, data: packing.PackedBytes, segments: int) -> "Coverage":
        """Segments that were imported later have nothing."""
        masks = np.zeros((len(cls._fields), segments), np.uint32)
        if data:
            [stored] = packing.unpack(data)
            masks[: len(stored), : stored.shape[1]] = stored[:, :segments]
        return cls(*masks)


def add_up(day: StreetDay) -> None:
    as_of = timezone.now()
    backlog = backlog_of(day.site_id, day.date)
    complete_until = day.complete_until if backlog.has_unfinished else backlog.waiting_since or as_of
    town = StreetMap.objects.in_use(day.site_id)[0].town
    cover = Coverage.unpack(b"", len(town))
    sweeps = bytearray()  # of STORED_PASS
    reach_of_crew: dict[int | None, NDArray[np.uint8]] = defaultdict(lambda: np.zeros(len(town) // 8 + 1, np.uint8))
    unseen_crews = set()
    crews = set()
    ends = []
    fields = ("crew", "end", "unseen", "packed_reach", "packed_passes")
    all_rounds = Round.objects.filter(site=day.site_id, date=day.date).values_list(*fields, named=True)
    for rounds in bulk.in_batches(all_rounds, ROUNDS_AT_ONCE):
        found = np.frombuffer(b"".join(passes_of(row.packed_passes).data for row in rounds), STORED_PASS)
        swept = found.compress(found["outcome"] == passes.SWEPT)
        sweeps += swept.tobytes()
        _mark(cover.swept, town, swept)
        _mark(cover.doubtful, town, found.compress(found["outcome"] == passes.PERHAPS_SWEPT))
        _mark(cover.passed, town, found.compress(found["outcome"] == passes.PASSED))
        for row in rounds:
            crews.add(row.crew)
            ends.append(row.end)
            if row.unseen:
                unseen_crews.add(row.crew)
            if row.packed_reach:
                bits = packing.unpack_plain(row.packed_reach, BITS)
                reach_of_crew[row.crew][: len(bits)] |= bits

    for terms in BeatTerms.objects.filter(beat__site=day.site_id).on(day.date):
        if terms.crew_id in unseen_crews:
            cover.unseen[terms.segments] = WHOLE
        if terms.crew_id in reach_of_crew:
            segments = terms.segments
            within_reach = np.unpackbits(reach_of_crew[terms.crew_id]).view(bool)[segments]
            cover.doubtful[segments[within_reach]] = WHOLE

    packed_cover = packing.pack(np.array(cover))
    packed_sweeps = packing.pack_by_segment(np.frombuffer(sweeps, STORED_PASS))
    # Stored even if a round has changed meanwhile, or a busy site's map would never move on. The job then stays due.
    StreetDay.objects.filter(Q(as_of=None) | Q(as_of__lte=as_of), pk=day.pk).update(
        as_of=as_of,
        complete_until=complete_until,
        end=max(ends, default=None),
        crew_ids=sorted(crews - {None}),
        packed_cover=packed_cover,
        packed_sweeps=packed_sweeps,
        rests_until=as_of + REST_FOR_EACH_ROUND * len(ends),
    )


def backlog_of(site_id: int, day: date) -> RoundBacklog:
    found = Round.objects.filter(site=site_id, date=day).aggregate(
        since=Min("due", filter=Q(due__lte=timezone.now())), unfinished=Count("pk", filter=UNFINISHED)
    )
    return RoundBacklog(found["since"], found["unfinished"] > 0)


def _mark(masks: Masks, town: Town, found: Records) -> None:
    """Set the slots whose middles these passes cover."""
    slot_m = town.length_m[found["segment"]] / SLOTS
    first, after = (np.rint(found[end] / slot_m).clip(0, SLOTS).astype(np.int64) for end in ("from_m", "to_m"))
    np.bitwise_or.at(masks, found["segment"], ((1 << after) - (1 << first)).astype(np.uint32))
