"""Erasing a worker: all of this person, and nothing of anyone else unless an admin chooses it.

The request is stored as a job, and every step can run again, so an erasure finishes after any crash.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import SET_NULL, Max, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from core import files, personal_data
from core.background import wake
from core.commits import empty_log
from core.errors import Outage, Refusal
from core.jobs import work_through
from core.models import DiscardedFile
from core.personal_data import ERASED, Amount, Subject, Table, WatchTime, WorkerTable
from core.search import matching
from fleet.access import is_admin
from fleet.models import Assignment, AuditEntry, Worker
from rights import mentions
from rights.mentions import Mention
from rights.models import ErasedTime, Erasure
from rights.subjects import subject_of, watch_tables

# Rewriting the database holds up all writers, so it is done only while that takes seconds.
LARGEST_REWRITE_BYTES = 256 * 2**20
# A second try finds the worker's other data through these, so they go last, and in one transaction.
IDENTITY = (Assignment, Worker, User)


class PossibleRow(NamedTuple):
    """A row that bears the worker's name, but is not linked to them."""

    table: Table
    row_id: int
    description: str

    @property
    def key(self) -> str:
        """Names the row in a form."""
        return f"{self.table.label}:{self.row_id}"


@dataclass
class ErasurePlan:
    """What erasing a worker would change. `mentions` and `possible_rows` change only if the admin chooses them."""

    worker: Worker
    deleted: list[tuple[Table, Amount]]
    kept_without_them: list[tuple[Table, int]]  # rows that lose a link to the worker, or their login's name
    mentions: list[Mention]
    possible_rows: list[PossibleRow]
    namesakes: list[Worker]

    def choices(self) -> list[str]:
        """The keys of all that the admin may choose."""
        return [row.key for row in self.possible_rows] + [mention.key for mention in self.mentions]


def plan(worker: Worker) -> ErasurePlan:
    subject = subject_of(worker)
    tables = personal_data.tables()
    deleted = []
    kept = []
    for table in tables:
        if table.is_personal and not _outlives_worker(table):
            deleted.append((table, table.amount(table.rows_of(subject))))
        if table.model is not Erasure:
            kept.append((table, _count_rows_that_lose_them(table, subject)))
    return ErasurePlan(
        worker=worker,
        deleted=[(table, amount) for table, amount in deleted if amount.rows],
        kept_without_them=[(table, count) for table, count in kept if count],
        mentions=mentions.find(subject),
        possible_rows=[PossibleRow(table, *row) for table in tables for row in table.possible_rows(subject)],
        namesakes=list(Worker.objects.filter(matching(worker.name, "name")).exclude(pk=worker.pk)[:10]),
    )


def _outlives_worker(table: Table) -> bool:
    return isinstance(table, WorkerTable) and table.outlives_worker


def _count_rows_that_lose_them(table: Table, subject: Subject) -> int:
    """How many rows stay, but no longer point at the worker or their login, or no longer hold its name."""
    ids: dict[object, int | None] = {Worker: subject.worker_id, User: subject.user_id}
    names_them = Q()
    for column in table.model._meta.fields:
        is_emptied = column.remote_field and column.remote_field.on_delete is SET_NULL
        if is_emptied and (row_id := ids.get(column.related_model)):
            names_them |= Q((column.name, row_id))
        if subject.username and column.name in table.login_names:
            names_them |= Q((column.name, subject.username))
    if not names_them:
        return 0
    rows = table.all_rows().filter(names_them)
    return (rows if _outlives_worker(table) else table.without_own(rows, subject)).count()


@transaction.atomic
def request(admin: User, plan: ErasurePlan, chosen: Collection[str] = ()) -> None:
    """Stop the worker's login, strike the chosen mentions, and queue the rest. `chosen` holds keys of the plan."""
    worker = plan.worker
    if worker.user and is_admin(worker.user):
        raise Refusal(_("This worker's login is an admin's. Take that role away first."))
    confirmed = defaultdict(list)
    for row in plan.possible_rows:
        if row.key in chosen:
            confirmed[row.table.label].append(row.row_id)
    _erasure, is_new = Erasure.objects.get_or_create(worker=worker, defaults={"confirmed": confirmed})
    if not is_new:
        raise Refusal(_("This worker is being erased already."))
    if worker.user:
        worker.user.is_active = False
        worker.user.save(update_fields=["is_active"])
    mentions.strike(mention for mention in plan.mentions if mention.key in chosen)
    AuditEntry.record(admin, AuditEntry.Action.ERASE, "", worker=worker)
    wake("rights.tasks.erase")


def carry_out() -> None:
    """Work off the erasures that are due, and whatever has arrived late for earlier ones."""
    work_through(Erasure.objects.all(), _erase)
    work_through(ErasedTime.objects.all(), _erase_time)


def _erase(erasure: Erasure) -> None:
    if erasure.worker:
        _remove_rows(erasure, erasure.worker)
    unfinished = erasure.times().filter(Q(due__isnull=False) | ~Q(error=""))
    unfinished.mark_stale()  # those that met trouble are tried again now
    work_through(erasure.times(), _erase_time)
    if left := unfinished.order_by("-error").first():
        raise Outage(left.error or gettext_noop("Their watch is still sending data from their time."))
    _delete_discarded_files()
    _purge_database()
    erasure.finish(finished=timezone.now(), confirmed={})


def _remove_rows(erasure: Erasure, worker: Worker) -> None:
    """Delete all that is linked to the worker, and note when they had which watch."""
    others = [table for table in personal_data.dependents_first() if table.model not in IDENTITY]
    identity = [table for model in IDENTITY for table in personal_data.tables() if table.model is model]
    subject = subject_of(worker, erasure.confirmed)
    for table in others:  # most of the work, in short transactions
        table.erase(subject)
    _strike_login_name(subject)
    with transaction.atomic():
        subject = subject_of(worker, erasure.confirmed)
        ErasedTime.objects.bulk_create(ErasedTime(erasure=erasure, **time._asdict()) for time in subject.watch_times)
        for table in others + identity:  # the others again, for what was added meanwhile
            table.erase(subject)


def _strike_login_name(subject: Subject) -> None:
    """A foreman's corrections of others stay in force, without the name."""
    if not subject.username:
        return
    for table in personal_data.tables():
        for column in table.login_names:
            table.all_rows().filter(**{column: subject.username}).update(**{column: ERASED})


def _erase_time(erased: ErasedTime) -> None:
    """Take the time out of every table. Trouble in one is raised only after the others have had their turn."""
    trouble = None
    for time in _still_nobodys(erased):
        for table in watch_tables():
            try:
                table.erase_time(time)
            except Exception as error:
                trouble = trouble or error
    if trouble:
        raise trouble


def _still_nobodys(erased: ErasedTime) -> Iterator[WatchTime]:
    """The parts of the time without a wearer. An admin may since have found that somebody else had the watch."""
    start = erased.start
    for other in Assignment.objects.filter(device=erased.device_id).during(start, erased.end).order_by("start"):
        if start < other.start:
            yield WatchTime(erased.device_id, start, other.start)
        start = max(start, other.end or erased.end)
    if start < erased.end:
        yield WatchTime(erased.device_id, start, erased.end)


def _delete_discarded_files() -> None:
    """Make sure of all that are discarded so far, since they do not say whose they were."""
    newest = DiscardedFile.objects.aggregate(newest=Max("pk", default=0))["newest"]
    discarded = DiscardedFile.objects.filter(pk__lte=newest)
    discarded.mark_stale()
    files.clear_discarded()
    if left := discarded.first():
        raise Outage(left.error or gettext_noop("A stored file is still being deleted."))


def _purge_database() -> None:
    """Be rid of the old pages in SQLite's log, and of the stray copies of moved rows in its file."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        [size] = cursor.fetchone()
        if size <= LARGEST_REWRITE_BYTES:
            cursor.execute("VACUUM")
    if not empty_log():
        raise Outage(gettext_noop("Another program is reading the database, so its old pages cannot be cleared yet."))
