"""Fills a running site with a demo, and keeps its watches sending."""

import dataclasses
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Max
from django.utils import timezone

from core.clock import midnight, to_second
from core.errors import Refusal
from fleet.models import Assignment, Site
from recognition.learning.datasets import load_dataset
from recognition.learning.training import train
from recognition.signal.recording import LabelledRecording, Recording
from registry import versions
from registry.models import ModelVersion
from sanitation_site.commands._progress import progress_bar
from sanitation_site.demo import fleet, simulator, town, watches
from sanitation_site.services import Services
from streets.models import StreetMap
from timelines.alerts.tasks import check_alerts
from timelines.models import Block, Day
from timelines.models.alerts import Alert

SEND_EVERY_S = 20


def run(services: Services, recordings: Path | None) -> None:
    began = timezone.now()
    replays = {item.person or "": item.recording for item in load_dataset(recordings / "test")} if recordings else {}
    details = _details(list(replays)) | {"url": services.url}
    if not replays and not StreetMap.objects.exists():
        town.create(Site.objects.earliest("pk"))
    fleet_watches = list(_watches(replays))
    for watch in fleet_watches:
        watch.catch_up(services.url)
    if not ModelVersion.objects.exists():
        _train(load_dataset(recordings / "train") if recordings else simulator.dataset(), simulated=not recordings)
    while versions.active_version() and (Block.objects.pending().exists() or Day.objects.pending().exists()):
        services.revive()
        time.sleep(0.2)
    check_alerts()
    # These were raised only because the watches had yet to send their past hours.
    Alert.objects.filter(kind=Alert.Kind.SILENT, opened__gte=began, closed__isnull=False).delete()
    _announce(details)
    while True:
        for _ in range(SEND_EVERY_S):
            time.sleep(1)
            services.revive()
        for watch in fleet_watches:
            with suppress(OSError):  # like a real watch, it tries again later
                watch.catch_up(services.url)


def _details(replayed_people: list[str]) -> dict[str, Any]:
    """Passwords and keys exist only here, so a second start reads them back."""
    path = settings.DATA / "demo-logins.json"
    if not User.objects.exists():
        path.write_text(json.dumps(fleet.create(replayed_people)))
    if not path.exists():
        raise Refusal("The database holds a real site. Unset DATABASE_URL, or give the demo an empty database.")
    return dict(json.loads(path.read_text()))


def _watches(replays: dict[str, Recording]) -> Iterator[watches.Watch]:
    site = Site.objects.earliest("pk")
    earliest = to_second(midnight(site.today() - fleet.HISTORY, site.zone))
    for assignment in Assignment.objects.filter(end=None).select_related("device", "worker__site"):
        device = assignment.device
        worker = assignment.worker
        stays_silent = worker.staff_number == fleet.SPARE or (
            worker.staff_number == fleet.NEVER_CONNECTED and not replays
        )
        if stays_silent or device.serial != fleet.serial_of(worker.staff_number):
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
        sent_until = max(earliest, to_second(last_sample) if last_sample else 0)
        yield watches.Watch(device, device.issue_key(), source, sent_until, trail)


def _train(dataset: list[LabelledRecording], *, simulated: bool) -> None:
    click.echo("Training a model …", err=True)
    with progress_bar("Training") as progress:
        model = train(dataset, progress=progress)
    if simulated:  # a score on made-up movement means nothing
        model = dataclasses.replace(model, simulated=True, scores=None)
    versions.activate(versions.register("Demo model", model.to_bytes()))


def _announce(details: dict[str, Any]) -> None:
    draft = settings.DATA / "demo.json.draft"
    draft.write_text(json.dumps(details, indent=2))
    path = draft.replace(draft.with_suffix(""))
    click.echo(f"The demo is at {details['url']}")
    for role, login in details["logins"].items():
        click.echo(f"  {role + ':':12}{login['username']} / {login['password']}")
    click.echo(f"These, an API token and a spare watch's key are in {path}. Ctrl-C stops it.")
