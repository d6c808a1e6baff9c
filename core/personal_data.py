"""The register of personal data.

Every model is declared here once, from the `personal_data.py` of its own app. A worker's download, "My data", erasure
and retention all read the register and know no table by name. Choose by whose a row is:

    holds_none(Site)                  nobody's
    part_of(Hours, "roster")          whoever's its parent is; it is deleted and exported with the parent
    @declare(Alert) + WorkerTable     a worker's, through a foreign key
    @declare(ApiToken) + LoginTable   a login's, through a foreign key
    @declare(Upload) + WatchTable     whoever's wore the watch at that time
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from functools import reduce
from graphlib import TopologicalSorter
from operator import or_
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from django.core.files.storage import default_storage
from django.db.models import CASCADE, PROTECT, Count, FileField, Model, Q, QuerySet, Sum
from django.dispatch import Signal
from django.utils import timezone

from core import bulk
from core.discovery import import_all
from core.search import fold

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

ERASED = "[erased]"  # stands where a name was
BATCH = 500  # rows that one transaction deletes
TIMES_PER_SUBQUERY = 25
MOST_COUNTED = 10_000  # a retention preview stops counting here, so that it is quick on a site of any size

Sheet: TypeAlias = Iterable[Sequence[object]]  # the headings, then the rows

# Send it with `device_id`, `start` and `end` in the transaction that stores a `WatchTable`'s rows. If an erased worker
# wore the watch then, that time is erased again.
watch_data_stored = Signal()


class WatchTime(NamedTuple):
    device_id: int
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Subject:
    """The worker whose data is exported or erased."""

    worker_id: int
    name: str
    staff_number: str
    zone: tzinfo
    user_id: int | None
    username: str  # empty without a login
    watch_times: Sequence[WatchTime]
    # By model label, those of its `possible_rows` that the admin said are this worker's.
    confirmed: Mapping[str, Sequence[int]] = field(default_factory=dict)

    def is_called(self, name: str) -> bool:
        """Whether this is the worker's whole name or staff number, in any case."""
        return fold(name).split() in (fold(self.name).split(), [fold(self.staff_number)])


@dataclass(frozen=True)
class RetentionPeriod:
    """A length of time that admins choose. It appears on their page once a table names it in `periods`."""

    name: str  # stored, so never change it
    title: "StrOrPromise"
    help_text: "StrOrPromise"
    default_days: int | None = None  # in force until an admin chooses; None is for ever


class Hold(NamedTuple):
    """A time of one worker or one watch that retention must leave alone for now."""

    start: datetime
    end: datetime
    worker_id: int | None = None
    device_id: int | None = None


class Amount(NamedTuple):
    rows: int
    size: int | None = None  # in bytes
    more: bool = False  # counting stopped early


class Expiry:
    """One choice of retention periods, applied at one moment."""

    def __init__(self, days: Mapping[str, int | None]) -> None:
        self.days = days  # by period name
        self.now = timezone.now()

    def days_kept(self, *periods: RetentionPeriod) -> int | None:
        """The longest of these periods, or None if there is none or one of them is for ever."""
        lengths = [self.days.get(period.name, period.default_days) for period in periods]
        if not lengths or None in lengths:
            return None
        return max(filter(None, lengths))

    def cutoff(self, *periods: RetentionPeriod) -> datetime | None:
        """The moment before which all these periods have passed, or None if they never do."""
        days = self.days_kept(*periods)
        return self.now - timedelta(days) if days else None

    def holds(self, period: RetentionPeriod, device_id: int | None = None) -> list[Hold]:
        """What any table still needs of the data under this period: of one watch, or of all workers and watches."""
        holds = [hold for table in tables() for hold in table.holds(self, period, device_id)]
        return [hold for hold in holds if device_id in (None, hold.device_id)]


class Table:
    """A model whose rows are nobody's, though a column may name somebody. The base of the other declarations."""

    # Columns that copy a login's name. An erasure replaces the name.
    login_names: Sequence[str] = ()
    # Columns of text, or JSON lists of text, that a person or a watch chose. An admin who erases a worker is shown
    # where these name the worker, and chooses what to strike.
    free_text: Sequence[str] = ()
    # Text columns that only look like the two kinds above: the program writes them, and never names anybody.
    program_text: Sequence[str] = ()

    title: "StrOrPromise" = ""  # what previews and "My data" call the rows
    description: "StrOrPromise" = ""  # a sentence for the worker; without one, "My data" leaves the table out
    size_column = ""  # if there is one, previews add it up as bytes

    # The download has `sheet_name`.csv with `columns`: lookups, or pairs of a heading and a lookup.
    sheet_name = ""
    columns: Sequence[str | tuple[str, str]] = ()
    not_exported = ""  # or else the reason why it has nothing of this table

    # A row expires once all these periods have passed since `dated_by`. With none, it stays until it is erased.
    periods: Sequence[RetentionPeriod] = ()
    dated_by = ""

    def __init__(self, model: type[Model]) -> None:
        self.model = model
        self.label = model._meta.label

    def all_rows(self) -> QuerySet[Any]:
        return self.model._base_manager.all()

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        return self.all_rows().none()

    @property
    def is_personal(self) -> bool:
        """Whether a row can be somebody's own."""
        return type(self).rows_of is not Table.rows_of

    def without_own(self, rows: QuerySet[Any], subject: Subject) -> QuerySet[Any]:
        """These rows, less the worker's."""
        return rows.exclude(pk__in=self.rows_of(subject).values("pk")) if self.is_personal else rows

    def possible_rows(self, subject: Subject) -> Iterable[tuple[int, str]]:
        """The ids and descriptions of rows that only bear the worker's name. The admin says which are theirs."""
        return ()

    def amount(self, rows: QuerySet[Any]) -> Amount:
        if not self.size_column:
            return Amount(rows.count())
        totals = rows.aggregate(rows=Count("pk"), total_size=Sum(self.size_column, default=0))
        return Amount(totals["rows"], totals["total_size"])

    # The download

    def sheets(self, subject: Subject) -> Iterator[tuple[str, Sheet]]:
        """CSV files for the download, each with its name less ".csv"."""
        if self.columns:
            yield self.sheet_name, self.sheet_of(self.rows_of(subject))

    def sheet_of(self, rows: QuerySet[Any]) -> Sheet:
        pairs = [(column, column) if isinstance(column, str) else column for column in self.columns]
        yield [heading for heading, _ in pairs]
        yield from rows.order_by(self.dated_by or "pk", "pk").values_list(*(lookup for _, lookup in pairs)).iterator()

    def codes(self) -> Iterator[tuple[str, "StrOrPromise"]]:
        """The codes in the sheets with their meanings, for the download's key."""
        for column in self.model._meta.fields:
            if column.name in self.columns and column.choices:
                yield from ((str(code), meaning) for code, meaning in column.flatchoices if code)

    def raw_files(self, subject: Subject) -> Iterator[tuple[str, Iterable[bytes]]]:
        """Large files, which the worker may leave out of the download, each with its path there."""
        yield from ()

    # Erasure

    def erase(self, subject: Subject) -> None:
        """Take the worker out of this table. It runs more than once, and before the tables that it points at."""
        rows = self.rows_of(subject)
        while self.delete_batch(rows):
            pass

    def delete_batch(self, rows: QuerySet[Any]) -> bool:
        """Delete some of these rows, and say whether there were any.

        Their files go first: after a crash the rows still lead to what is left.
        """
        ids = list(rows.order_by().values_list("pk", flat=True)[:BATCH])
        if not ids:
            return False
        batch = rows.filter(pk__in=ids)
        for column in self.model._meta.fields:
            if isinstance(column, FileField):
                for name in filter(None, batch.values_list(column.name, flat=True)):
                    default_storage.delete(name)
        batch.delete()
        return True

    # Retention

    def expired(self, expiry: Expiry) -> QuerySet[Any]:
        """The rows that are past their periods and not on hold."""
        cutoff = expiry.cutoff(*self.periods)
        if cutoff is None:
            return self.all_rows().none()
        old = self.older_than(cutoff)
        held = [pk for period in self.periods for hold in expiry.holds(period) for pk in self.ids_on_hold(hold)]
        return old.exclude(pk__in=bulk.among(held)) if held else old

    def older_than(self, cutoff: datetime) -> QuerySet[Any]:
        return self.all_rows().filter(**{f"{self.dated_by}__lte": cutoff})

    def ids_on_hold(self, hold: Hold) -> Iterable[int]:
        """The ids of the rows that the hold keeps."""
        return ()

    def expire(self, expiry: Expiry) -> Iterator[None]:
        """Delete what has expired. Yields after each short transaction, where the caller may stop."""
        rows = self.expired(expiry)
        while self.delete_batch(rows):
            yield

    def amount_expired(self, expiry: Expiry) -> Amount:
        rows = self.expired(expiry).order_by()
        amount = self.amount(rows[:MOST_COUNTED])
        return amount._replace(more=amount.rows == MOST_COUNTED and rows[MOST_COUNTED:].exists())

    def expiry_notes(self, expiry: Expiry) -> Iterable[str]:
        """Sentences for the retention preview, on what else these periods would mean."""
        return ()

    def holds(self, expiry: Expiry, period: RetentionPeriod, device_id: int | None) -> Iterable[Hold]:
        """What this table still needs of other tables' data under the period. `device_id` may narrow the search."""
        return ()


class WorkerTable(Table):
    """Each row is about one worker."""

    worker = "worker"  # the lookup that leads to them
    # If true, an erasure keeps the rows and only empties `worker`, which must then be a nullable column of this model.
    outlives_worker = False

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        return self.all_rows().filter(**{self.worker: subject.worker_id})

    def erase(self, subject: Subject) -> None:
        if self.outlives_worker:
            self.rows_of(subject).update(**{self.worker: None})
        else:
            super().erase(subject)

    def ids_on_hold(self, hold: Hold) -> Iterable[int]:
        if hold.worker_id is None:
            return ()
        within = {self.worker: hold.worker_id, f"{self.dated_by}__range": (hold.start, hold.end)}
        return self.all_rows().filter(**within).values_list("pk", flat=True)


class LoginTable(Table):
    """Each row belongs to one login, and so to the worker who has that login."""

    login = "user"  # the lookup that leads to it

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        if subject.user_id is None:
            return self.all_rows().none()
        return self.all_rows().filter(**{self.login: subject.user_id})


class WatchTable(Table):
    """Each row has a `device`, and is about whoever wore it then. Where one row spans a time, override the methods."""

    def rows_in(self, time: WatchTime) -> QuerySet[Any]:
        within = {f"{self.dated_by}__gte": time.start, f"{self.dated_by}__lt": time.end}
        return self.all_rows().filter(device=time.device_id, **within)

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        # A worker who takes any watch from the shelf has a time for each day, and SQLite limits a condition's depth.
        times = subject.watch_times
        theirs = Q(pk__in=[])
        for first in range(0, len(times), TIMES_PER_SUBQUERY):
            rows = reduce(or_, map(self.rows_in, times[first : first + TIMES_PER_SUBQUERY]))
            theirs |= Q(pk__in=rows.values("pk"))
        return self.all_rows().filter(theirs)

    def last_moment(self, device_id: int) -> datetime | None:
        """Where the watch's data ends, if its clock runs ahead and that is in the future."""
        return None

    def erase(self, subject: Subject) -> None:
        """Nothing: `erase_time` follows once the worker is gone, and again whenever data of their time arrives."""

    def erase_time(self, time: WatchTime) -> None:
        """Take this time out, and leave what lies beside it as it was. It can run more than once."""
        rows = self.rows_in(time)
        while self.delete_batch(rows):
            pass

    def ids_on_hold(self, hold: Hold) -> Iterable[int]:
        if hold.device_id is None:
            return ()
        return self.rows_in(WatchTime(hold.device_id, hold.start, hold.end)).values_list("pk", flat=True)


class Part(Table):
    """Rows that a cascade deletes with their parent."""

    parent = ""  # the foreign key


AnyTable = TypeVar("AnyTable", bound=Table)
_declared: dict[type[Model], Table] = {}


def declare(model: type[Model]) -> Callable[[type[AnyTable]], type[AnyTable]]:
    """A decorator that adds a `Table` class to the register."""

    def register(table_class: type[AnyTable]) -> type[AnyTable]:
        _register(table_class(model))
        return table_class

    return register


def holds_none(*models: type[Model], free_text: Sequence[str] = (), program_text: Sequence[str] = ()) -> None:
    """Declare that these models' rows are nobody's."""
    for model in models:
        table = Table(model)
        table.free_text = free_text
        table.program_text = program_text
        _register(table)


def part_of(model: type[Model], parent: str) -> None:
    """Declare that the model's rows go with the row that the foreign key `parent` points at."""
    table = Part(model)
    table.parent = parent
    _register(table)


def _register(table: Table) -> None:
    if table.model in _declared:
        raise ValueError(f"{table.label} is declared twice.")
    _declared[table.model] = table


def tables() -> list[Table]:
    import_all("personal_data")
    return list(_declared.values())


def dependents_first() -> list[Table]:
    """The tables, each before those whose deletion would take its rows along or be refused because of them."""
    dependents: dict[type[Model], list[type[Model]]] = {table.model: [] for table in tables()}
    for model in dependents:
        for column in model._meta.fields:
            link = column.remote_field
            if link and link.on_delete in (CASCADE, PROTECT) and link.model is not model:
                dependents.get(link.model, []).append(model)
    return [_declared[model] for model in TopologicalSorter(dependents).static_order()]


def periods() -> list[RetentionPeriod]:
    return list({period.name: period for table in tables() for period in table.periods}.values())
