"""Counts what each person's labels are worth once they meet the samples, and says what is still short."""

from datetime import timedelta
from time import monotonic
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, F, Q, Sum
from django.utils import timezone

from registry.activities import State, legend
from registry.models import Activity
from training import sides
from training.material import material_of
from training.models import Person, Tally
from training.weighting import seconds_by_activity

WANTED_S, WANTED_PEOPLE = 20 * 60, 5  # of each activity, to learn from: a rule of thumb, and no limit


class Stock(NamedTuple):
    state: State
    learn_s: int = 0
    people: int = 0
    check_s: int = 0

    @property
    def short_s(self) -> int:
        return max(WANTED_S - self.learn_s, 0)

    @property
    def short_people(self) -> int:
        return max(WANTED_PEOPLE - self.people, 0)


def stock() -> list[Stock]:
    """Of each activity."""
    kept_out, taught = Q(person__kept_out=True), Q(person__kept_out=False) | Q(person__kept_out=None)
    sums = Tally.objects.values_list("activity").annotate(
        learn_s=Sum(F("labelled_s") + F("corrected_s"), filter=taught, default=0),
        people=Count("person", filter=taught),
        check_s=Sum("labelled_s", filter=kept_out, default=0),
    )
    found = {activity: figures for activity, *figures in sums}
    return [Stock(state, *found.get(code, ())) for code, state in legend().items() if state.kind]


def recount_due(for_s: float = float("inf")) -> None:
    sides.add_new_people()
    until = monotonic() + for_s
    for person in Person.objects.filter(recount__lte=timezone.now()).order_by("recount").select_related("worker__site"):
        recount(person)
        if monotonic() > until:
            return


def recount(person: Person) -> None:
    # Put off first: an edit made meanwhile brings it forward again, and a count that fails holds up no other.
    row, now = Person.objects.filter(pk=person.pk), timezone.now()
    row.update(recount=now + timedelta(days=1))  # samples also expire
    material = material_of(person)
    labelled, corrected = seconds_by_activity(material.labelled), seconds_by_activity(material.corrected)
    ids = dict(Activity.objects.values_list("name", "id"))
    tallies = {(ids[name], labelled[name], corrected[name]) for name in labelled + corrected}
    enough = labelled.total() >= sides.FEWEST_CHECK_S and len(labelled) >= sides.FEWEST_CHECK_ACTIVITIES
    with transaction.atomic():
        if not row.update(missing_s=material.missing_s, checkable=enough and not person.public):
            return  # erased meanwhile
        if tallies != set(person.tallies.values_list("activity", "labelled_s", "corrected_s")):
            person.tallies.all().delete()
            Tally.objects.bulk_create(
                Tally(person=person, activity_id=activity, labelled_s=labelled_s, corrected_s=corrected_s)
                for activity, labelled_s, corrected_s in tallies
            )
            row.update(changed=timezone.now())
        if enough and not person.public:
            sides.take_turn(person)
        if material.missing_s and person.worker and person.worker.labels.during(now - timedelta(days=2), None).exists():
            soon = now + timedelta(minutes=1)  # the watch has yet to send them
            row.filter(recount__gt=soon).update(recount=soon)
