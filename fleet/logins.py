"""Making and finding logins. A worker's username is their staff number."""

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core import outbox
from core.errors import Refusal
from core.search import same_text
from fleet.models import Worker


def new_login(username: str) -> User:
    """An unsaved login, which has no password until a login code is used."""
    return User(username=username, password=UNUSABLE_PASSWORD_PREFIX)


def username_taken(username: str, by_other_than: int | None = None) -> bool:
    others = User.objects.exclude(pk=by_other_than) if by_other_than else User.objects.all()
    return others.filter(same_text("username", username)).exists()


def taken_message(staff_number: str) -> str:
    return _("Worker %(number)s gets no login, because another login has that name.") % {"number": staff_number}


@transaction.atomic
def login_of(worker: Worker) -> User:
    """The worker's login. It is made if need be, but one that exists is never taken over."""
    if worker.user is None:
        if username_taken(worker.staff_number):
            raise Refusal(taken_message(worker.staff_number))
        user = new_login(worker.staff_number)
        user.save()
        worker.user = user
        worker.save(update_fields=["user"])
    return worker.user


def email_recipients(users: QuerySet[User]) -> list[outbox.Recipient]:
    """Those of these logins that are not blocked and have an address, each in its own language."""
    rows = users.filter(is_active=True).values_list("pk", "email", "preferences__language")
    return [
        recipient
        for user_id, address, language in rows
        for recipient in outbox.by_email(address, language or settings.LANGUAGE_CODE, user_id)
    ]
