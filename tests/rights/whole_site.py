"""After an erasure, the site must be as it was before the worker came.

The comparison reads every table and every file, and takes no declaration's word for whose they are.
"""

import hashlib
from datetime import timedelta

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from core import personal_data
from core.clock import to_second
from core.personal_data import ERASED
from fleet.models import Assignment, AuditEntry
from registry.models import Activity
from rights import disputes, erasure
from rights.models import Erasure
from sanitation_site.demo import simulator
from tests.factories import MONDAY, at, make_crew, make_login, make_roster, make_worker, record, work_off
from tests.rights.filling import Filler
from tests.streets.town import trail
from timelines import answers, corrections
from timelines.models.emergencies import Emergency
from training.models import Label, LabelledFile, Person
from uploads import fragments, positions
from uploads.packing import repack

NAME = "王伟"
NUMBER = "004"
LOGIN = "foreman-login"
OWN_WORDS = "My knee hurt"
CHOSEN = "王伟 took the cart"
# Each of these matches the worker, and none is about them.
NOT_CHOSEN = "王伟明 and the other 王伟 had Cart 004, 1,004 bags"

# The log and the erasure's own record gain rows, which must name nobody.
MAY_GROW = {"fleet.AuditEntry", "fleet.AuditNote", "fleet.Deletion", "rights.Erasure", "rights.ErasedTime"}
MAY_GROW |= {"uploads.PackingDay", "uploads.TrailDay"}  # each goes in its own time, once packing has found nothing
# Counters, and crews' totals that are added up again.
MAY_CHANGE = {"core.Wakeup", "fleet.Revision", "timelines.Rollup"}


def check_erasure():
    """Needs an active model."""
    admin = make_login("admin", admin=True)
    namesake = make_worker("005", name=NAME)
    colleague = make_worker("006", name="王伟明")
    handed_over = at(0, day=MONDAY + timedelta(days=7))
    Assignment.objects.filter(worker=colleague).update(start=handed_over)
    for worker, text in [(namesake, NOT_CHOSEN), (colleague, CHOSEN)]:
        make_login(worker.staff_number, worker=worker)
        live(worker, admin, handed_over + timedelta(hours=6), text, text_author=LOGIN)
    stranger = Person.objects.create(name=NUMBER)
    file = default_storage.save("labelled/stranger", ContentFile(b"a stranger's samples"))
    LabelledFile.objects.create(person=stranger, name="a.csv", digest="a", samples=file, labels=[])
    rows_before = all_rows()
    files_before = all_files()

    going = make_worker(NUMBER, name=NAME)
    own_watch = going.watch
    going.watch = colleague.watch
    Assignment.objects.filter(worker=going).update(device=going.watch, end=handed_over)
    own_watch.delete()
    make_login(LOGIN, worker=going, supervises=[make_crew()])
    live(going, admin, at(6), OWN_WORDS, text_author="admin")
    assert all_files() != files_before

    plan = erasure.plan(going)
    assert {table.label for table, _ in plan.deleted} >= _gained_personal_rows(rows_before)
    assert [row.row_id for row in plan.possible_rows] == [stranger.pk]
    erasure.request(admin, plan, [mention.key for mention in plan.mentions if mention.passage.text == CHOSEN])
    erasure.carry_out()
    work_off()
    assert Erasure.objects.get().finished, Erasure.objects.get().error

    changed_files = all_files().items() ^ files_before.items()
    assert not changed_files, changed_files
    outliving = [table for table in personal_data.tables() if getattr(table, "outlives_worker", False)]
    links = {table.label: f"{table.worker}_id" for table in outliving}
    for label, rows in all_rows().items():
        expected = {pk: _as_chosen(row) for pk, row in rows_before[label].items()}
        added = [row for pk, row in rows.items() if pk not in expected]
        assert not [word for word in (NAME, f"/{NUMBER}/", LOGIN, OWN_WORDS) if word in str(added)], (label, added)
        if label not in MAY_CHANGE:
            unlinked = label in links and not any(row[links[label]] for row in added)
            assert label in MAY_GROW or unlinked or not added, f"{label} still holds {added}"
            for pk, row in expected.items():
                assert rows.get(pk) == row, f"Somebody else's row of {label} changed from {row} to {rows.get(pk)}"


def live(worker, admin, moment, text, text_author):
    """Give the worker a little of everything: through the product where it matters, and made up in the other tables."""
    walk = Activity.objects.get(name="walk")
    minute = timedelta(minutes=1)
    make_roster(worker, ("06:00", "14:00"), first_day=moment.date(), last_day=moment.date())
    repack([record(worker.watch, moment, ("walk", 20)), record(worker.watch, moment + minute, ("sweep", 20))])
    streamed = simulator.perform([("walk", 2)], to_second(moment + 2 * minute)).recording
    fragments.keep(fragments.rows_of(worker.watch, "stream", streamed))
    work_off()
    day = worker.days.get(date=moment.date())
    dispute = disputes.open_dispute(worker.user, day, moment, moment + minute, walk, text)
    disputes.reject(admin, dispute, text)
    correction = corrections.correct(admin, worker, moment, moment + minute, walk, text)
    worker.corrections.filter(pk=correction.pk).update(author=text_author)
    Label.objects.create(worker=worker, start=moment, end=moment + minute, activity=walk)
    AuditEntry.record(admin, "view", f"/workers/{worker.staff_number}/", worker=worker)
    AuditEntry.record(worker.user, "view", "/", crews=[make_crew().pk])
    Client().force_login(worker.user)
    positions.store(worker.watch.pk, trail(moment, (0, 0), ("walk", 60, 60, 0)))
    work_off()
    answers.join_finished(seconds=10)
    Filler(worker, moment, text, text_author).fill()
    call = {"first_at": moment, "last_at": moment, "event": worker.watch.events.get(time=moment), "due": None}
    Emergency.objects.create(alert=worker.alerts.first(), **call).told.add(admin, worker.user)


def all_rows():
    return {
        model._meta.label: {row["pk"]: _plain(row) for row in model._base_manager.values("pk", *_columns(model))}
        for model in apps.get_models(include_auto_created=True)
    }


def all_files(folder=""):
    folders, names = default_storage.listdir(folder)
    found = {}
    for name in names:
        with default_storage.open(f"{folder}{name}") as file:
            found[f"{folder}{name}"] = hashlib.sha256(file.read()).hexdigest()
    for name in folders:
        found |= all_files(f"{folder}{name}/")
    return found


def _columns(model):
    return [column.attname for column in model._meta.concrete_fields]


def _plain(row):
    return {name: bytes(value) if isinstance(value, memoryview) else value for name, value in row.items()}


def _as_chosen(row):
    changes = {LOGIN: ERASED, CHOSEN: CHOSEN.replace(NAME, ERASED)}
    return {name: changes.get(value, value) if isinstance(value, str) else value for name, value in row.items()}


def _gained_personal_rows(rows_before):
    """The tables that the preview must name."""
    kinds = (personal_data.WorkerTable, personal_data.LoginTable, personal_data.WatchTable)
    return {
        table.label
        for table in personal_data.tables()
        if isinstance(table, kinds)
        and not getattr(table, "outlives_worker", False)
        and table.all_rows().count() > len(rows_before[table.label])
    }
