"""What some forms need before they act: values that cannot be guessed from their fields, or a state of the site.

A preparation gets the scene and the form, after its page was opened. It returns the values to send, if any.
"""

from datetime import date

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from fleet import changes
from fleet.models import ApiToken, Device, LoginCode, Site
from registry import versions
from registry.activities import activities_named
from tests.core.test_transports import KEYS
from tests.factories import MONDAY, change, make_crew
from tests.streets.town import segments_of, settle
from timelines.models import Block
from timelines.models.alerts import Alert
from training import activities, reprocessing
from training.models import Person, Run
from uploads import pairing

# Nothing delivers messages in these tests, so these addresses are only stored.
CHANNEL_SECRET = "a-channels-secret"
VALUES = {
    "beats-from-column": {"beat_column": "name", "crew_column": ""},
    "channel-messenger-new": {"url": f"json://receiver.invalid/{CHANNEL_SECRET}"},
    "channel-push-new": {"endpoint": f"https://fcm.googleapis.com/{CHANNEL_SECRET}", **KEYS},
    "channel-webhook-new": {"url": f"https://receiver.invalid/{CHANNEL_SECRET}"},
    "channel-choose": {"least_severity": 2},
    "device-assign": {"start": "2019-01-01T06:00", "end": "2019-01-01T14:00"},
    "device-assignment": {"start": "2021-01-01T06:00"},
    "device-edit": {"kind": "Another make"},
    "dispute-reject": {"answer": "I saw it"},
    "group-new": {"name": "Another"},
    "login": {"username": "worker"},
    "setup-crew-edit": {"name": "Another"},
    "setup-crew-new": {"hours-0-start": "06:00", "hours-0-end": "14:00"},
    "setup-roster": {"hours-0-end": "08:00"},
    "setup-site-edit": {"name": "Another"},
    "setup-worker-edit": {"name": "Another"},
    "worker-erase": {"staff_number": "001"},
}
PREPARATIONS = {}


def prepare(scene, form):
    form.values |= VALUES.get(form.name, {})
    if form.name in PREPARATIONS:
        form.values |= PREPARATIONS[form.name](scene, form) or {}


def before(*names):
    return lambda preparation: PREPARATIONS.update(dict.fromkeys(names, preparation))


def aim_at(form, row):
    form.action = reverse(form.name, args=[row.pk])


@before("login-code")
def _(scene, form):
    return {"username": "worker", "code": LoginCode.issue(scene.login)}


@before("account-token-revoke")
def _(scene, form):
    ApiToken.issue(User.objects.get(username="admin"))


@before("device-revoke")
def _(scene, form):
    scene.worker.watch.issue_key()


@before("pair")
def _(scene, form):
    return {"code": pairing.issue([Device.objects.get(pk=scene.worker.watch.pk)])[0]}


@before("privacy")
def _(scene, form):
    del form.values["preview"], form.values["previewed"]
    return {"samples_days": 400, "results_days": 400}


@before("alerts-acknowledge")
def _(scene, form):
    return {"alert": Alert.objects.ordinary().get().pk}


@before("emergency-take", "emergency-hand-back", "emergency-close")
def _(scene, form):
    taken = timezone.now() if form.name == "emergency-hand-back" else None
    Alert.objects.emergencies().update(closed=None, acknowledged=taken)
    return {"outcome": "test"}


@before("setup-site-delete")
def _(scene, form):
    aim_at(form, Site.objects.create(name="Unused", time_zone="UTC"))


@before("setup-crew-delete")
def _(scene, form):
    aim_at(form, make_crew("Unused"))


@before("setup-worker-move")
def _(scene, form):
    return {"crew": make_crew("Another").pk}


@before("setup-absence-unmark")
def _(scene, form):
    form.action = reverse(form.name, args=["001", date(2026, 5, 1)])  # the scene's day of absence


@before("setup-presence-unmark")
def _(scene, form):
    change(changes.mark_present, scene.worker, MONDAY)


@before("beat-new")
def _(scene, form):
    return {"segments": segments_of(scene.site, "High Street")[0]}


@before("street-import-accept")
def _(scene, form):
    return {"first_day": scene.site.today()}


@before("service-report-issue")
def _(scene, form):
    settle()
    form.action += f"?site={scene.site.pk}&from=2026-06-01&to=2026-06-30"


@before("activity-remove")
def _(scene, form):
    aim_at(form, *activities_named(["unused"]))


@before("activity-separate")
def _(scene, form):
    activities.merge(scene.supervisor, scene.activity, *activities_named(["another"]))


@before("training-data-words")
def _(scene, form):
    Person.objects.update(unknown_words={"swep": 10})
    return {f"word-{b'swep'.hex()}": scene.activity.pk}


@before("run-retry")
def _(scene, form):
    Run.objects.update(due=None, tries=4, error="It failed.")


@before("system-retry")
def _(scene, form):
    Block.objects.update(due=None, tries=4, error="It failed.")


@before("reprocess-stop")
def _(scene, form):
    reprocessing.begin(MONDAY, MONDAY)


@before("version-upload")
def _(scene, form):
    return {"file": versions.stored_bytes(scene.model)}


@before("version-switch", "version-roll-back", "version-delete")
def _(scene, form):
    another = versions.register("Another", versions.stored_bytes(scene.model))
    if form.name == "version-roll-back":
        versions.activate(another)
    else:
        aim_at(form, another)
    return {"reason": "To try it"}
