from core.models import Channel
from tests.site.urls import ADMINS, CREW, SITE_MANAGERS, SUPERVISORS, WORKER, WORKERS
from timelines.models.alerts import Alert
from uploads import events

WHO_MAY = {
    "emergency-banner": SUPERVISORS,
    "emergency": CREW | WORKER,
    "emergency-take": CREW,
    "emergency-hand-back": CREW,
    "emergency-close": CREW,
    "escalation": SUPERVISORS,
    "escalation-edit": SITE_MANAGERS,
    "me-alerts": WORKERS,
    "channels": SUPERVISORS,
    "channels-all": ADMINS,
    "channel-push-new": SUPERVISORS,
    "channel-messenger-new": ADMINS,
    "channel-webhook-new": ADMINS,
    "channel-choose": ADMINS | {"supervisor"},
    "channel-test": ADMINS | {"supervisor"},
    "channel-remove": ADMINS | {"supervisor"},
}


def emergency_of(scene):
    if called := Alert.objects.emergencies().first():
        return called
    events.store(scene.worker.watch.pk, events.Reported("sos", None, None))
    # Closed, or its banner would name the worker on every page, also on those that are meant to name nobody.
    Alert.objects.emergencies().update(closed=scene.shift.end)
    return Alert.objects.emergencies().get()


def examples(scene):
    return {
        "emergencies": emergency_of(scene),
        "escalation": scene.site,
        "channels": Channel.objects.create(user=scene.supervisor, transport="push"),
    }
