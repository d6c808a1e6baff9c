"""With each stored file missing or damaged in turn, every page and job carries on, and the loss is named."""

import re
import shutil
from contextlib import contextmanager

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Q
from django.test import Client
from django.utils import timezone

from core.clock import to_second
from core.jobs import all_queues
from core.storage import DurableStorage
from fleet.models import Device
from registry import versions
from sanitation_site.stored_files import needed_files
from streets import importing
from tests.factories import at, record, work_off
from tests.training.conftest import trainings  # noqa: F401
from tests.training.helpers import import_now, label, labelled_csv
from timelines import answers
from timelines.models import Block, Day
from timelines.trails.tasks import pack_trails
from training import runs
from training.models import LabelledFile, Run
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
STREET = b'{"type": "Feature", "geometry": {"type": "LineString", "coordinates": [[13.4, 52.5], [13.401, 52.5]]}}'
WAITING_FOLDERS = ("imports", "incoming", "streets")
UNFORESEEN = re.compile(r"\w+(Error|Exception|Exist):")  # how the job queue words an error that nobody caught


@pytest.fixture(autouse=True)
def own_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def waiting_work(scene, addresses, model_file, trainings):  # noqa: F811
    """The scene with a file of every kind, and with work of every kind that reads them."""
    Run.objects.filter(kind=Run.Kind.IMPORT, file="").update(due=None)  # an address's example, with nothing to import
    watch = scene.worker.watch
    repack([scene.upload])
    record(watch, at(6, 10), ("sweep", 40))
    record(watch, at(9), ("walk", 20))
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
    importing.start(scene.site, ContentFile(STREET, "streets.geojson"), "")
    Block.objects.filter(start__lt=to_second(at(8))).mark_stale()
    answers.join_finished(seconds=10)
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


def files_opened(uses, monkeypatch):
    """The files that each page and task opens, when nothing is lost."""
    opened = []
    real_open = DurableStorage._open
    opened_by = {}
    with monkeypatch.context() as patch:
        patch.setattr(DurableStorage, "_open", lambda self, name, mode: opened.append(name) or real_open(self, name))
        for name, use in uses.items():
            versions._load.cache_clear()
            use()
            opened_by[name] = set(opened)
            opened.clear()
    return opened_by


def lose(path, how):
    if how == "missing":
        path.unlink()
    else:
        path.write_bytes(b"\0\xff" * (path.stat().st_size // 4))


def faults_without(name, readers, scene):
    """Use all that reads the lost file, and list what goes wrong."""
    faults = []
    for use, function in readers.items():
        try:
            function()
        except Exception as error:
            faults.append(f"{use} raises {error!r}")

    errors = [error for jobs in all_queues().values() for error in jobs.values_list("error", flat=True)]
    faults += filter(UNFORESEEN.match, errors)
    admin = Client()
    admin.force_login(User.objects.get(username="admin"))
    # A file that waits to be read has no checksum. Its job is refused, and says why.
    is_refused = name.startswith(WAITING_FOLDERS) and any(errors)
    if not is_refused and name not in admin.get("/system/").text:
        faults.append("The System page does not name it")

    watch = scene.worker.watch
    if "uploads.tasks.pack_finished_days" in readers and Upload.objects.exclude(device=watch).filter(packed=False):
        faults.append("Another watch's day was not packed")
    has_model = name != scene.model.file.name
    if "timelines.tasks.work_off" in readers and has_model and Block.objects.exclude(device=watch).pending():
        faults.append("Another watch's samples were not recognised")
    if "training.tasks.work" in readers and not Run.objects.get(kind=Run.Kind.TRAIN).version:
        faults.append("The training gave no model")
    return faults


def test_every_page_and_job_outlives_each_lost_file(waiting_work, addresses, scene, celery_app, settings, monkeypatch):
    held_back = Q(bad_clock=True)
    left_sound = Upload.objects.filter(held_back | ~Q(device=scene.worker.watch)).values_list("file", flat=True)
    names = set(needed_files()) - {*left_sound, LabelledFile.objects.last().samples.name}
    folders = {name.partition("/")[0] for name in names}
    assert folders >= {"samples", "positions", "answers", "models", "labelled", *WAITING_FOLDERS}

    uses = every_use(addresses, celery_app)
    with undone_afterwards(settings.MEDIA_ROOT):
        opened_by = files_opened(uses, monkeypatch)
    faults = []
    for name in sorted(names):
        readers = {use: function for use, function in uses.items() if name in opened_by[use]}
        assert readers, name
        for how in ("missing", "damaged"):
            with undone_afterwards(settings.MEDIA_ROOT):
                lose(settings.MEDIA_ROOT / name, how)
                faults += [f"{name} {how}: {fault}" for fault in faults_without(name, readers, scene)]
    assert not faults, "\n".join(faults)
