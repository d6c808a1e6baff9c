from django.dispatch import Signal

# Sent inside an import's transaction, whose bulk writes send no model signals. It names the new `memberships` and
# `assignments`, and `since`: for each worker's id, the first day that may have changed.
imported = Signal()
