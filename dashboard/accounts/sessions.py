"""Django's sessions and their logins, read with prepared queries since every page begins with both."""

from datetime import datetime
from typing import Any

from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from core import prepared

BACKEND = "dashboard.accounts.sessions.LoginBackend"
FORMER_BACKEND = "django.contrib.auth.backends.ModelBackend"  # which the sessions of version 0.1.0 name


class SessionStore(db.SessionStore):  # the class's name salts the signatures of stored sessions
    def load(self) -> dict[str, Any]:
        for data in _session_data(self.session_key, timezone.now()):
            session = self.decode(data)
            if session.get(BACKEND_SESSION_KEY) == FORMER_BACKEND:
                session[BACKEND_SESSION_KEY] = BACKEND
            return session
        return super().load()  # which forgets the key of a session that has ended


class LoginBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(filter(self.user_can_authenticate, _login(user_id)), None)


@prepared.select
def _login(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)


@prepared.select
def _session_data(key: str | None, now: datetime) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=now).values_list("session_data", flat=True)
