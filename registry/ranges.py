"""The ranges of a shift's totals, from the calibration that is stored with each model version."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db.models import QuerySet

from core import prepared
from recognition.bouts import Seconds
from recognition.ranges import TotalRange, is_rough, total_ranges
from registry.models import ModelVersion, activity_codes, merges


class ShiftRanges(NamedTuple):
    """Ranges add up over days and people: that takes all their errors to lean the same way."""

    totals: dict[int, TotalRange]  # by activity code, for every activity of the models, found or not
    rough: bool  # they rest on few people, or on people who are not the site's workers


def shift_ranges(by_version: Mapping[int, Seconds], corrected_s: Mapping[int, int]) -> ShiftRanges | None:
    """The range of each activity's total. None if too few people were checked to know, for any of the models.

    `by_version` has the seconds that each version answered and nobody corrected, with wear marked, and with the best
    guess still in each unsure second. `corrected_s` has the corrected seconds by activity code; they count as certain.
    """
    fits = [row for version_id in by_version for row in _range_fit(version_id)]
    if not fits or len(fits) < len(by_version):
        return None
    codes = activity_codes()
    ranges = [(code, TotalRange(seconds, seconds)) for code, seconds in corrected_s.items()]
    rough = False
    for version_id, fit, from_workers in fits:
        ranges += total_ranges(by_version[version_id], fit, codes).items()
        rough = rough or is_rough(fit) or not from_workers

    merged = merges()
    low: Counter[int] = Counter()
    high: Counter[int] = Counter()
    for code, part in ranges:
        low[merged.get(code, code)] += part.low
        high[merged.get(code, code)] += part.high
    return ShiftRanges({code: TotalRange(low[code], high[code]) for code in high}, rough)


@prepared.remembered
@prepared.select
def _range_fit(version_id: int) -> QuerySet[ModelVersion, Any]:
    """No row, if the version has none."""
    fitted = ModelVersion.objects.filter(pk=version_id, range_fit__isnull=False)
    return fitted.values_list("pk", "range_fit", "ranges_from_workers")
