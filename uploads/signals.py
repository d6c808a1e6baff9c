"""What later packages can listen to. Each is sent inside the transaction that makes the change."""

from django.dispatch import Signal

# Samples came into timelines, or left them by a correction: with `device_id` and `recording`.
samples_stored = Signal()

# Retention deleted samples: with `device_id`, and `before`, the end of the newest of them.
samples_expired = Signal()
