"""What later packages can listen to. Each is sent inside the transaction that makes the change."""

from django.dispatch import Signal

# Samples came into timelines, or left them by a correction: with `device_id` and `recording`.
samples_stored = Signal()

# Retention deleted samples: with `device_id`, and `before`, the end of the newest of them.
samples_expired = Signal()

# Positions came into a trail, or left it by a correction: with `device_id`, and `start` and `end` within one UTC day.
positions_stored = Signal()

# A call for help or a fall arrived, and is no repeat: with `event`.
event_stored = Signal()
