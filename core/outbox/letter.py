from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Attachment(NamedTuple):
    name: str
    content: bytes
    media_type: str


class Letter(NamedTuple):
    """The words of a message, as plain text. Each transport uses the parts that it can carry."""

    subject: str
    body: str
    attachments: Sequence[Attachment] = ()
    link: str = ""  # the page that it is about, as a whole address
    brief: str = ""  # for locked screens and other people's servers: the least personal data that serves
    event: str = ""  # for webhooks: the type
    facts: Mapping[str, Any] = {}  # and the data

    @property
    def short_body(self) -> str:
        return self.brief or self.body

    @property
    def subject_line(self) -> str:
        """The subject on one line, whatever users typed into the names in it."""
        return " ".join(self.subject.split())
