"""Django's sessions in the database, read with a prepared query since every page begins with one."""

from datetime import datetime
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from core import prepared


class SessionStore(db.SessionStore):  # the class's name salts the signatures of stored sessions
    def load(self) -> dict[str, Any]:
        for data in _session_data(self.session_key, timezone.now()):
            return self.decode(data)
        return super().load()  # which forgets the key of a session that has ended


@prepared.select
def _session_data(key: str | None, now: datetime) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=now).values_list("session_data", flat=True)
