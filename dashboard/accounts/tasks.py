from django.contrib.sessions.backends.db import SessionStore

from core.background import task
from dashboard.submissions import clear_old_submissions


@task("chores", every_s=600)
def clear_expired() -> None:
    """Delete the sessions and the answers to forms that can no longer be used."""
    SessionStore.clear_expired()
    clear_old_submissions()
