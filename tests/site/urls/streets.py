from django.utils import timezone

from fleet.models import Site
from streets import recording
from streets.models import ServiceSchedule
from tests.factories import MONDAY
from tests.site.urls import CREW, INSPECTORS, MANAGERS, SITE_INSPECTORS, SITE_MANAGERS, SUPERVISORS, WORKERS
from tests.streets.town import import_streets, make_beat, newest_map, read_draft, segments_of

WHO_MAY = {
    "streets": INSPECTORS,
    "street-drawing": SITE_INSPECTORS | WORKERS,
    "street-look-up": INSPECTORS,
    "street-answer": INSPECTORS,
    "street-record": SUPERVISORS,
    "street-record-withdraw": CREW,
    "beats": MANAGERS,
    "beat-new": MANAGERS,
    "beats-from-column": MANAGERS,
    "beat-edit": SITE_MANAGERS,
    "beat-end": SITE_MANAGERS,
    "street-import": MANAGERS,
    "street-import-accept": SITE_MANAGERS,
    "street-import-discard": SITE_MANAGERS,
    "service-report": INSPECTORS,
    "service-report-print": INSPECTORS,
    "service-report-xlsx": INSPECTORS,
    "service-report-geojson": INSPECTORS,
    "service-report-issue": MANAGERS,
    "service-schedules": INSPECTORS,
    "service-schedule-stop": CREW,
    "api-service-report": INSPECTORS,
    "api-service-report-geojson": INSPECTORS,
    "api-streets-geojson": INSPECTORS,
}


def examples(scene):
    for site in Site.objects.all():
        import_streets(site)
    make_beat(scene.crew)
    recording.record(scene.supervisor, scene.site, MONDAY, segments_of(scene.site, "High Street"), "Seen")
    schedule = {"site": scene.site, "recipients": [], "next_first": MONDAY, "due": timezone.now()}
    return {
        "drawings": newest_map(scene.site),
        "drafts": read_draft(scene.site),
        "beats": scene.site.beats.get(),
        "records": scene.site.recorded_sweeps.get(),
        "emails": ServiceSchedule.objects.create(owner=scene.supervisor, **schedule),
    }
