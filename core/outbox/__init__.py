"""The outbox: every message leaves the site through it, as a job for each recipient with a visible outcome."""

from core.outbox.channels import announce, by_channel, webhooks_for
from core.outbox.letter import Attachment, Letter
from core.outbox.sending import Recipient, add_to_digest, by_email, clear_history, kind, send, trouble_with

__all__ = [
    "Attachment",
    "Letter",
    "Recipient",
    "add_to_digest",
    "announce",
    "by_channel",
    "by_email",
    "clear_history",
    "kind",
    "send",
    "trouble_with",
    "webhooks_for",
]
