"""What users stored, as they would read it. A later release may add keys, but must give the same under these."""

import json
from collections import Counter
from hashlib import sha256

from django.apps import apps
from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.test import Client

from core.clock import DAY
from core.discovery import import_all
from core.models import Channel, Message
from core.outbox.sending import _composers
from recognition.pipeline import recognise
from registry import versions
from streets.models import BeatTerms, IssuedReport, RecordedSweep, Round, StreetMap
from streets.rounds import passes_of
from streets.service import frozen_report, live_report
from tests.factories import MONDAY, stored_recording
from tests.releases import example
from timelines.answers import answers_of
from timelines.models import Block
from timelines.models.emergencies import Emergency
from training.models import LabelledFile
from training.recordings import samples_of
from uploads import bundles, positions
from uploads.models import Event, Trail, Upload

DAYS = "from=2026-06-01&to=2026-06-01"
API = {
    "workers/001/timeline/?from=2026-06-01T00:00Z&to=2026-06-02T00:00Z": "bouts",
    f"workers/001/shifts/?{DAYS}": "results",
    f"reports/?{DAYS}&by=worker": "total",
}
PAGES = ["/", "/workers/001/", "/disputes/1/", "/models/1/", "/labels/data/", "/privacy/log/", "/devices/clocks/"]
STREET_PAGES = ["/streets/?date=2026-06-01", "/streets/report/?from=2026-06-01&to=2026-06-30"]


def contents():
    rows = {model._meta.label: model._base_manager.count() for model in apps.get_models()}
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get(username="admin"))
    pages = [*PAGES, *STREET_PAGES, *(emergency.alert.get_absolute_url() for emergency in Emergency.objects.all())]
    found = {
        "rows": {label: count for label, count in rows.items() if count and label.split(".")[0] in example.APPS},
        **_samples(),
        **_positions_and_streets(),
        **_messages(),
        "api": {path: client.get(f"/api/v1/{path}").json()[key] for path, key in API.items()},
        "pages": {path: client.get(path).status_code for path in pages},
    }
    return json.loads(json.dumps(found, cls=DjangoJSONEncoder))


def _samples():
    model = versions.load(versions.active_version())
    uploads = [upload for row in Upload.objects.order_by("pk") for upload in bundles.split(row)]
    recordings = [stored_recording(upload) for upload in uploads]
    longest_bouts = [max(recognise(each, model), key=lambda bout: bout.end - bout.start) for each in recordings]
    return {
        "samples": [_digest(each) for each in recordings],
        "model says": [model.labels[bout.activity] for bout in longest_bouts],
        "answers": [_seconds_by_activity(block) for block in Block.objects.exclude(file="").order_by("pk")],
        "labelled samples": [_digest(samples_of(file)) for file in LabelledFile.objects.order_by("pk")],
    }


def _positions_and_streets():
    maps = StreetMap.objects.order_by("pk")
    return {
        "positions": [
            {"packed": bool(trail.file), "fixes": sha256(positions.readable([trail]).tobytes()).hexdigest()}
            for trail in Trail.objects.order_by("pk")
        ],
        "events": list(Event.objects.order_by("pk").values("kind", "time", "lat", "lon")),
        "streets": [{"names": list(each.town.names), "metres": each.town.length_m.round().tolist()} for each in maps],
        "beats": [terms.segments.tolist() for terms in BeatTerms.objects.order_by("pk")],
        "recorded as swept": [sweep.segments.tolist() for sweep in RecordedSweep.objects.all()],
        "passes": [passes_of(each.packed_passes).tolist() for each in Round.objects.order_by("pk")],
        "metres by state": [_metres(live_report(each.site, each, MONDAY, MONDAY + DAY)) for each in maps],
        "issued metres by state": [_metres(frozen_report(issued)) for issued in IssuedReport.objects.all()],
    }


def _messages():
    import_all("letters")
    return {
        "channels": [channel.secrets for channel in Channel.objects.all()],
        "messages": [
            {"kind": message.kind, "to": message.address, "has words": bool(_composers[message.kind](message))}
            for message in Message.objects.order_by("pk")
        ],
    }


def _digest(recording):
    return sha256(recording.times.tobytes() + recording.mg.tobytes()).hexdigest()


def _seconds_by_activity(block):
    return Counter(answers_of(block)["activity"].tolist())


def _metres(report):
    return [round(metres) for metres in report.total.metres]
