"""Strikes a worker's name, staff number and login from the text that outlives them."""

import re
from collections.abc import Iterator
from typing import TypeAlias
from urllib.parse import quote

from django.apps import apps
from django.db.models import Model, Q, TextField
from django.db.models.fields import CharField

from fleet.models import AuditEntry, Worker
from fleet.models.audit import AuditNote
from registry.models import ModelVersion
from timelines.models import Block, Day

STRUCK = "[erased]"
USERNAME_LENGTH = 150  # a column of this length holds a copy of a username
# Besides every TextField, these hold text that a person or a watch chose.
NAMES = [
    "admin.LogEntry.object_repr",
    "registry.ModelVersion.name",
    "training.LabelledFile.name",
    "training.Run.name",
    "uploads.FileImport.name",
    "uploads.WatchSession.name",
]
Text: TypeAlias = "CharField[str, str] | TextField[str, str]"
TEXT_APPS = {"admin", "fleet", "uploads", "registry", "timelines", "training", "rights"}


def clear_details(worker: Worker) -> None:
    """The log still says who did what and when, to a record that is now only a number."""
    about = AuditEntry.objects.filter(worker=worker)
    AuditNote.objects.filter(pk__in=about.values("note")).exclude(detail="").update(detail="")


def strike(worker: Worker) -> None:
    clear_details(worker)
    if worker.user:
        _strike_login(worker.user.pk, worker.user.username)
    mention = pattern_for(worker)
    for version in ModelVersion.objects.only("people"):  # one from the command line names its training files
        if (people := [mention.sub(STRUCK, name) for name in version.people]) != version.people:
            ModelVersion.objects.filter(pk=version.pk).update(people=people)
    for model, field in _free_text():
        rows = model._base_manager.exclude(**{field.name: ""}).order_by().values_list("pk", field.name)
        for pk, text in [row for row in rows.iterator() if mention.search(row[1] or "")]:
            struck = mention.sub(STRUCK, text)
            if isinstance(field, CharField):  # it must still fit, and a session's name must stay unique
                struck = f"{struck[: (field.max_length or 0) - 20]} {pk}"
            model._base_manager.filter(pk=pk).update(**{field.name: struck})


def pattern_for(worker: Worker) -> re.Pattern[str]:
    """As whole words, also as they stand in an address or a file's name."""
    words = worker.name.split()
    spellings = {r"(?:[\s_+.-]|%20)+".join(map(re.escape, parts)) for parts in (words, map(quote, words)) if words}
    number = re.escape(worker.staff_number)
    if re.fullmatch(r"[1-9]\d{0,2}", worker.staff_number):  # in prose, 12 is more likely minutes than a worker
        spellings.add(rf"(?:(?<=workers/)|(?<=worker=)|(?<=q=)|(?<=[Ww]orker )){number}")
    else:
        spellings |= {number, re.escape(quote(worker.staff_number))}
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    # Chinese has no spaces, so only Latin letters and digits carry a word on. So does the rest of a date or a time.
    return re.compile(rf"(?<![a-zà-ž0-9])(?<!\d[:.-])(?:{longest_first})(?![a-zà-ž0-9]|[:.-]\d)", re.IGNORECASE)


def _strike_login(user_id: int, username: str) -> None:
    """A foreman's corrections of others stay in force, without the name."""
    theirs = AuditEntry.objects.filter(user=user_id, crew_count__isnull=False)
    AuditNote.objects.filter(pk__in=theirs.values("note")).update(username=STRUCK)
    for model, field in _fields():
        if isinstance(field, CharField) and field.max_length == USERNAME_LENGTH:
            model._base_manager.filter(Q((field.name, username))).update(**{field.name: STRUCK})


def _free_text() -> Iterator[tuple[type[Model], Text]]:
    return ((model, field) for model, field in _fields() if isinstance(field, TextField) or str(field) in NAMES)


def _fields() -> Iterator[tuple[type[Model], Text]]:
    """Found, not listed, so that a new table's text is covered too. Blocks and days hold only a program's errors."""
    for model in apps.get_models():
        if model._meta.app_label in TEXT_APPS and model not in (Block, Day):
            yield from ((model, field) for field in model._meta.fields if isinstance(field, CharField | TextField))
