from hashlib import sha256

from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client

from recognition.pipeline import recognise
from registry import versions
from tests.releases import example
from uploads import samples
from uploads.models import Upload

DAY = "from=2026-06-01&to=2026-06-01"
API = {
    "workers/001/timeline/?from=2026-06-01T00:00Z&to=2026-06-02T00:00Z": "bouts",
    f"workers/001/shifts/?{DAY}": "results",
    f"reports/?{DAY}&by=worker": "total",
}
PAGES = ["/", "/workers/001/", "/disputes/1/", "/models/1/", "/labels/data/", "/privacy/log/", "/devices/clocks/"]


def contents():
    """What users stored, as they would read it."""
    rows = {model._meta.label: model._base_manager.count() for model in apps.get_models()}
    client = Client(headers={"Host": "localhost"})
    model = versions.load(versions.active_version())
    client.force_login(User.objects.get(username="admin"))
    recordings = [samples.read(upload) for upload in Upload.objects.order_by("pk")]
    return {
        "rows": {label: count for label, count in rows.items() if count and label.split(".")[0] in example.APPS},
        "samples": [sha256(each.times.tobytes() + each.mg.tobytes()).hexdigest() for each in recordings],
        "model says": [
            model.labels[max(recognise(each, model), key=lambda b: b.end - b.start).activity] for each in recordings
        ],
        "api": {path: client.get(f"/api/v1/{path}").json()[key] for path, key in API.items()},
        "pages": {path: client.get(path).status_code for path in PAGES},
    }
