"""The outbox: every message leaves the site through it, as a job for each recipient with a visible outcome."""

from core.outbox.letter import Attachment, Letter
from core.outbox.sending import Recipient, by_email, clear_history, deliver_due, kind, send, transport, trouble_with

__all__ = [
    "Attachment",
    "Letter",
    "Recipient",
    "by_email",
    "clear_history",
    "deliver_due",
    "kind",
    "send",
    "transport",
    "trouble_with",
]
