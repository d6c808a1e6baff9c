"""Changes to the past in the API."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from dashboard.api.auth import user_of
from dashboard.api.lists import ListView, documented
from dashboard.setup.history import log_rewrites, visible_rewrites
from fleet.access import supervised_workers
from fleet.models import AuditEntry, Rewrite, RewrittenRow
from fleet.models.logins import Scope


class RewriteSerializer(serializers.Serializer[Any]):
    """The context is that of `RewritesView`."""

    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    login = serializers.CharField(source="user.username", allow_null=True)
    actions = serializers.ListField(child=serializers.ChoiceField(AuditEntry.Action.values))
    undone = serializers.BooleanField()
    worker_ids = serializers.SerializerMethodField(help_text="Of those whom you may see.")
    crew_ids = serializers.SerializerMethodField()

    def get_worker_ids(self, rewrite: Rewrite) -> list[int]:
        return sorted(self.context["worker_ids"][rewrite.pk])

    def get_crew_ids(self, rewrite: Rewrite) -> list[int]:
        return sorted(self.context["crew_ids"][rewrite.pk])


@documented("rewrites", "Changes to the past, while they can be undone", "Your own, and those at sites you manage.")
class RewritesView(ListView):
    scopes = {"GET": Scope.READ_PEOPLE}
    serializer = RewriteSerializer
    stamps = []

    def visible(self, user: User) -> QuerySet[Rewrite]:
        return visible_rewrites(user).select_related("user")

    def context(self, user: User, rows: Sequence[Rewrite]) -> dict[str, Any]:
        rewritten = RewrittenRow.objects.filter(rewrite__in=rows)
        return {
            "worker_ids": _by_rewrite(rewritten.filter(worker__in=supervised_workers(user)), "worker"),
            "crew_ids": _by_rewrite(rewritten.exclude(crew=None), "crew"),
        }

    def log(self, request: Request, rows: Sequence[Rewrite]) -> None:
        log_rewrites(request, user_of(request), rows)


def _by_rewrite(rewritten: QuerySet[RewrittenRow], column: str) -> dict[int, list[int]]:
    ids = defaultdict(list)
    for rewrite_id, pk in rewritten.values_list("rewrite", column).distinct():
        ids[rewrite_id].append(pk)
    return ids
