"""Who teaches a model, and who judges it. Nobody does both."""

from django.db.models import Exists, OuterRef, QuerySet

from fleet.models import Worker
from registry.models import ModelVersion
from timelines.models.corrections import Correction
from training.models import Label, Person

ONE_IN = 4
FEWEST_CHECK_S, FEWEST_CHECK_ACTIVITIES = 120, 2  # of one person, for a score on them to mean anything


def add_new_people() -> None:
    for source in (Label.objects.all(), Correction.objects.all()):
        new = Worker.objects.filter(Exists(source.filter(worker=OuterRef("pk"))), labelled_person=None)
        Person.objects.bulk_create([Person(worker=worker) for worker in new], ignore_conflicts=True)


def take_turn(person: Person) -> None:
    """The third person to have enough labels is kept out of all training, then every fourth. This is decided once."""
    before = list(Person.objects.exclude(kept_out=None).values_list("kept_out", flat=True))
    wanted = (len(before) + 2) // ONE_IN
    # Someone whom a model has learnt from already cannot take the turn, so it passes to the next.
    Person.objects.filter(pk=person.pk, kept_out=None).update(
        kept_out=Exists(Person.objects.filter(pk=person.pk, trained=False)) if sum(before) < wanted else False
    )


def release(person: Person) -> None:
    """Let training use someone who was kept out. The next new person takes their place."""
    Person.objects.filter(pk=person.pk, kept_out=True).update(kept_out=False)


def teachers() -> QuerySet[Person]:
    """Marked before they are read, so that none of them can be kept out while the training runs."""
    Person.objects.exclude(kept_out=True).filter(tallies__isnull=False).update(trained=True)
    return Person.objects.exclude(kept_out=True).filter(trained=True).select_related("worker__site").order_by("pk")


def judges(*versions: ModelVersion) -> list[Person]:
    """Those with enough labels whom none of these versions trained on."""
    people = Person.objects.filter(checkable=True).select_related("worker__site").order_by("pk")
    named = [(version, {name.casefold() for name in version.people}) for version in versions]
    return [person for person in people if not any(_may_know(*each, person) for each in named)]


def _may_know(version: ModelVersion, names: set[str], person: Person) -> bool:
    if version.trained_on is not None:
        return person.key in names
    # The command line calls a person what their file does, and may name nobody.
    aliases = {person.key, person.name.casefold(), person.worker.staff_number.casefold() if person.worker else ""}
    return bool(names & aliases) if names else bool(person.name)
