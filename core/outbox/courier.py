"""Delivers the outbox from threads of its own, so that neither a long chore, the broker nor a dead server delays it."""

import logging
import sys
from threading import Event, Thread
from time import monotonic
from typing import NamedTuple

from django.db import connection
from django.db.models import Q

from core.models import Jobs, Message, Priority
from core.outbox.sending import EMAIL, deliver, get_ready

log = logging.getLogger(__name__)

LOOK_EVERY_S = 0.2
# Each delivery holds a connection to the database.
MOST_EMAILS = 16
MOST_OTHERS = 24
# Mail servers turn away a client that opens many connections, so more go at once only beside emails that hang.
EMAILS_AT_ONCE = 4
HANGS_AFTER_S = 1
URGENT_TOGETHER = 50  # to one address, under one claim


class MessageUnderWay(NamedTuple):
    message: Message
    began: float  # by the monotonic clock


class Courier:
    """Each address has at most one message under way, so one that hangs holds up only its own."""

    def __init__(self) -> None:
        self.under_way: dict[int, MessageUnderWay] = {}  # by id; each delivery removes its own
        self.delivery_ended = Event()

    def run(self) -> None:
        while True:
            self.delivery_ended.clear()
            try:
                started = self.start_next()
            except Exception as error:  # nothing would start this thread again, and calls for help depend on it
                log.warning("The outbox cannot be delivered now: %r", error)
                connection.close()
                started = False
            if not started:
                self.delivery_ended.wait(LOOK_EVERY_S)  # the next message to that address need not wait

    def start_next(self) -> bool:
        """Start delivering the most urgent message whose way is free, and say whether there was one."""
        if not (claimed := self._claim_next()):
            return False
        message = claimed[0]
        self.under_way[message.pk] = MessageUnderWay(message, monotonic())
        try:
            Thread(target=self._deliver, args=[claimed], daemon=True).start()
        except RuntimeError:  # the machine allows no more threads; the message is due again when its lease ends
            del self.under_way[message.pk]
            raise
        return True

    def _claim_next(self) -> list[Message]:
        """The first message that is free to go and, if it is urgent, the other urgent ones to its address."""
        free = self._free_to_go()
        if not (first := free.in_turn().first()):
            return []
        return _urgent_to_address_of(first).claim(URGENT_TOGETHER) if first.urgent else free.claim(1)

    def _free_to_go(self) -> Jobs[Message]:
        """The messages for which there is room now."""
        deliveries = list(self.under_way.values())
        free = Message.objects.all()
        for message, _began in deliveries:
            free = free.exclude(transport=message.transport, address=message.address)

        emails = [delivery for delivery in deliveries if delivery.message.transport == EMAIL]
        if sum(monotonic() - email.began < HANGS_AFTER_S for email in emails) >= EMAILS_AT_ONCE:
            free = free.exclude(transport=EMAIL)
        free = _within_limit(free, Q(transport=EMAIL), len(emails), MOST_EMAILS)
        return _within_limit(free, ~Q(transport=EMAIL), len(deliveries) - len(emails), MOST_OTHERS)

    def _deliver(self, claimed: list[Message]) -> None:
        """Deliver these messages and, while their address answers quickly, the urgent ones that have come for it.

        A new thread for each would have to connect to the database anew.
        """
        first = claimed[0]
        turn_ends = self.under_way[first.pk].began + HANGS_AFTER_S
        try:
            deliver(claimed)
            while monotonic() < turn_ends and (claimed := _urgent_to_address_of(first).claim(URGENT_TOGETHER)):
                deliver(claimed)
        finally:
            del self.under_way[first.pk]
            self.delivery_ended.set()
            connection.close()


def _urgent_to_address_of(message: Message) -> Jobs[Message]:
    return Message.objects.filter(transport=message.transport, address=message.address, priority=Priority.LIVE)


def _within_limit(messages: Jobs[Message], limited: Q, under_way: int, most: int) -> Jobs[Message]:
    """Half the room is kept for urgent messages, so that digests to a dead server leave some for a call for help."""
    if under_way >= most:
        return messages.exclude(limited)
    if under_way >= most / 2:
        return messages.filter(~limited | Q(priority=Priority.LIVE))
    return messages


def start_courier() -> None:
    # In the courier's thread, an error here would end all delivery unseen, and these imports would race with Celery's.
    get_ready()
    # After each query a delivery must win Python's lock back from whatever chore is running, by default in 5 ms.
    sys.setswitchinterval(0.0005)
    Thread(target=Courier().run, daemon=True).start()
