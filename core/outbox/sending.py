"""Putting messages into the outbox, and delivering them."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from importlib import import_module
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import QuerySet
from django.urls import get_resolver
from django.utils import timezone, translation

from core.discovery import import_all
from core.jobs import carry_out_together
from core.models import Channel, Message, Priority
from core.models.outbox import GIVEN_UP_AFTER
from core.outbox.letter import Letter

EMAIL = "email"
BETWEEN_DIGESTS = timedelta(minutes=5)
HISTORY = timedelta(days=45)  # so that a monthly report's last outcome stays on its page

Composer = Callable[[Message], Letter | None]
_composers: dict[str, Composer] = {}


class Recipient(NamedTuple):
    transport: str
    address: str
    language: str
    user_id: int | None = None
    channel_id: int | None = None


def by_email(address: str, language: str, user_id: int | None = None) -> list[Recipient]:
    """The recipient at this email address; or nobody, if there is no address or the site has no mail server."""
    return [Recipient(EMAIL, address, language, user_id)] if address and settings.EMAIL_ENABLED else []


def kind(name: str) -> Callable[[Composer], Composer]:
    """Declare a kind of message, in a module called `letters`, by the function that writes its words.

    That runs just before each try, in the recipient's language. It gives None if there is nothing to say any more.
    """
    return lambda composer: _composers.setdefault(name, composer)


def send(kind: str, recipients: Iterable[Recipient], *, topic: str = "", urgent: bool = False, **details: Any) -> None:
    """Queue a message for each recipient, as part of the caller's transaction.

    Whoever already has a message of this kind and topic gets no second one. `details` are ids, never names or secrets.
    """
    priority = Priority.LIVE if urgent else Priority.BACKLOG
    now = timezone.now()
    messages = [
        Message(kind=kind, topic=topic, details=details, priority=priority, created=now, due=now, **recipient._asdict())
        for recipient in dict.fromkeys(recipients)
    ]
    Message.objects.bulk_create(messages, ignore_conflicts=True)


def add_to_digest(kind: str, recipient: Recipient, ids: list[int]) -> None:
    """Tell the recipient of these ids, in a message whose `details` list them as `ids`.

    The first goes at once. Whatever follows within a few minutes is gathered into one more message.
    """
    theirs = Message.objects.filter(kind=kind, transport=recipient.transport, address=recipient.address)
    theirs = theirs.exclude(priority=Priority.LIVE)  # an urgent message goes alone
    now = timezone.now()
    latest = theirs.filter(user=recipient.user_id, created__gt=now - GIVEN_UP_AFTER).order_by("pk").last()
    if latest and latest.due:  # join the digest that waits, unless the courier or another check has just taken it
        details = {"ids": [*latest.details["ids"], *ids]}
        if theirs.pending().filter(pk=latest.pk, claim=None, details=latest.details).update(details=details):
            return
    if latest and latest.sent:
        due = max(now, latest.sent + BETWEEN_DIGESTS)
    elif latest and latest.due:  # it is on its way
        due = now + BETWEEN_DIGESTS
    else:
        due = now
    Message.objects.create(kind=kind, details={"ids": ids}, created=now, due=due, **recipient._asdict())


def get_ready() -> None:
    """Load what delivering needs. On a busy machine that takes seconds, which the first call for help must not wait."""
    import_module("core.outbox.transports")
    import_all("letters")
    _ = get_resolver().reverse_dict  # for links


def deliver(messages: Sequence[Message]) -> None:
    """Deliver the messages of one claim in turn, and store what became of each."""
    carry_out_together(messages, _hand_over)


def _hand_over(message: Message) -> dict[str, Any]:
    """Write a message's words, and hand them to its transport. Gives the fields of its result."""
    from core.outbox.transports import TRANSPORTS  # their libraries stay out of the processes that only queue

    import_all("letters")
    with translation.override(message.language):
        if not (letter := _composers[message.kind](message)):
            return {}
        try:
            TRANSPORTS[message.transport](message, letter)
        except Exception:
            _mark_as_failing(message)
            raise
    if (failing := _channel_of(message).filter(failing=True)).exists():  # a read waits for no lock
        failing.update(failing=False)
    return {"sent": timezone.now()}


def _channel_of(message: Message) -> QuerySet[Channel]:
    if message.transport == EMAIL:
        return Channel.objects.filter(transport=EMAIL, user__in=[message.user_id])
    return Channel.objects.filter(pk__in=[message.channel_id])


def _mark_as_failing(message: Message) -> None:
    if message.transport == EMAIL and message.user_id:  # email has a channel only once there is something to store
        Channel.objects.get_or_create(transport=EMAIL, user_id=message.user_id)
    _channel_of(message).update(failing=True)


def trouble_with(transport: str) -> str:
    """Why this transport's newest tried message is held up, or "" if it is not."""
    tried = Message.objects.filter(transport=transport).exclude(sent=None, error="")
    newest = tried.order_by("-created").first()
    return newest.error if newest and newest.due else ""


def clear_history() -> None:
    Message.objects.filter(due=None, created__lt=timezone.now() - HISTORY).delete()
