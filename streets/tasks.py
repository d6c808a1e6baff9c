"""Each task imports its work only once there is some, which spares a site without streets the matcher's memory."""

from core.background import task, wake
from core.jobs import work_through
from streets.models import Round, StreetDay, StreetMap
from timelines.models import Block

TURN_S = 3


@task("recognition", every_s=10)
def match_rounds() -> None:
    """One short turn, and another at once only if no samples wait.

    Recognition comes first, and a round that waits is matched once for all the uploads that came meanwhile.
    """
    if not Round.objects.due_now().exists() and not StreetDay.objects.due_now().exists():
        return
    from streets import cover, rounds

    work_through(Round.objects.all(), rounds.match_round, TURN_S)
    work_through(StreetDay.objects.defer("packed_cover", "packed_sweeps"), cover.add_up, TURN_S / 3)
    if Round.objects.due_now().exists() and not Block.objects.due_now().exists():
        wake("streets.tasks.match_rounds")


@task("training", every_s=60)
def read_street_files() -> None:
    if StreetMap.objects.due_now().exists():
        from streets import importing

        work_through(StreetMap.objects.all(), importing.read)
