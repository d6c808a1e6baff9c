from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from unicodedata import normalize
from urllib.parse import quote, quote_plus

import numpy as np
import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.test import TestCase
from django.utils import timezone

from core import personal_data
from core.clock import to_second
from core.errors import Refusal
from fleet.models import Assignment, AuditEntry, Worker
from recognition.bouts import NO_DATA
from registry.models import Activity, ModelVersion
from rights import disputes, erasure, mentions
from rights.models import ErasedTime, Erasure
from rights.subjects import subject_of
from sanitation_site.demo import simulator
from tests.factories import at, make_crew, make_login, make_worker, record, work_off
from tests.rights.whole_site import all_rows, check_erasure
from timelines import answers, corrections
from timelines.models import Block, Shift
from timelines.packing import unpack_seconds
from timelines.seconds import worker_timeline
from training.models import Label, LabelledFile, Person
from uploads import codec, deleting, fragments, packing, samples
from uploads.files import stored_bytes
from uploads.imports import tasks as imports
from uploads.models import FileImport, Fragment, Upload
from uploads.packing import repack

HANDOVER = at(6, 11, 30)
MORNING = to_second(at(5)), to_second(at(7))


@pytest.fixture
def shared(active_model, on_disk):
    """One packed day of one watch, which changed hands in the middle of an upload and of a block."""
    going, staying = make_worker("ZQ-4711", name="Quux 王某"), make_worker("002")
    Assignment.objects.filter(worker=going).update(end=HANDOVER)
    Assignment.objects.filter(worker=staying).update(device=going.watch, start=HANDOVER)
    going.watch.serial = "shared"
    going.watch.save()
    for minute in (0, 11, 20):
        record(going.watch, at(6, minute), ("walk", 60))
    work_off()
    files = list(Upload.objects.values_list("file", flat=True))
    repack(Upload.objects.all())
    for file in files:
        default_storage.delete(file)
    admin = make_login("admin", admin=True)
    return SimpleNamespace(going=going, staying=staying, watch=going.watch, admin=admin, on_disk=on_disk)


def erase(shared):
    """As an admin who ticks everything."""
    plan = erasure.plan(shared.going)
    erasure.request(shared.admin, plan, plan.choices())
    erasure.carry_out()


def carry_on():
    """As once the lease or the wait has run out."""
    for model in (Erasure, ErasedTime):
        model.objects.pending().update(due=timezone.now())
    erasure.carry_out()


def assert_erased(shared):
    assert samples.device_samples(shared.watch.pk, *MORNING).times[0] >= HANDOVER.timestamp() * 1e6
    assert sum(map(len, shared.on_disk())) == sum(Upload.objects.values_list("size", flat=True))
    for block in Block.objects.filter(start__lt=to_second(HANDOVER)).exclude(seconds=b""):
        assert (unpack_seconds(block.seconds)["activity"][: to_second(HANDOVER) - block.start] == NO_DATA).all()
    assert list(Worker.objects.all()) == [shared.staying]
    assert Erasure.objects.get().finished


@pytest.mark.django_db(transaction=True)
def test_the_site_is_as_it_was_before_the_worker_came_but_for_what_the_admin_chose(active_model):
    check_erasure()


def test_their_bytes_go_and_the_next_wearer_keeps_every_sample_and_result(shared):
    theirs = stored_bytes(Upload.objects.earliest("start"))
    before = samples.device_samples(shared.watch.pk, HANDOVER.timestamp(), MORNING[1])
    results = worker_timeline(shared.staying.pk, *MORNING).seconds
    assert (results["activity"] >= 0).sum() > 60
    erase(shared)
    work_off()
    assert_erased(shared)
    assert not any(theirs in file for file in shared.on_disk())
    after = samples.device_samples(shared.watch.pk, *MORNING)
    assert np.array_equal(after.times, before.times)
    assert np.array_equal(after.mg, before.mg)
    assert np.array_equal(worker_timeline(shared.staying.pk, *MORNING).seconds, results)


@pytest.mark.parametrize(
    ("module", "step"),
    [
        (erasure, "_strike_login_name"),
        (packing, "_swap"),
        (answers, "cut"),
        (packing, "rewrite"),
        (default_storage, "delete"),
        (erasure, "_purge_database"),
    ],
)
def test_it_finishes_after_the_process_dies_at_any_step(shared, monkeypatch, module, step):
    def die(*args, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(module, step, die)
        erase(shared)
    assert not Erasure.objects.get().finished
    carry_on()
    if step == "_swap":  # the other worker's part was written twice; the sweep for orphans takes one
        used = set(Upload.objects.values_list("file", flat=True))
        folder = f"samples/{shared.watch.pk}"
        [orphan] = {f"{folder}/{name}" for name in default_storage.listdir(folder)[1]} - used
        assert codec.decode(default_storage.open(orphan).read()).times[0] >= HANDOVER.timestamp() * 1e6
        default_storage.delete(orphan)
    assert_erased(shared)


def test_fragments_waiting_files_and_samples_that_arrive_later_go_too(shared):
    streamed = simulator.perform([("walk", 4)], to_second(HANDOVER) - 2).recording
    fragments.keep(fragments.rows_of(shared.watch, "stream", streamed))
    rows = "".join(f"{at(5, 30).timestamp() + n / 25:.2f},0,0,1\n" for n in range(250))
    imports.queue(shared.watch, ContentFile(f"time,x,y,z\n{rows}", "quux_王某.csv"), {})
    erase(shared)
    assert Erasure.objects.get().error == "A file of this watch has yet to be read."
    with TestCase.captureOnCommitCallbacks(execute=True):
        imports.read_waiting_files()
    carry_on()
    assert codec.decode(bytes(Fragment.objects.get().data)).times[0] >= HANDOVER.timestamp() * 1e6
    job = FileImport.objects.get()
    assert (job.state, "王某" in job.name) == ("done", False)
    assert_erased(shared)
    record(shared.watch, at(6, 11), ("walk", 60))
    record(shared.watch, at(5, 40), ("walk", 10))
    with TestCase.captureOnCommitCallbacks(execute=True):
        erasure.carry_out()
    assert_erased(shared)


def test_time_that_proves_to_be_somebody_elses_is_not_erased_again(shared):
    erase(shared)
    Assignment.objects.update(start=at(5))
    late = record(shared.watch, at(5, 40), ("walk", 10))
    erasure.carry_out()
    assert Upload.objects.filter(pk=late.pk).exists()


def test_samples_with_a_wrong_clock_go_with_whoever_had_the_watch_when_they_came(shared):
    recording = simulator.perform([("walk", 10)], 1000).recording
    theirs, others = (samples.store(shared.watch, "reset", recording.shifted(n)) for n in (0, 10**9))
    Upload.objects.filter(pk=theirs.pk).update(received=at(6))
    erase(shared)
    assert list(Upload.objects.filter(bad_clock=True)) == [others]


def stored_in_database():
    """SQLite's files with their free pages. Of PostgreSQL, which keeps deleted rows for a while, only the live ones."""
    if connection.vendor != "sqlite":
        return str(all_rows()).encode()
    files = settings.DATA.glob(Path(connection.settings_dict["NAME"]).name + "*")
    return b"".join(path.read_bytes() for path in files)


@pytest.mark.django_db(transaction=True)
def test_no_name_number_or_free_text_lingers_in_the_database_file_and_the_log_keeps_its_entries(shared):
    going, admin, walk = shared.going, shared.admin, Activity.objects.get(name="walk")
    foreman = make_login("foreman-login", supervises=[make_crew()], worker=going)
    corrections.correct(admin, going, at(6), at(6, 1), walk, "Limped all morning")
    corrections.correct(foreman, shared.staying, at(6, 20), at(6, 21), walk, "Walked with QUUX 王某 (zq-4711).")
    disputes.open_dispute(foreman, going.days.earliest("date"), at(6), at(6, 1), walk, "My knee hurt")
    Label.objects.create(worker=going, start=at(6), end=at(6, 1), activity=walk)
    file = default_storage.save("labelled/x", ContentFile(b"samples"))
    LabelledFile.objects.create(person=Person.objects.create(name="zq-4711"), name="a.csv", samples=file, labels=[])
    ModelVersion.objects.update(people=["ZQ-4711", "002"])
    AuditEntry.record(admin, "view", "/workers/ZQ-4711/", worker=going)
    AuditEntry.record(admin, "view", "/?q=Quux+%E7%8E%8B%E6%9F%90", crews=[make_crew().pk])
    entries = list(AuditEntry.objects.order_by("pk").values_list("pk", "at", "action", "user", "worker", "crew"))
    erase(shared)
    assert_erased(shared)
    stored = stored_in_database()
    assert b"Walked with [erased] ([erased])." in stored
    secrets = ["quux", "王某", "%e7%8e%8b", "zq-4711", "foreman-login", "limped", "my knee"]
    assert [secret for secret in secrets if secret.encode().lower() in stored.lower()] == []
    assert (
        list(AuditEntry.objects.order_by("pk").values_list("pk", "at", "action", "user", "worker", "crew"))[:-1]
        == entries
    )
    assert (Label.objects.count(), Person.objects.count(), list(User.objects.all())) == (0, 0, [admin])
    assert Shift.objects.get().day.worker == shared.staying


@pytest.mark.parametrize(
    ("number", "text", "struck"),
    [
        ("017", "/workers/017/ and 0170, 2017, 017-2", "/workers/X/ and 0170, 2017, 017-2"),
        (
            "12",
            "12 minutes with worker 12, /shifts/12/, /workers/12/",
            "12 minutes with worker X, /shifts/12/, /workers/X/",
        ),
        ("06", "2026-06-01 06:00:06", "2026-06-01 06:00:06"),
        ("A.1", "A.1 and AB1, li_na.csv, Li Nan", "X and AB1, X.csv, Li Nan"),
    ],
)
def test_only_whole_mentions_are_found(number, text, struck):
    for start, end in reversed(mentions.spans_in(text, mentions.pattern_for("Li Na", number))):
        text = f"{text[:start]}X{text[end:]}"
    assert text == struck


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Ali Demir", "ALİ DEMİR"),
        ("İsmail Yılmaz", "İSMAİL YILMAZ"),
        ("İsmail Yılmaz", "ismail yilmaz"),
        ("José García", "Jose Garcia"),
        ("Jose Garcia", "José García"),
        ("Ana Sá", normalize("NFD", "Ana Sá")),
        ("Seán O'Brien", "Sean O’Brien"),
        ("Jörg Weiß", "JORG WEISS"),
        ("Jorg Weiss", "Jörg Weiß"),
        ("Иван Петров", "ИВАН ПЕТРОВ"),
        ("Li Na", "Ｌｉ　Ｎａ"),
        ("王伟", "王伟"),
        ("김민준", normalize("NFD", "김민준")),
    ],
)
def test_a_name_is_found_and_struck_however_it_was_typed(db, name, typed):
    worker = make_worker(name=name)
    for detail in (f"Große Straße, with {typed}.", f"/search/?q=x%20{quote(typed)}&page=2"):
        AuditEntry.record(None, AuditEntry.Action.VIEW, detail)
    mentions.strike(mentions.find(subject_of(worker)))
    looks = AuditEntry.objects.filter(action="view").order_by("pk").values_list("note__detail", flat=True)
    assert list(looks) == ["Große Straße, with [erased].", "/search/?q=x%20[erased]&page=2"]


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("王伟", "王伟：3号车，1.王伟，①王伟，王伟3号车，PDA王伟", ["王伟"] * 5),
        ("Li Na", "1.Li Na, Li Na:3, li_na-2026-06-01.csv, Li Na™", ["Li Na", "Li Na", "li_na", "Li Na"]),
        ("Li Na", "№004, nº004, ②004, 2．004, 004：30分钟, %E2%84%96004", ["004"] * 6),
        ("Li Na", "００４５, Ｌｉ Ｎａｎ, 1.004, 004-2", []),
        ("김민주", "김민준, 김민주가", ["김민주"]),
    ],
)
def test_what_stands_beside_a_mention_hides_it_only_if_it_makes_another_word(name, text, found):
    spans = mentions.spans_in(text, mentions.pattern_for(name, "004"))
    assert [text[start:end] for start, end in spans] == found


def test_a_name_is_found_in_a_file_name_from_a_mac(db):
    worker = make_worker(name="Ömer Çelik")
    FileImport.objects.create(device=worker.watch, name=normalize("NFD", "Ömer_Çelik.csv"), options={})
    assert [mention.after for mention in mentions.find(subject_of(worker))] == [".csv"]


def test_a_watch_that_is_still_worn_loses_its_newest_samples_too(active_model):
    worker = make_worker()
    record(worker.watch, timezone.now() + timedelta(seconds=30), ("walk", 10))
    erasure.request(make_login("admin", admin=True), erasure.plan(worker))
    erasure.carry_out()
    assert not Upload.objects.exists()


def test_a_worker_who_took_a_watch_from_the_shelf_every_day_for_years_can_be_previewed(db):
    worker = make_worker()
    worker.assignments.all().delete()
    starts = [at(6) - timedelta(days) for days in range(1100)]
    shift = timedelta(hours=8)
    Assignment.objects.bulk_create(
        Assignment(worker=worker, device=worker.watch, start=start, end=start + shift) for start in starts
    )
    for start in (starts[0], starts[-1], starts[0] + 2 * shift):
        record(worker.watch, start, ("walk", 2))
    [uploads] = [table for table in personal_data.tables() if table.model is Upload]
    assert uploads.rows_of(subject_of(worker)).count() == 2


def test_an_admins_login_is_not_erased(shared):
    make_login("boss", admin=True, worker=shared.going)
    with pytest.raises(Refusal, match="admin"):
        erase(shared)


@pytest.mark.parametrize("damage", ["cut short", "garbled", "missing"])
def test_a_damaged_packed_file_holds_up_no_erasure(shared, damage):
    [name] = set(Upload.objects.values_list("file", flat=True))
    path = Path(default_storage.path(name))
    whole = path.read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes(whole[:100] if damage == "cut short" else whole[::-1])
    erase(shared)
    assert Erasure.objects.get().finished
    assert not path.exists()
    assert not Upload.objects.filter(start__lt=HANDOVER).exists()


def test_trouble_with_one_watch_is_shown_and_holds_up_no_other_erasure(shared, monkeypatch, client):
    def cut(device_id, start, end):
        if device_id == shared.watch.pk:
            raise OSError("The <disk> is 100% full")

    other = make_worker("003")
    with monkeypatch.context() as patch:
        patch.setattr(deleting, "cut", cut)
        erase(shared)
        erasure.request(shared.admin, erasure.plan(other))
        erasure.carry_out()
    assert [bool(row.finished) for row in Erasure.objects.order_by("pk")] == [False, True]
    client.force_login(shared.admin)
    page = client.get("/privacy/erase/").text
    assert "Held up" in page
    assert "The &lt;disk&gt; is 100% full" in page
    carry_on()
    assert not Erasure.objects.filter(finished=None).exists()


def test_of_two_mentions_in_one_text_only_the_chosen_one_is_struck(shared):
    walk = Activity.objects.get(name="walk")
    going = make_worker("003", name="王伟")
    correction = corrections.correct(shared.admin, shared.staying, at(6, 20), at(6, 21), walk, "王伟明替王伟扫街")
    plan = erasure.plan(going)
    erasure.request(shared.admin, plan, [plan.mentions[1].key])
    correction.refresh_from_db()
    assert correction.reason == "王伟明替[erased]扫街"


@pytest.mark.parametrize(("name", "typed"), [("Ömer Çelik", "ömer çelik"), ("Иван Ли", "ИВАН ЛИ"), ("Li Na", "LI  NA")])
def test_a_name_is_found_in_any_case_and_script_and_an_unlinked_person_goes_only_if_chosen(db, name, typed):
    admin = make_login("admin", admin=True)
    going = make_worker("007", name=name)
    theirs = Person.objects.create(name=typed)
    stranger = Person.objects.create(name="007")
    AuditEntry.record(admin, "view", f"Asked about {typed}.")
    AuditEntry.record(admin, "view", f"/?q={quote_plus(name.lower())}")
    plan = erasure.plan(going)
    assert [mention.words for mention in plan.mentions] == [typed, quote_plus(name.lower())]
    keys = {row.row_id: row.key for row in plan.possible_rows}
    assert keys.keys() == {theirs.pk, stranger.pk}
    erasure.request(admin, plan, [keys[theirs.pk]])
    erasure.carry_out()
    assert list(Person.objects.all()) == [stranger]


def test_a_note_that_the_log_shares_with_colleagues_stays_theirs(shared):
    moved = [("move", "Joins Harbour", worker.pk, None) for worker in (shared.going, shared.staying)]
    AuditEntry.record_many(shared.admin, moved)
    erase(shared)
    assert AuditEntry.objects.get(worker=shared.staying).note.detail == "Joins Harbour"
