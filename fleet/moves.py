"""A worker joins, changes or leaves a crew."""

from datetime import date
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from core.clock import DAY
from core.errors import Refusal
from fleet.models import Crew, Membership, Site, Worker


class Stay(NamedTuple):
    first_day: date
    last_day: date | None
    crew_id: int


def with_move(stays: list[Stay], crew_id: int | None, day: date) -> list[Stay]:
    """A move holds until the next recorded one. Another move on the same day corrects it."""
    moves: dict[date, int | None] = {stay.last_day + DAY: None for stay in stays if stay.last_day}
    moves |= {stay.first_day: stay.crew_id for stay in stays}
    moves[day] = crew_id
    result: list[Stay] = []
    current = None
    for since, crew in sorted(moves.items()):
        if crew == current:
            continue
        if current is not None:
            result[-1] = result[-1]._replace(last_day=since - DAY)
        if crew is not None:
            result.append(Stay(since, None, crew))
        current = crew
    return result


def stay_of(membership: Membership) -> Stay:
    return Stay(membership.first_day, membership.last_day, membership.crew_id)


def refuse_other_zone(worker: Worker, site: Site) -> None:
    """A worker's days follow one time zone, so such a move would shift all their earlier shifts."""
    if site.time_zone != worker.site.time_zone:
        raise Refusal(_("That crew is in another time zone. Enrol the worker there under a new staff number."))


@transaction.atomic
def move(worker: Worker, crew: Crew | None, day: date) -> None:
    """Without a crew, the worker has left from that day on."""
    Worker.objects.select_for_update().get(pk=worker.pk)
    if crew:
        refuse_other_zone(worker, crew.site)
    rows = {(row.first_day, row.crew_id): row for row in worker.memberships.all()}
    stays = with_move([stay_of(row) for row in rows.values()], crew.pk if crew else None, day)
    for first_day, last_day, crew_id in stays:
        row = rows.pop((first_day, crew_id), None) or Membership(worker=worker, crew_id=crew_id, first_day=first_day)
        if not row.pk or row.last_day != last_day:
            row.last_day = last_day
            row.save()
    for row in rows.values():
        row.delete()
    if latest := worker.memberships.order_by("first_day").last():
        worker.site = latest.crew.site
        worker.save(update_fields=["site"])
