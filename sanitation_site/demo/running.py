"""Fills a site with a demo, and keeps its watches sending."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import click
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Max

from core.clock import midnight, to_second
from core.errors import Refusal
from fleet.models import Assignment, Site
from recognition.learning.datasets import load_dataset
from recognition.signal.recording import Recording
from registry import versions
from registry.models import ModelVersion
from sanitation_site.demo import fleet, town, watches
from sanitation_site.services import Services
from streets.models import StreetMap
from timelines.alerts.tasks import check_alerts
from timelines.models import Block, Day

SEND_EVERY_S = 20
LOGINS_FILE = "demo-logins.json"  # passwords and keys exist only there, so a second start reads them back


def fill(recordings: Path | None, wait_for_model: Callable[[], bytes]) -> None:
    """Make what is missing of the fleet, its samples up to now and its model, before the site's processes start.

    A running site would rightly raise alerts about rostered workers whose watches have yet to send their past hours.
    """
    replays = _replays(recordings)
    if not User.objects.exists():
        (settings.DATA / LOGINS_FILE).write_text(json.dumps(fleet.create(list(replays))))
    if not (settings.DATA / LOGINS_FILE).exists():
        raise Refusal("The database holds a real site. Unset DATABASE_URL, or give the demo an empty database.")
    for watch in _watches(replays):
        watch.store_past()
    if not ModelVersion.objects.exists():
        versions.activate(versions.register("Demo model", wait_for_model()))


def run(services: Services, recordings: Path | None) -> None:
    """Announce the filled site once its samples are recognised, and keep its watches sending."""
    site = Site.objects.earliest("pk")
    new_town = None if recordings or StreetMap.objects.exists() else town.make()
    while versions.active_version() and (Block.objects.pending().exists() or Day.objects.pending().exists()):
        services.revive()
        time.sleep(0.2)
    if new_town:  # only now, since compiling the matcher would hold up the timelines
        town.store(site, new_town)
    fleet_watches = list(_watches(_replays(recordings)))
    for watch in fleet_watches:
        watch.send_positions(services.url, _earliest(site), watch.sent_until)
    check_alerts()
    _announce(json.loads((settings.DATA / LOGINS_FILE).read_text()) | {"url": services.url})
    if new_town:
        click.echo("The swept streets follow within a minute.")
    while True:
        for _ in range(SEND_EVERY_S):
            time.sleep(1)
            services.revive()
        for watch in fleet_watches:
            with suppress(OSError):  # like a real watch, it tries again later
                watch.catch_up(services.url)


@cache
def _replays(recordings: Path | None) -> dict[str, Recording]:
    """The recording that each watch plays, by its person."""
    return {item.person or "": item.recording for item in load_dataset(recordings / "test")} if recordings else {}


def _earliest(site: Site) -> int:
    return to_second(midnight(site.today() - fleet.HISTORY, site.zone))


def _watches(replays: dict[str, Recording]) -> Iterator[watches.Watch]:
    """The demo's own watches that send. Any that a visitor has enrolled or handed over are left alone."""
    silent = [fleet.SPARE] if replays else [fleet.SPARE, fleet.NEVER_CONNECTED]
    for assignment in Assignment.objects.filter(end=None).select_related("device", "worker__site"):
        device = assignment.device
        worker = assignment.worker
        if worker.staff_number in silent or device.serial != fleet.serial_of(worker.staff_number):
            continue
        trail = None
        if recording := replays.get(worker.staff_number):
            source = watches.replayed(recording, to_second(worker.enrolled) - watches.replay_seconds(recording))
        elif not replays:
            source = watches.simulated(worker)
            trail = watches.simulated_trail(worker)
        else:
            continue
        last_sample = device.uploads.aggregate(end=Max("end"))["end"]
        sent_until = max(_earliest(worker.site), to_second(last_sample) if last_sample else 0)
        yield watches.Watch(device, device.issue_key(), source, sent_until, trail)


def _announce(details: dict[str, Any]) -> None:
    draft = settings.DATA / "demo.json.draft"
    draft.write_text(json.dumps(details, indent=2))
    path = draft.replace(draft.with_suffix(""))
    click.echo(f"The demo is at {details['url']}")
    for role, login in details["logins"].items():
        click.echo(f"  {role + ':':12}{login['username']} / {login['password']}")
    click.echo(f"These, an API token and a spare watch's key are in {path}. Ctrl-C stops it.")
