"""Which limits hold at a site, on a date or for a shift."""

from collections.abc import Collection
from datetime import date, datetime, timedelta

from fleet.models import Site
from timelines.models import Shift
from timelines.models.alerts import HotDay, Limits

HOT_DEFAULTS = {"work_min": 60, "break_min": 15, "rest_h": 12, "silent_min": 20, "not_worn_min": 45}


def limits_of(site_id: int, *, hot: bool) -> Limits:
    """One of the site's two sets of limits. It is unsaved, with the defaults, until an admin changes it."""
    saved = Limits.objects.filter(site=site_id, hot=hot).first()
    return saved or _defaults(site_id, hot=hot)


def _defaults(site_id: int, *, hot: bool) -> Limits:
    return Limits(site_id=site_id, hot=hot, **(HOT_DEFAULTS if hot else {}))


def limits_today(sites: Collection[Site], now: datetime) -> dict[int, Limits]:
    """The limits that hold at each of these sites, by its id."""
    marked = set(HotDay.objects.filter(date__in={site.date_of(now) for site in sites}).values_list("site", "date"))
    saved = {(limits.site_id, limits.hot): limits for limits in Limits.objects.filter(site__in=sites)}
    found = {}
    for site in sites:
        hot = (site.pk, site.date_of(now)) in marked
        found[site.pk] = saved.get((site.pk, hot)) or _defaults(site.pk, hot=hot)
    return found


def limits_on(site_id: int, *days: date) -> Limits:
    """The stricter limits if any of these days is marked as hot, or else the usual ones."""
    return limits_of(site_id, hot=HotDay.objects.filter(site=site_id, date__in=days).exists())


def dates_of(shift: Shift, site: Site, now: datetime) -> tuple[date, date]:
    """The dates whose mark decides a shift's limits: its own, and the one that a night shift has run into."""
    latest = max(shift.start, min(now, shift.end - timedelta(seconds=1)))
    return shift.day.date, site.date_of(latest)
