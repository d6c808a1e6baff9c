"""How the API's lists of stored rows are read: in pages, or as what has changed since a moment."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar

from django.contrib.auth.models import User
from django.db.models import Model, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from core.clock import EPOCH
from core.errors import Refusal
from core.search import find_by_text
from dashboard.api.auth import reader_of, user_of
from dashboard.api.fields import Id, PlausibleMoment, query_of
from dashboard.api.paging import PAGE_PARAMETERS, Pages, paged
from dashboard.api.serializers import PageSerializer
from dashboard.api.sightings import digest, list_reader, notice
from dashboard.audit import log_workers
from dashboard.models import ListReader
from fleet.access import Permission, is_admin, may_read, places_of
from fleet.models import Deletion, Worker
from uploads.api.errors import Problem

# A row is stamped before its transaction ends, and can be read only after. None takes this long.
LONGEST_TRANSACTION = timedelta(minutes=5)


class ListQuery(serializers.Serializer[Any]):
    changed_since = PlausibleMoment(
        required=False,
        help_text="Only rows that may have changed after this moment, by id. Use the `as_of` of your last reading.",
    )
    after = Id(required=False, help_text="Set by `next`.")
    as_of = PlausibleMoment(required=False, help_text="Set by `next`.")


class WorkerQuery(ListQuery):
    worker = serializers.CharField(required=False, max_length=40, help_text="Only this staff number's.")


class ChangesPageSerializer(PageSerializer):
    as_of = serializers.DateTimeField(help_text="Ask for `changed_since` this moment next time, and you miss nothing.")
    deleted = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="On the first page of `changed_since`: the ids of rows that were deleted, or are no longer in your "
        "list. Ignore those that you lack.",
    )


@cache
def page_serializer(row_serializer: type[serializers.Serializer[Any]]) -> type[ChangesPageSerializer]:
    name = row_serializer.__name__.replace("Serializer", "PageSerializer")
    return type(name, (ChangesPageSerializer,), {"results": row_serializer(many=True)})


class Rows:
    """One kind of rows. Its list and its single row are views that inherit this.

    A change is found in one of two ways. Where every write sets a stamp, name it in `stamps`. Otherwise give none,
    and the rows are compared with what the reader last saw. `dashboard.models` names the tables whose deletions are
    noted.
    """

    serializer: ClassVar[type[serializers.Serializer[Any]]]
    permission: ClassVar[Permission | None] = Permission.SUPERVISE  # None lets in any login
    query: ClassVar[type[ListQuery]] = ListQuery
    worker: ClassVar[str] = ""  # the lookup that leads to a row's worker, if the rows are part of a record
    stamps: ClassVar[Sequence[str]] = ["changed_at"]  # the columns of which one is set at each change
    # The columns that are compared. By default it is the whole answer, which is too slow for thousands of rows.
    compared: ClassVar[Sequence[str]] = []

    def visible(self, user: User) -> QuerySet[Any]:
        """The rows that the user may read, in the list's order."""
        raise NotImplementedError

    def matching(self, asked: dict[str, Any]) -> Q:
        """A filter for the rows that the `query` asks for."""
        if "worker" not in asked:
            return Q()
        worker = find_by_text(Worker.objects.all(), "staff_number", asked["worker"])
        return Q((self.worker, worker)) if worker else Q(pk__in=[])

    def changed(self, since: datetime) -> Q:
        """A filter for the rows whose stamps say that they may have changed since then."""
        return Q(*((f"{column}__gt", since) for column in self.stamps), _connector=Q.OR)

    def settled_moment(self) -> datetime:
        """A moment up to which every stamped change can be read by now."""
        return timezone.now() - LONGEST_TRANSACTION

    def unstamped(self, user: User, visible: QuerySet[Any]) -> QuerySet[Any] | None:
        """Those of the rows that can change, come or go without a stamp. They are compared."""
        return None if self.stamps else visible

    def circumstances(self, user: User) -> list[object]:
        """What bears on all the rows. When it changes, they all count as changed."""
        return [is_admin(user), may_read(user, Permission.ADMINISTER), places_of(user)]

    def gone(self, listed: QuerySet[Any], changed: Q, since: datetime) -> set[int]:
        """The ids of the rows that were deleted since then, or have `changed` and are not among those `listed`."""
        model = listed.model
        unlisted = model._base_manager.filter(changed).exclude(pk__in=listed.values("pk"))
        return self.deleted(model, since).union(unlisted.values_list("pk", flat=True))

    def deleted(self, model: type[Model], since: datetime) -> set[int]:
        deletions = Deletion.objects.filter(table=model._meta.model_name, at__gt=since)
        return set(deletions.values_list("row_id", flat=True))

    def context(self, user: User, rows: Sequence[Any]) -> dict[str, Any]:
        """What the serializer needs besides these rows, read for all of them at once."""
        return {}

    def log(self, request: Request, rows: Sequence[Any]) -> None:
        """Log a look at the record of each worker whose rows these are."""
        log_workers(request, self.worker_ids(rows))

    def worker_ids(self, rows: Sequence[Any]) -> set[int]:
        if not self.worker:
            return set()
        worker_id_of = attrgetter(self.worker.replace("__", ".") + "_id")
        return {worker_id for row in rows if (worker_id := worker_id_of(row))}

    def readable(self, request: Request) -> QuerySet[Any]:
        return self.visible(reader_of(request, self.permission))


class ListView(Rows, APIView):
    def get(self, request: Request) -> Response:
        visible = self.readable(request)
        asked = asked_of_list(request, self.query)
        user = user_of(request)
        reader = list_reader(user, type(self).__name__, self.circumstances(user), has_stamps=bool(self.stamps))
        unstamped = self.unstamped(user, visible)
        rows = visible.filter(self.matching(asked))

        complete_until = []  # for each way of finding changes; the earliest is `as_of`
        since = asked.get("changed_since")
        if since and unstamped is not None:
            complete_until.append(notice(reader, self._digests_of_all(user, unstamped), whole=True))
        if self.stamps:
            complete_until.append(asked.get("as_of") or self.settled_moment())  # before any row is read
        page = self._changes(request, reader, rows, asked) if since else paged(request, rows) | {"deleted": []}
        if unstamped is not None:
            # What is handed out must be what counts as seen, even if it changed a moment ago.
            shown = _among(page["results"], unstamped) if self.stamps else page["results"]
            complete_until.append(notice(reader, self._digests(user, shown), whole=False))

        as_of = asked.get("as_of") or min(complete_until)
        if page["next"]:
            page["next"] = replace_query_param(page["next"], "as_of", as_of.isoformat())
        self.log(request, page["results"])
        context = self.context(user, page["results"])
        return Response(page_serializer(self.serializer)(page | {"as_of": as_of}, context=context).data)

    def _changes(
        self, request: Request, reader: ListReader, rows: QuerySet[Any], asked: dict[str, Any]
    ) -> dict[str, Any]:
        """A page of the rows that may have changed, with the ids of those that have gone."""
        since = asked["changed_since"]
        noticed = reader.sightings.filter(at__gt=since).values_list("row_id", flat=True)
        changed = Q() if reader.all_changed_at > since else self.changed(since) | Q(pk__in=noticed)
        rows = rows.filter(changed)
        remaining = rows.filter(pk__gt=asked.get("after", 0)).order_by("pk")
        page = first_page_of(request, remaining, id_of=attrgetter("pk")) | {"count": rows.count()}
        if not wants_deletions(asked):
            return page | {"deleted": []}
        gone = self.gone(rows, changed, since).union(noticed.exclude(row_id__in=rows.values("pk")))
        return page | {"deleted": sorted(gone)}

    def _digests_of_all(self, user: User, rows: QuerySet[Any]) -> dict[int, int]:
        """As `_digests`, without making an object of each row where columns are enough."""
        if not self.compared:
            return self._digests(user, list(rows))
        columns = rows.prefetch_related(None).order_by().values_list("pk", *self.compared)
        return {pk: digest(values) for pk, *values in columns}

    def _digests(self, user: User, rows: Sequence[Any]) -> dict[int, int]:
        """What is compared of each row, by its id."""
        if self.compared:
            columns = [attrgetter(column.replace("__", ".")) for column in self.compared]
            return {row.pk: digest([column(row) for column in columns]) for row in rows}
        answers = self.serializer(rows, many=True, context=self.context(user, rows)).data
        return {answer["id"]: digest(answer) for answer in answers}


class RowView(Rows, APIView):
    def get(self, request: Request, **lookup: Any) -> Response:
        row = self.find(request, **lookup)
        self.log(request, [row])
        return Response(self.serializer(row, context=self.context(user_of(request), [row])).data)

    def find(self, request: Request, **lookup: Any) -> Any:
        return get_object_or_404(self.readable(request), **lookup)


def _among(rows: Sequence[Any], others: QuerySet[Any]) -> list[Any]:
    """Those of the rows that are in the queryset."""
    ids = set(others.filter(pk__in=[row.pk for row in rows]).values_list("pk", flat=True))
    return [row for row in rows if row.pk in ids]


def asked_of_list(request: Request, query: type[ListQuery]) -> dict[str, Any]:
    asked = query_of(request, query)
    if "changed_since" in asked and "page" in request.query_params:
        raise Refusal("With `changed_since`, follow `next` in place of giving a `page`.")
    return asked


def wants_deletions(asked: dict[str, Any]) -> bool:
    """Only the first page tells of them. A copy that starts from 1970 is empty, and need not hear what went."""
    return asked["changed_since"] > EPOCH and "after" not in asked


def first_page_of(request: Request, rows: Any, id_of: Callable[[Any], int]) -> dict[str, Any]:
    """The first of these rows, which are in order of id, with a link to those after the last id.

    With page numbers, a row deleted between two requests would make the reader skip another.
    """
    size = Pages().get_page_size(request) or Pages.page_size
    found = list(rows[: size + 1])
    results = found[:size]
    next_page = replace_query_param(request.build_absolute_uri(), "after", id_of(results[-1])) if found[size:] else None
    return {"next": next_page, "previous": None, "results": results}


def documented(name: str, summary: str, description: str = "") -> Callable[[type[Any]], type[Any]]:
    """A decorator that describes a list's or a row's GET in the OpenAPI schema."""

    def describe(view: type[Any]) -> type[Any]:
        is_list = issubclass(view, ListView)
        schema = extend_schema(
            operation_id=name,
            summary=summary,
            description=description,
            parameters=[view.query, *PAGE_PARAMETERS] if is_list else [],
            responses={200: page_serializer(view.serializer) if is_list else view.serializer, "4XX": Problem},
        )
        return extend_schema_view(get=schema)(view)

    return describe
