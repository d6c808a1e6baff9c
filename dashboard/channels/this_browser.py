"""The notifications of the browser that is logged in."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.http import HttpRequest

from core.models import Channel
from dashboard.channels.adding import THIS_BROWSER


@contextmanager
def keeping_notifications(request: HttpRequest) -> Iterator[None]:
    """For a block that ends all of a login's notifications, while this browser stays logged in."""
    own = list(Channel.objects.filter(pk=request.session.get(THIS_BROWSER, 0), transport=Channel.Transport.PUSH))
    yield
    Channel.objects.bulk_create(own, ignore_conflicts=True)
