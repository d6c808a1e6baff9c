"""Delivers the outbox from threads of its own, so that neither a long chore, the broker nor a dead server delays it."""

import logging
from threading import Event, Thread

from django.db import Error, connection
from django.db.models import Q

from core.jobs import carry_out
from core.models import Message, Priority
from core.outbox.sending import EMAIL, deliver

log = logging.getLogger(__name__)

LOOK_EVERY_S = 0.2
EMAILS_AT_ONCE = 4  # mail servers turn away a client that opens many connections
OTHERS_AT_ONCE = 24  # each holds a connection to the database
KEPT_FOR_URGENT = 12  # of those, so that digests to a dead gateway leave room for a call for help


class Courier:
    """Each address has at most one message under way, so one that hangs holds up only its own."""

    def __init__(self) -> None:
        self.under_way: dict[Thread, Message] = {}
        self.delivery_ended = Event()

    def run(self) -> None:
        while True:
            self.delivery_ended.clear()
            try:
                started = self.start_next()
            except Error as error:
                log.warning("The outbox cannot be read: %s", error)
                connection.close()
                started = False
            if not started:
                self.delivery_ended.wait(LOOK_EVERY_S)  # the next message to that address need not wait

    def start_next(self) -> bool:
        """Start delivering the most urgent message whose way is free, and say whether there was one."""
        self.under_way = {thread: message for thread, message in self.under_way.items() if thread.is_alive()}
        free = Message.objects.all()
        for message in self.under_way.values():
            free = free.exclude(transport=message.transport, address=message.address)
        emails = sum(message.transport == EMAIL for message in self.under_way.values())
        if emails >= EMAILS_AT_ONCE:
            free = free.exclude(transport=EMAIL)
        room = OTHERS_AT_ONCE - (len(self.under_way) - emails)
        if room <= 0:
            free = free.filter(transport=EMAIL)
        elif room <= KEPT_FOR_URGENT:
            free = free.filter(Q(transport=EMAIL) | Q(priority=Priority.LIVE))
        if not (claimed := free.claim(1)):
            return False
        thread = Thread(target=self._deliver, args=claimed, daemon=True)
        self.under_way[thread] = claimed[0]
        thread.start()
        return True

    def _deliver(self, message: Message) -> None:
        try:
            carry_out(message, deliver)
        finally:
            connection.close()
            self.delivery_ended.set()


def start_courier() -> None:
    Thread(target=Courier().run, daemon=True).start()
