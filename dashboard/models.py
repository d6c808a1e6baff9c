from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """One sending of a form, and the answer that it got. See `dashboard.submissions`."""

    fingerprint = models.CharField(primary_key=True, max_length=40)
    sent = models.DateTimeField(default=timezone.now, db_index=True)
    sealed_answer = models.BinaryField(null=True)  # None while the view is at work
