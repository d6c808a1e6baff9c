"""Each task imports its work only once there is some, which spares a site without streets the matcher's memory."""

from django.utils import timezone

from core.background import task, wake
from core.jobs import work_through
from core.models import Priority
from streets.models import Round, StreetDay, StreetMap
from timelines.models import Block

EVERY_S = 10
LIVE_TURN_S = 1
TURN_S = 2


@task("recognition", every_s=EVERY_S)
def match_rounds() -> None:
    """One short turn. Recognition comes first, and a round that waits is matched once for all that came meanwhile.

    Every upload makes its round stale, so today's rounds take turns in a tenth of one core, the longest waiting
    first. Older ones get another turn at once, unless samples wait.
    """
    live = Round.objects.filter(priority=Priority.LIVE)
    older = Round.objects.filter(priority__gt=Priority.LIVE)
    days = StreetDay.objects.exclude(rests_until__gt=timezone.now()).defer("packed_cover", "packed_sweeps")
    if not Round.objects.due_now().exists() and not days.due_now().exists():
        return
    from streets import cover, rounds

    rounds.match_due(live, LIVE_TURN_S)
    rounds.match_due(older, TURN_S)
    work_through(days, cover.add_up, TURN_S / 2)
    if older.due_now().exists() and not Block.objects.due_now().exists():
        wake("streets.tasks.match_rounds")


@task("training", every_s=60)
def read_street_files() -> None:
    if StreetMap.objects.due_now().exists():
        from streets import importing

        work_through(StreetMap.objects.all(), importing.read)
