"""The errors that mean something to users, and to the job queue."""

from collections.abc import Iterator
from contextlib import contextmanager


class Refusal(Exception):
    """Input that cannot be used. The message is one line for the user, and names the cause."""


class LostFile(Refusal):
    """A stored file is missing or damaged. It can come back, from a backup or a resend, so a job tries again later."""


class Outage(OSError):
    """Something that the site depends on cannot serve it now. The message says so in plain words."""


@contextmanager
def naming_file(name: object) -> Iterator[None]:
    """Put a file's name before the message of any refusal, which keeps its type."""
    try:
        yield
    except Refusal as refusal:
        refusal.args = (f"{name}: {refusal}",)
        raise
