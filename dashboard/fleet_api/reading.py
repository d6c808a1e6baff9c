"""What the fleet's lists share."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q
from rest_framework.request import Request

from dashboard.api.lists import Rows, WorkerQuery
from dashboard.audit import log_crews_of
from fleet.models import Revision, Worker


class FleetRows(Rows):
    def settled_moment(self) -> datetime:
        """The fleet's changes take turns, so no row need come twice."""
        return Revision.settled_moment()


class WorkersRows(FleetRows):
    """Rows with a `worker`."""

    worker = "worker"
    query = WorkerQuery

    def changed(self, since: datetime) -> Q:
        """They come into a reader's sight, or leave it, when their worker moves."""
        return super().changed(since) | Q(worker__in=Worker.objects.filter(changed_at__gt=since))

    def log(self, request: Request, rows: Sequence[Any]) -> None:
        """By crew, since a nightly copy would otherwise write an entry for every worker."""
        log_crews_of(request, self.worker_ids(rows))
