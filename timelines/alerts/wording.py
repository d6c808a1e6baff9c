"""Durations and alerts in words, for pages and email alike."""

from django.utils import timezone
from django.utils.formats import time_format
from django.utils.translation import gettext as _

from timelines.models.alerts import Alert


def duration(seconds: float) -> str:
    """A length of time as people say it: in seconds under a minute, and else to the nearest minute."""
    minutes = round(seconds / 60)
    if seconds < 60:
        return _("%(seconds)d s") % {"seconds": seconds}
    if minutes < 60:
        return _("%(minutes)d min") % {"minutes": minutes}
    return _("%(hours)d h %(minutes)02d min") % {"hours": minutes // 60, "minutes": minutes % 60}


def explanation(alert: Alert) -> str:
    """What was found when the alert opened."""
    sentences: dict[str, str] = {
        Alert.Kind.LONG_WORK: _("By %(time)s, no break seen for %(length)s."),
        Alert.Kind.SHORT_REST: _("The roster leaves only %(length)s between two days' shifts."),
        Alert.Kind.SILENT: _("By %(time)s, no samples for %(length)s."),
        Alert.Kind.NOT_WORN: _("By %(time)s, the watch had been off the wrist for %(length)s."),
        Alert.Kind.LOW_BATTERY: _("The battery was at %(percent)d%% at %(time)s."),
        Alert.Kind.FAILED_UPLOADS: _("Some samples have a wrong clock or could not be recognised. They are kept."),
    }
    opened = time_format(timezone.localtime(alert.opened, alert.worker.site.zone))
    found = sentences[alert.kind] % {"time": opened, "length": duration(alert.amount), "percent": alert.amount}
    return f"{found} {alert.get_silence_display()}".strip()
