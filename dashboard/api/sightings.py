"""Finding changes that no stamp tells of, by comparing a list with what its reader was last shown.

A change counts from when it is noticed, which is never before it was made. So it cannot be missed, whatever made it
and however late: a query that sets no stamp, a cascade, a summary that waited for hours, or the passing of time.
"""

from collections.abc import Mapping
from datetime import datetime
from hashlib import blake2b

import orjson
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core import bulk
from core.clock import EPOCH
from dashboard.models import ListReader, Sighting


def digest(value: object) -> int:
    """A number that stands for the value, and fits a BigIntegerField."""
    text = orjson.dumps(value, default=str, option=orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS)
    return int.from_bytes(blake2b(text, digest_size=8).digest(), signed=True)


def list_reader(user: User, list_name: str, circumstances: object, *, has_stamps: bool) -> ListReader:
    """The user as a reader of this list, with a new `all_changed_at` if their circumstances are not as they were."""
    current = digest(circumstances)
    # Without stamps, nothing is known of the time before a first reading, which may have been another token's.
    if_new = {"circumstances": current, "all_changed_at": EPOCH if has_stamps else timezone.now()}
    reader, _ = ListReader.objects.get_or_create(user=user, list_name=list_name, defaults=if_new)
    if reader.circumstances != current:
        reader.circumstances = current
        reader.all_changed_at = timezone.now()
        reader.save()
    return reader


@transaction.atomic
def notice(reader: ListReader, digests: Mapping[int, int], *, whole: bool) -> datetime:
    """Stamp the rows whose digest, by id, is not the one last seen. Gives a moment that no later stamp precedes.

    If these are the `whole` list, a row that is no longer among them is stamped too.
    """
    ListReader.objects.select_for_update().get(pk=reader.pk)  # several programs may share a token
    now = timezone.now()
    sightings = reader.sightings.all() if whole else reader.sightings.filter(row_id__in=list(digests))
    unseen = dict(digests)
    differing = []
    for pk, row_id, last_seen in sightings.values_list("pk", "row_id", "digest"):
        current = unseen.pop(row_id, None)
        if current != last_seen:
            differing.append({"id": pk, "digest": current, "at": now})
    if differing:
        bulk.update(Sighting, differing, ["digest", "at"])
    new = [{"reader_id": reader.pk, "row_id": row_id, "digest": first, "at": now} for row_id, first in unseen.items()]
    bulk.insert(Sighting, new)
    return now
