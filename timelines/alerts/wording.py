"""Durations and alerts in words, for pages and email alike."""

from django.utils.formats import date_format, time_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from fleet.models import Worker
from timelines.models.alerts import Alert

FINDINGS: dict[str, StrOrPromise] = {
    Alert.Kind.SOS: gettext_lazy("The button for help was pressed at %(time)s."),
    Alert.Kind.FALL: gettext_lazy("The device reported a fall at %(time)s."),
    Alert.Kind.CHECK: gettext_lazy(
        "The watch took a hard impact at %(time)s, and then did not move for three minutes."
    ),
    Alert.Kind.LONG_WORK: gettext_lazy("By %(time)s, no break seen for %(length)s."),
    Alert.Kind.SHORT_REST: gettext_lazy("The roster leaves only %(length)s between two days' shifts."),
    Alert.Kind.SILENT: gettext_lazy("By %(time)s, no samples for %(length)s."),
    Alert.Kind.NOT_WORN: gettext_lazy("By %(time)s, the watch had been off the wrist for %(length)s."),
    Alert.Kind.LOW_BATTERY: gettext_lazy("The battery was at %(percent)d%% at %(time)s."),
    Alert.Kind.FAILED_UPLOADS: gettext_lazy(
        "Some samples have a wrong clock or could not be recognised. They are kept."
    ),
}


def duration(seconds: float) -> str:
    """A length of time as people say it: in seconds under a minute, and else to the nearest minute."""
    minutes = round(seconds / 60)
    if seconds < 60:
        return _("%(seconds)d s") % {"seconds": seconds}
    if minutes < 60:
        return _("%(minutes)d min") % {"minutes": minutes}
    return _("%(hours)d h %(minutes)02d min") % {"hours": minutes // 60, "minutes": minutes % 60}


def who(alert: Alert) -> str:
    """The worker, told apart from any namesake; or the device, if nobody wears it."""
    if alert.worker:
        return _with_number(alert.worker)
    return _("Device %(serial)s, which is assigned to nobody") % {"serial": alert.device}


def doubt_about_caller(next_wearer: Worker) -> str:
    """For those who answer a call that came after its device had changed hands."""
    sentence = _("The device has since passed to %(name)s. If its clock is slow, the call is theirs: check on both.")
    return sentence % {"name": _with_number(next_wearer)}


def _with_number(worker: Worker) -> str:
    return f"{worker.name} ({worker.staff_number})"


def explanation(alert: Alert) -> str:
    """What was found when the alert opened and, for a silent watch, the latest reason."""
    moment = (alert.emergency.first_at if alert.is_emergency else alert.opened).astimezone(alert.zone)
    on_other_date = moment.date() != alert.opened.astimezone(alert.zone).date()  # it came late, or from a wrong clock
    when = date_format(moment, "DATETIME_FORMAT") if on_other_date else time_format(moment)
    found = FINDINGS[alert.kind] % {"time": when, "length": duration(alert.amount), "percent": alert.amount}
    return f"{found} {alert.get_silence_display()}".strip()
