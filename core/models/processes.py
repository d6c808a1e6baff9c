"""What the site's processes note about themselves and their machine."""

from django.db import models
from django.utils import timezone


class Wakeup(models.Model):
    """A task's messages. While `sent` says that one is on its way, nobody sends another."""

    task = models.CharField(max_length=100, primary_key=True)
    sent = models.DateTimeField()
    arrived = models.DateTimeField(null=True)  # shows that the broker delivers


class Heartbeat(models.Model):
    """When a process of this kind (recognition, training, chores or beat) last showed that it is alive."""

    process = models.CharField(max_length=20, primary_key=True)
    seen = models.DateTimeField()


class DiskReading(models.Model):
    taken = models.DateTimeField(default=timezone.now)
    free = models.BigIntegerField()  # bytes
