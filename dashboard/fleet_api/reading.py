"""How the fleet's lists are read: in pages, or as what has changed since a moment."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, ClassVar

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from dashboard.api.auth import user_of
from dashboard.api.paging import PAGE_PARAMETERS, Pages, paged
from dashboard.api.serializers import PageSerializer
from dashboard.fleet_api.fields import Id, PlausibleMoment
from dashboard.setup.visible import log_crews_of
from fleet.access import Permission, may
from fleet.models import Deletion, Revision
from uploads.api.errors import Problem


class ListQuery(serializers.Serializer[Any]):
    changed_since = PlausibleMoment(
        required=False, help_text="Only rows changed after this moment, by id. Use the `as_of` of your last reading."
    )
    after = Id(required=False, help_text="Set by `next`.")
    as_of = PlausibleMoment(required=False, help_text="Set by `next`.")


class ChangesPageSerializer(PageSerializer):
    as_of = serializers.DateTimeField(help_text="Ask for `changed_since` this moment next time, and you miss nothing.")
    deleted = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="On the first page of `changed_since`: the ids of rows deleted since. Ignore those that you lack.",
    )


@cache
def page_serializer(row_serializer: type[serializers.Serializer[Any]]) -> type[ChangesPageSerializer]:
    name = row_serializer.__name__.replace("Serializer", "PageSerializer")
    return type(name, (ChangesPageSerializer,), {"results": row_serializer(many=True)})


class Rows:
    """One kind of the fleet's rows. Its list and its single row are views that inherit this."""

    serializer: ClassVar[type[serializers.Serializer[Any]]]
    permission: ClassVar[Permission | None] = Permission.SUPERVISE  # None lets in any login
    of_workers: ClassVar[bool] = False  # whether the rows have a `worker`, and so are part of a record

    def visible(self, user: User) -> QuerySet[Any]:
        """The rows that the user may read, in the list's order."""
        raise NotImplementedError

    def changed(self, since: datetime) -> Q:
        """A filter for the rows that have changed since then."""
        return Q(changed_at__gt=since)

    def context(self, user: User, rows: Sequence[Any]) -> dict[str, Any]:
        """What the serializer needs besides these rows, read for all of them at once."""
        return {}

    def log(self, request: Request, rows: Sequence[Any]) -> None:
        if self.of_workers:
            log_crews_of(request, {row.worker_id for row in rows if row.worker_id})

    def readable(self, request: Request) -> QuerySet[Any]:
        user = user_of(request)
        if self.permission and not may(user, self.permission):
            raise PermissionDenied("This is for admins, managers and supervisors.")
        return self.visible(user)


class ListView(Rows, APIView):
    def get(self, request: Request) -> Response:
        rows = self.readable(request)
        query = ListQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        asked = query.validated_data
        as_of = asked.get("as_of") or Revision.settled_moment()  # before any row is read
        if since := asked.get("changed_since"):
            page = _page_after(request, rows.filter(self.changed(since)), asked.get("after", 0))
            page["deleted"] = [] if "after" in asked else _deleted(rows, since)
        else:
            page = paged(request, rows) | {"deleted": []}
        if page["next"]:
            page["next"] = replace_query_param(page["next"], "as_of", as_of.isoformat())
        self.log(request, page["results"])
        context = self.context(user_of(request), page["results"])
        return Response(page_serializer(self.serializer)(page | {"as_of": as_of}, context=context).data)


class RowView(Rows, APIView):
    def get(self, request: Request, **lookup: Any) -> Response:
        row = self.find(request, **lookup)
        self.log(request, [row])
        return Response(self.serializer(row, context=self.context(user_of(request), [row])).data)

    def find(self, request: Request, **lookup: Any) -> Any:
        return get_object_or_404(self.readable(request), **lookup)


def _deleted(rows: QuerySet[Any], since: datetime) -> list[int]:
    deletions = Deletion.objects.filter(table=rows.model._meta.model_name, at__gt=since)
    return list(deletions.order_by("row_id").values_list("row_id", flat=True))


def _page_after(request: Request, rows: QuerySet[Any], last_id: int) -> dict[str, Any]:
    """Paged by id. With page numbers, a row deleted between two requests would make the reader skip another."""
    size = Pages().get_page_size(request) or Pages.page_size
    found = list(rows.filter(pk__gt=last_id).order_by("pk")[: size + 1])
    results = found[:size]
    next_page = replace_query_param(request.build_absolute_uri(), "after", results[-1].pk) if found[size:] else None
    return {"count": rows.count(), "next": next_page, "previous": None, "results": results}


def documented(name: str, summary: str, description: str = "") -> Callable[[type[Any]], type[Any]]:
    """A decorator that describes a list's or a row's GET in the OpenAPI schema."""

    def describe(view: type[Any]) -> type[Any]:
        is_list = issubclass(view, ListView)
        schema = extend_schema(
            operation_id=name,
            summary=summary,
            description=description,
            parameters=[ListQuery, *PAGE_PARAMETERS] if is_list else [],
            responses={200: page_serializer(view.serializer) if is_list else view.serializer, "4XX": Problem},
        )
        return extend_schema_view(get=schema)(view)

    return describe
