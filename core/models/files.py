"""What the site notes about its stored files. `core.files` keeps both tables."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.models.jobs import Job, Jobs

CONTENTS = {
    "samples": gettext_lazy("Samples"),
    "positions": gettext_lazy("Positions"),
    "answers": gettext_lazy("A model's answers"),
    "models": gettext_lazy("A model"),
    "labelled": gettext_lazy("A labelled recording"),
}


class Loss(models.Model):
    """A stored file that something needed, and found missing or damaged."""

    class Fault(models.TextChoices):
        MISSING = "missing", gettext_lazy("Missing")
        DAMAGED = "damaged", gettext_lazy("Damaged")

    name = models.CharField(max_length=200, primary_key=True)  # in the storage
    problem = models.CharField(max_length=10, choices=Fault)
    about = models.CharField(max_length=200, blank=True)  # such as a watch and a date; never a person's name
    noticed = models.DateTimeField(default=timezone.now)

    @property
    def contents(self) -> str:
        """What the file held, in words."""
        folder = self.name.partition("/")[0]
        kind = str(CONTENTS.get(folder, _("A file")))
        return f"{kind}: {self.about}" if self.about else kind


class DiscardedFile(Job):
    """A stored file that no row needs any more. The row goes when the file has gone."""

    name = models.CharField(max_length=200)

    objects = Jobs.as_manager()

    def describe(self) -> str:
        return _("Deleting the file %(name)s") % {"name": self.name}
