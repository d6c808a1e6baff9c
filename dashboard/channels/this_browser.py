"""The notifications of the browser that is logged in. Its session remembers which channel they go by."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth import user_logged_out
from django.db.models import QuerySet
from django.dispatch import receiver
from django.http import HttpRequest

from core.models import Channel

SESSION_KEY = "push channel"


def remember_channel(request: HttpRequest, channel: Channel) -> None:
    request.session[SESSION_KEY] = channel.pk


def browser_channel(request: HttpRequest) -> QuerySet[Channel]:
    """This browser's channel, if it has one."""
    return Channel.objects.filter(pk=request.session.get(SESSION_KEY, 0), transport=Channel.Transport.PUSH)


@receiver(user_logged_out)
def end_push_on_logout(request: HttpRequest, **_: Any) -> None:
    """Phones are shared, and a notification names a worker."""
    browser_channel(request).delete()


@contextmanager
def keeping_notifications(request: HttpRequest) -> Iterator[None]:
    """For a block that ends all of a login's notifications, while this browser stays logged in."""
    own = list(browser_channel(request))
    yield
    Channel.objects.bulk_create(own, ignore_conflicts=True)
