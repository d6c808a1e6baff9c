"""Importing a site's streets: a file becomes a draft, which is previewed and then accepted."""

from datetime import date, timedelta
from uuid import uuid4

import numpy as np
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Max
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from core import files
from core.background import wake
from core.clock import DAY
from core.errors import Refusal
from core.models import Priority
from fleet.models import Site
from matching.street_files import read_streets
from streets import beats, packing, rounds
from streets.models import Round, StreetMap
from streets.town import Town, town_from

LONGEST_LOOK_BACK = timedelta(days=92)


def draft_of(site: Site) -> StreetMap | None:
    return site.street_maps.filter(first_day=None).defer("packed_town").first()


def start(site: Site, file: UploadedFile, crs: str) -> StreetMap:
    """Queue a file to be read. It takes the place of any other draft, since each builds on the newest map."""
    name = default_storage.save(f"streets/{uuid4().hex}", file)
    with transaction.atomic():
        Site.objects.select_for_update(no_key=True).get(pk=site.pk)
        discard_draft(site)
        wake("streets.tasks.read_street_files")
        return site.street_maps.create(file=name, file_name=str(file.name)[-200:], crs=crs)


@transaction.atomic
def discard_draft(site: Site) -> None:
    drafts = site.street_maps.filter(first_day=None)
    files.discard(filter(None, drafts.values_list("file", flat=True)))
    drafts.delete()


def read(draft: StreetMap) -> None:
    former = StreetMap.objects.in_use(draft.site_id).first()
    street_file = read_streets(files.read(str(draft.file.name), bytes), draft.crs)
    packed_town = town_from(street_file, former.town if former else None).pack()
    with transaction.atomic():
        facts = {name: getattr(street_file, name) for name in ("from_openstreetmap", "pavements", "left_out")}
        if draft.finish(file="", packed_town=packed_town, **facts):
            files.discard([str(draft.file.name)])


def earliest_day(site: Site) -> date:
    """How far back a new import can be used: not beyond the trails, nor the import before it.

    A round whose worker was erased has no trail to match again, so its streets would turn from swept to missed.
    """
    former = StreetMap.objects.in_use(site).first()
    limits = [site.today() - LONGEST_LOOK_BACK, rounds.first_whole_date(site), former.first_day if former else None]
    if last_erased := Round.objects.filter(site=site, worker=None).aggregate(last=Max("date"))["last"]:
        limits.append(last_erased + DAY)
    return min(max(filter(None, limits)), site.today())


def lost_from_beats_m(site: Site, town: Town) -> float:
    """The length of the beats' streets that nothing in a draft stands in place of."""
    in_beats = beats.all_segments(beats.current(site))
    return float(town.length_m[np.setdiff1d(in_beats, town.predecessor)].sum())


@transaction.atomic
def accept(draft: StreetMap, first_day: date) -> None:
    """Use the draft from this day on. The days since then are matched again, and earlier ones stay as they were."""
    site = Site.objects.select_for_update(no_key=True).get(pk=draft.site_id)
    if not (earliest := earliest_day(site)) <= first_day <= site.today():
        raise Refusal(_("Choose a day from %(since)s to today.") % {"since": date_format(earliest)})
    if not StreetMap.objects.filter(pk=draft.pk, first_day=None, file="").update(first_day=first_day):
        raise Refusal(_("This import is no longer waiting to be accepted."))

    beats.carry_over(site, draft.town, first_day)
    successors = draft.town.successors_by_segment()
    for sweep in site.recorded_sweeps.filter(date__gte=first_day):
        segments = (new for old in sweep.segments.tolist() for new in successors.get(old, ()))
        sweep.packed_segments = packing.pack_segments(segments)
        sweep.save(update_fields=["packed_segments"])

    rounds.match_again(Round.objects.filter(site=site, date__gte=first_day), Priority.REPROCESS)
    days = rounds.days_of(site).filter(date__gte=first_day).order_by("-date")
    rounds.add_rounds(site.pk, days.values_list("worker", "date", "end", "crew"), Priority.REPROCESS)
