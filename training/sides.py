"""Who teaches a model, and who judges it. Nobody does both."""

from collections.abc import Iterator
from pathlib import PurePath

from django.db.models import Exists, OuterRef

from fleet.models import Worker
from registry.models import ModelVersion
from timelines.models.corrections import Correction
from training.material import Material, material_of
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
        kept_out=Exists(Person.objects.filter(pk=person.pk, trained=False)) if before.count(True) < wanted else False
    )


def release(person: Person) -> None:
    """Let training use someone who was kept out. The next new person takes their place."""
    Person.objects.filter(pk=person.pk, kept_out=True).update(kept_out=False)


def teachers() -> Iterator[tuple[Person, Material]]:
    """Each is marked as they are handed over, so that none of them can be kept out afterwards."""
    allowed = Person.objects.exclude(kept_out=True)
    for person in allowed.select_related("worker__site").order_by("pk"):
        material = material_of(person)
        if (material.labelled or material.corrected) and allowed.filter(pk=person.pk).update(trained=True):
            yield person, material


def judges(*versions: ModelVersion) -> list[Person]:
    """Those with enough labels whom none of these versions trained on."""
    people = Person.objects.filter(checkable=True).select_related("worker__site").order_by("pk")
    named = [(version, {name.casefold() for name in version.people}) for version in versions]
    return [person for person in people if not any(_may_know(*each, person) for each in named)]


def file_stem(name: str) -> str:
    return PurePath(name.removesuffix(".gz")).stem


def _may_know(version: ModelVersion, names: set[str], person: Person) -> bool:
    if version.trained_on is not None:
        return person.key in names
    # The command line calls a person what their file does, and may name nobody.
    files = [file_stem(name) for name in person.files.values_list("name", flat=True)]
    aliases = [person.key, person.name, *files, person.worker.staff_number if person.worker else ""]
    return any(alias.casefold() in names for alias in aliases) if names else bool(files)
