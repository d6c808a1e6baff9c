from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from core.background import task
from dashboard.models import CacheEntry
from dashboard.submissions import clear_old_submissions


@task("chores", every_s=600)
def clear_expired() -> None:
    """Delete the sessions, answers to forms and counts of failed logins that are past their time."""
    SessionStore.clear_expired()
    clear_old_submissions()
    CacheEntry.objects.filter(expires__lt=timezone.now()).delete()
