"""With each stored file missing or damaged in turn, every page and job carries on, and the loss is named."""

import re
import shutil
from contextlib import contextmanager

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.utils import timezone

from core.clock import to_second
from core.jobs import all_queues
from core.models import Loss
from core.storage import DurableStorage
from fleet.models import Device
from registry import versions
from sanitation_site.stored_files import needed_files
from tests.factories import at, record, work_off
from tests.training.conftest import trainings  # noqa: F401
from tests.training.helpers import import_now, label, labelled_csv
from timelines.models import Block, Day
from timelines.trails.tasks import pack_trails
from training import runs
from training.models import Run
from uploads import positions
from uploads.feeds import Delivery
from uploads.imports import tasks as imports
from uploads.models import Upload
from uploads.packing import repack

# What an address needs before it reads anything.
QUERIES = {
    "shift-signal": {"start": to_second(at(6)), "end": to_second(at(6, 1))},
    "api-timeline": {"from": at(6).isoformat(), "to": at(7).isoformat()},
}
UNFORESEEN = re.compile(r"\w+(Error|Exception|Exist):")  # how the job queue words an error that nobody caught


@pytest.fixture(autouse=True)
def own_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def waiting_work(scene, model_file, trainings, monkeypatch):  # noqa: F811
    """The scene with a file of every kind, and with work of every kind that reads them."""
    monkeypatch.setattr("os.nice", lambda change: 0)
    watch = scene.worker.watch
    repack([scene.upload])
    record(watch, at(6, 10), ("sweep", 40))
    label(scene.worker, at(6), at(6, 1), "walk")
    label(scene.worker, at(6, 10), at(6, 10, 40), "sweep")
    work_off()

    positions.set_collected(True)
    delivery = Delivery()
    for second in range(60):
        delivery.add_position(at(6, 0, second).isoformat(), 52.5, 13.4 + second * 1e-5, 5)
    positions.store(watch.pk, delivery.as_fixes())
    make_all_due()
    pack_trails()

    for person in range(2):
        import_now(f"{person}.csv", labelled_csv(person))
    runs.start_check(versions.register("Spare", model_file))
    runs.start(Run.Kind.TRAIN, "Trained", options={"recipe": "default"})
    runs.start(Run.Kind.IMPORT, "2.csv", file=ContentFile(labelled_csv(2), "incoming/2"))
    imports.queue(watch, ContentFile(labelled_csv(3), "logger.csv"), {})
    Block.objects.mark_stale()
    Day.objects.mark_stale()
    record(Device.objects.get(assignments__worker__staff_number="002"), at(6), ("walk", 40))
    make_all_due()


def make_all_due():
    for jobs in all_queues().values():
        jobs.pending().update(due=timezone.now())


@contextmanager
def undone_afterwards(folder):
    copy = shutil.copytree(folder, folder.with_name("copy"))
    versions._load.cache_clear()
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    shutil.rmtree(folder)
    copy.rename(folder)
    versions._load.cache_clear()


def every_use(addresses, celery_app):
    """A function for each page and each task, by its name. A page's raises unless it gives a proper answer."""

    def opening(address):
        client = Client()
        client.force_login(User.objects.get(username="admin" if "admin" in address.who_may else "worker"))

        def open_page():
            response = client.get(address.url, QUERIES.get(address.name))
            response.getvalue()
            assert response.status_code < 500, address.url

        return open_page

    celery_app.loader.import_default_modules()
    pages = {address.name: opening(address) for address in addresses if address.who_may & {"admin", "worker"}}
    return pages | {name: task.run for name, task in celery_app.tasks.items() if hasattr(task, "every_s")}


def readers_of_files(uses, monkeypatch):
    """Which pages and tasks open which files, when nothing is lost."""
    opened = []
    real_open = DurableStorage._open
    readers = {}
    with monkeypatch.context() as patch:
        patch.setattr(DurableStorage, "_open", lambda self, name, mode: opened.append(name) or real_open(self, name))
        for name, use in uses.items():
            versions._load.cache_clear()
            use()
            readers[name] = set(opened)
            opened.clear()
    return readers


def lose(path, how):
    if how == "missing":
        path.unlink()
    else:
        path.write_bytes(b"\0\xff" * (path.stat().st_size // 4))


def test_every_page_and_job_outlives_each_lost_file(waiting_work, addresses, scene, celery_app, settings, monkeypatch):
    Run.objects.filter(kind=Run.Kind.IMPORT, file="").update(due=None)  # an address's example, with nothing to import
    names = set(needed_files()) - {upload.file for upload in Upload.objects.filter(bad_clock=True)}  # not yet in use
    kinds = {name.partition("/")[0] for name in names}
    assert kinds >= {"samples", "positions", "models", "labelled", "incoming", "imports"}
    uses = every_use(addresses, celery_app)
    with undone_afterwards(settings.MEDIA_ROOT):
        readers = readers_of_files(uses, monkeypatch)
    assert set().union(*readers.values()) >= names
    others = Upload.objects.exclude(device=scene.worker.watch)
    admin = Client()
    admin.force_login(User.objects.get(username="admin"))

    faults = []
    for name in sorted(names - {upload.file for upload in others}):
        for how in ("missing", "damaged"):
            with undone_afterwards(settings.MEDIA_ROOT):
                lose(settings.MEDIA_ROOT / name, how)
                found = []
                named = False
                for use, opens in readers.items():
                    try:
                        if opens or use.endswith(".work_off"):
                            uses[use]()
                    except Exception as error:
                        found.append(f"{use} raises {error!r}")
                    if not named and Loss.objects.filter(name=name).exists():
                        named = name in admin.get("/system/").text

                errors = [error for jobs in all_queues().values() for error in jobs.values_list("error", flat=True)]
                found += filter(UNFORESEEN.match, errors)
                # A file that waits to be imported has no checksum: its import is refused, and says why.
                if not (named or (name.startswith(("incoming/", "imports/")) and any(errors))):
                    found.append("The System page does not name it")
                if others.filter(packed=False).exists():
                    found.append("Another watch's day was not packed")
                if name != scene.model.file.name and Block.objects.pending().exclude(device=scene.worker.watch):
                    found.append("Another watch's samples were not recognised")
                if not Run.objects.filter(kind=Run.Kind.TRAIN, version__isnull=False).exists():
                    found.append("The training gave no model")
                faults += [f"{name} {how}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)
