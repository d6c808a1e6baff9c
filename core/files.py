"""Reading and deleting stored files.

A file that is missing or damaged raises `LostFile`, and is listed on the System page until it is back or no longer
needed. A storage that cannot be reached raises OSError, which says nothing against any one file.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import LostFile, Refusal
from core.jobs import work_through
from core.models import DiscardedFile, Loss

Parsed = TypeVar("Parsed")

BATCH = 500  # SQLite limits the number of values in a query
DRAFT_KEPT_FOR = timedelta(minutes=10)


def read(name: str, parse: Callable[[bytes], Parsed], about: str = "", row: QuerySet[Any] | None = None) -> Parsed:
    """What `parse` makes of a stored file. It must raise ValueError for bytes that are not as they were written.

    If the file has just gone with the `row` that named it, this raises that row's DoesNotExist.
    """
    try:
        with default_storage.open(name) as file:
            data = file.read()
    except FileNotFoundError:
        if row is not None:
            row.get()
        raise lost(name, Loss.Fault.MISSING, about) from None
    try:
        return parse(data)
    except ValueError as error:
        raise lost(name, Loss.Fault.DAMAGED, about) from error


def write_draft(name: str, data: bytes) -> DiscardedFile:
    """Write a file that no row names yet. Unless `keep` follows soon, it is deleted, so a crash leaves nothing."""
    draft = DiscardedFile.objects.create(name=name, due=timezone.now() + DRAFT_KEPT_FOR)
    default_storage.save(name, ContentFile(data))
    return draft


def keep(draft: DiscardedFile) -> bool:
    """Call this in the transaction that names a draft in a row. It says whether the file is still there."""
    untouched, _by_model = DiscardedFile.objects.filter(pk=draft.pk, due=draft.due).delete()
    return bool(untouched)


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """A temporary copy of a stored file, for readers that need a path. A file in S3 has none."""
    if not name:  # a job whose file was deleted when it failed, and that an admin has tried again
        raise Refusal(_("The file is no longer kept. Import it again."))
    with TemporaryDirectory() as folder:
        path = Path(folder, "The file")  # as refusals call it; pages show its name beside them
        try:
            with default_storage.open(name) as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        except FileNotFoundError:
            raise lost(name, Loss.Fault.MISSING) from None
        yield path


def lost(name: str, problem: Loss.Fault, about: str = "") -> LostFile:
    """List a file as lost, and give the error to raise."""
    # A full disk must not turn the noting of one fault into another.
    with suppress(DatabaseError), transaction.atomic():
        Loss.objects.get_or_create(name=name, defaults={"problem": problem, "about": about[:200]})
    if problem == Loss.Fault.MISSING:
        return LostFile(_("The stored file %(name)s is missing.") % {"name": name})
    return LostFile(_("The stored file %(name)s is damaged.") % {"name": name})


def forget_restored() -> None:
    """Take the files that were put back off the list. One that is still damaged returns when it is next read."""
    for loss in Loss.objects.iterator():
        with suppress(FileNotFoundError):
            modified = default_storage.get_modified_time(loss.name)
            if loss.problem == Loss.Fault.MISSING or modified > loss.noticed:
                loss.delete()


def discard(names: Iterable[str]) -> None:
    """Delete these files once the current transaction has committed. After a crash or an outage, a job does it."""
    discarded = DiscardedFile.objects.bulk_create(DiscardedFile(name=name) for name in set(names))
    for first in range(0, len(discarded), BATCH):
        transaction.on_commit(partial(_delete, *discarded[first : first + BATCH]), robust=True)


def clear_discarded(seconds: float = inf) -> bool:
    """Delete the discarded files that are still there, and say whether all have gone."""
    work_through(DiscardedFile.objects.all(), _delete, seconds)
    return not DiscardedFile.objects.exists()


def _delete(*files: DiscardedFile) -> None:
    for file in files:
        default_storage.delete(file.name)
    with transaction.atomic():
        Loss.objects.filter(name__in=[file.name for file in files]).delete()
        DiscardedFile.objects.filter(pk__in=[file.pk for file in files]).delete()
