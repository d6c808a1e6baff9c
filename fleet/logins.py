"""A worker's username is their staff number."""

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.models import Worker


def new_login(username: str) -> User:
    """Unsaved, and without a password until a login code is used."""
    return User(username=username, password=UNUSABLE_PASSWORD_PREFIX)


def username_taken(username: str, by_other_than: int | None = None) -> bool:
    others = User.objects.exclude(pk=by_other_than) if by_other_than else User.objects.all()
    return others.filter(username__iexact=username).exists()


def taken_message(staff_number: str) -> str:
    return _("Worker %(number)s gets no login, because another login has that name.") % {"number": staff_number}


@transaction.atomic
def login_of(worker: Worker) -> User:
    """Creates it if need be, but never takes over a login that exists."""
    if worker.user is None:
        if username_taken(worker.staff_number):
            raise Refusal(taken_message(worker.staff_number))
        user = new_login(worker.staff_number)
        user.save()
        worker.user = user
        worker.save(update_fields=["user"])
    return worker.user
