from core.clock import DAY
from tests.site.urls import ADMINS, CREW, LOGINS, SUPERVISORS
from timelines.models.alerts import Alert, HotDay

WHO_MAY = {
    "alerts": SUPERVISORS,
    "alerts-closed": SUPERVISORS,
    "alerts-acknowledge": SUPERVISORS,
    "api-alerts": LOGINS,
    "hot-days": SUPERVISORS,
    "hot-day-unmark": CREW,
    "alert-limits": SUPERVISORS,
    "alert-limits-edit": ADMINS,
}


def examples(scene):
    return {
        "alerts": Alert.objects.create(worker=scene.worker, crew=scene.crew, kind=Alert.Kind.LOW_BATTERY),
        "hot-days": HotDay.objects.create(site=scene.site, date=scene.site.today() + DAY),
        "limits": scene.site,
    }
