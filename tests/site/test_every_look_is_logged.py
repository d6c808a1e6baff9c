"""Every address that shows or changes a worker's record writes to the log."""

from datetime import timedelta

from django.utils import timezone

from core import personal_data
from core.clock import DAY
from fleet.models import AuditEntry, Worker
from rights import log
from tests.factories import make_roster, work_off
from tests.site.addresses import AREAS
from tests.site.forms import Browser, every_form, forms_on, tables_written, undone, usual_role
from tests.streets.town import trail
from uploads import positions

EXEMPT = {name for area in AREAS for name in getattr(area, "TOUCHES_NO_RECORD", ())}
ABOUT_A_WORKER = ("/workers/", "/shifts/")  # what these give may be figures or samples, without a name


def entries_about(scene):
    """How many the worker would read under "Who looked"."""
    return len(log.page_after(log.about(scene.worker), size=1000))


def put_on_the_map(scene):
    """Make it a moment at which the worker is on shift, and has just sent a position."""
    today = scene.site.today()
    make_roster(scene.worker, ("00:00", "00:00"), first_day=today - DAY, last_day=today + DAY)
    positions.set_collected(True)
    positions.store(scene.worker.watch.pk, trail(timezone.now() - timedelta(minutes=1), (0, 0), ("walk", 60, 60, 0)))
    work_off()


def workers_tables():
    declared = {table.model: table for table in personal_data.tables()}

    def is_a_workers(table):
        if isinstance(table, personal_data.Part):
            return is_a_workers(declared[table.model._meta.get_field(table.parent).related_model])
        return table.model is Worker or isinstance(table, personal_data.WorkerTable)

    return {model._meta.db_table for model, table in declared.items() if is_a_workers(table)} - {"fleet_auditentry"}


def test_every_look_is_logged_even_as_a_refresh(scene, addresses):
    put_on_the_map(scene)
    browser = Browser("admin")
    looks = []
    unlogged = []
    before = entries_about(scene)
    for address in addresses:
        if usual_role(address) != "admin" or address.name in EXEMPT:
            continue
        with undone():
            answer = browser.get(address.url, {"site": scene.site.pk}, headers={"X-Refresh": "yes"})
            is_about_one = any(part in address.url and not address.url.endswith(part) for part in ABOUT_A_WORKER)
            if answer.status_code == 200 and (is_about_one or b"=Marked" in answer.getvalue()):
                looks.append(address.name)
                if entries_about(scene) == before:
                    unlogged.append(address.name)
    assert not unlogged, f"{unlogged} must call log_view or, if they show only a name, be in TOUCHES_NO_RECORD."
    assert {"worker", "shift", "label-signal", "api-timeline", "streets", "emergency", "api-absences"} <= set(looks)


def test_a_page_that_refreshes_itself_is_one_look(scene):
    browser = Browser("admin")
    before = entries_about(scene)
    for _ in range(3):
        browser.get("/workers/001/", headers={"X-Refresh": "yes"})
    assert entries_about(scene) == before + 1
    browser.get("/workers/001/")
    assert entries_about(scene) == before + 2


def test_every_change_is_logged(scene, addresses):
    records = workers_tables()
    changes = []
    unlogged = []
    for browser, form in every_form(scene, addresses):
        deeds = AuditEntry.objects.exclude(action=AuditEntry.Action.VIEW)
        before = deeds.count()
        with tables_written() as written:
            location = form.send(browser).get("Location", "")
            if "answer=" in location:  # a preview
                for confirmation in forms_on(browser.get(location), location):
                    if confirmation.name not in ("logout", "language"):
                        confirmation.send(browser)
                        break
        if written & records and form.name not in EXEMPT:
            changes.append(form.name)
            if deeds.count() == before:
                unlogged.append((form.name, written & records))
    assert not unlogged, unlogged
    assert {"shift-correct", "setup-worker-new", "device-unassign", "emergency-close"} <= set(changes)
