from django.dispatch import Signal

# Sent inside the transaction that brings samples into timelines, with `device_id` and `recording`.
samples_stored = Signal()
