"""Making and finding logins. A worker's username is their staff number."""

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core import outbox
from core.search import find_by_text, same_text
from fleet.models import AuditEntry, Worker
from fleet.models.logins import end_what_outlasts_a_session, sessions_of


def new_login(username: str) -> User:
    """An unsaved login, which has no password until a login code is used."""
    return User(username=username, password=UNUSABLE_PASSWORD_PREFIX)


def username_taken(username: str, by_other_than: int | None = None) -> bool:
    others = User.objects.exclude(pk=by_other_than) if by_other_than else User.objects.all()
    return others.filter(same_text("username", username)).exists()


def username_reserved(username: str, by_other_than: int | None = None) -> bool:
    """Whether another login has the name, or a worker's login will need it."""
    workers = Worker.objects.filter(same_text("staff_number", username), user=None)
    return username_taken(username, by_other_than) or workers.exists()


def find_login(username: str) -> User | None:
    """A person's login, by its name in any case."""
    return find_by_text(User.objects.filter(service_token=None), "username", username)


def is_linked(user: User) -> bool:
    """Whether the login uses single sign-on, and so takes its roles from the provider at each login."""
    return bool(user.pk and User.objects.filter(pk=user.pk, socialaccount__isnull=False).exists())


def end_credentials(user: User, keeping: str | None = None) -> None:
    """End the login's code, API token and notifications, and its sessions but the one with the key `keeping`."""
    end_what_outlasts_a_session(user)
    sessions_of(user.pk).exclude(pk=keeping or "").delete()


def log_login_change(by: User | None, login: User, what: str) -> None:
    """A worker's login is named only by the entry's link to the worker, which an erasure leaves leading nowhere."""
    worker = Worker.objects.filter(user=login).first()
    detail = what if worker or by == login else f"{login.username}: {what}"
    AuditEntry.record(by, AuditEntry.Action.LOGIN, detail, worker=worker)


def taken_message(staff_number: str) -> str:
    return _("Worker %(number)s gets no login, because another login has that name.") % {"number": staff_number}


def email_recipients(users: QuerySet[User]) -> list[outbox.Recipient]:
    """Those of these logins that are not blocked and have an address, each in its own language."""
    rows = users.filter(is_active=True).values_list("pk", "email", "preferences__language")
    return [
        recipient
        for user_id, address, language in rows
        for recipient in outbox.by_email(address, language or settings.LANGUAGE_CODE, user_id)
    ]
