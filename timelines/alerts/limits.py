"""Which limits hold at a site on a date."""

from datetime import date

from timelines.models.alerts import HotDay, Limits

HOT_DEFAULTS = {"work_min": 60, "break_min": 15, "rest_h": 12, "silent_min": 20, "not_worn_min": 45}


def limits_of(site_id: int, *, hot: bool) -> Limits:
    """Unsaved, with the defaults, until an admin changes them."""
    saved = Limits.objects.filter(site=site_id, hot=hot).first()
    return saved or Limits(site_id=site_id, hot=hot, **(HOT_DEFAULTS if hot else {}))


def limits_on(site_id: int, day: date) -> Limits:
    return limits_of(site_id, hot=HotDay.objects.filter(site=site_id, date=day).exists())
