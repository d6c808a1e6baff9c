"""The train and test split, by person: no model is checked on anyone whom it learnt from."""

from collections.abc import Iterator

from recognition.signal.recording import person_of_file
from registry.models import ModelVersion
from training.models import Person
from training.recordings import PersonRecordings, recordings_of

ONE_IN = 4  # people are held out
# What one person needs, for a score on them to mean anything.
FEWEST_CHECK_S = 120
FEWEST_CHECK_ACTIVITIES = 2


def assign_side(person: Person) -> None:
    """Decide, once, whether someone who now has enough labels is held out of all training."""
    undecided = Person.objects.filter(pk=person.pk, held_out=None)
    if next_is_held_out(among_workers=person.worker_id is not None):
        # Someone whom a model has learnt from cannot be held out, so the place goes to the next person.
        undecided.filter(trained=False).update(held_out=True)
    undecided.update(held_out=False)


def next_is_held_out(*, among_workers: bool) -> bool:
    """Whether fewer than one in four would be held out otherwise.

    Workers and imported people are counted apart, so that strangers cannot take all the places.
    """
    decided = Person.objects.filter(worker__isnull=not among_workers).exclude(held_out=None)
    return decided.filter(held_out=True).count() < (decided.count() + 1) // ONE_IN


def people_to_label(for_training: int) -> int:
    """How many must be labelled for this many not to be held out."""
    return for_training + (for_training - 1) // (ONE_IN - 1)


def release(person: Person) -> None:
    """Let training use someone who was held out. The next new person takes their place."""
    Person.objects.filter(pk=person.pk, held_out=True).update(held_out=False)


def take_for_training(person: Person) -> bool:
    """Note that a model learns from this person, who can then never be held out. False if they are held out or gone."""
    return bool(Person.objects.filter(pk=person.pk).exclude(held_out=True).update(trained=True))


def training_people() -> Iterator[tuple[Person, PersonRecordings]]:
    """Everyone with labels or corrections who is not held out."""
    for person in Person.objects.exclude(held_out=True).select_related("worker__site").order_by("pk"):
        recordings = recordings_of(person)
        if (recordings.labelled or recordings.corrected) and take_for_training(person):
            yield person, recordings


def unseen_people(*versions: ModelVersion) -> list[Person]:
    """The test set of these versions: the workers with enough labels whom none of them trained on.

    Imported people stand in only while there is no such worker.
    """
    checkable = Person.objects.filter(checkable=True).select_related("worker__site").order_by("pk")
    unseen = [person for person in checkable if not any(_may_have_seen(version, person) for version in versions)]
    return [person for person in unseen if person.worker] or unseen


def _may_have_seen(version: ModelVersion, person: Person) -> bool:
    if version.trained_on is not None:
        return person.key in version.people
    # It was trained elsewhere. The command line calls a person what their file does, and may name nobody.
    file_names = [person_of_file(name) for name in person.files.values_list("name", flat=True)]
    if not version.people:
        return bool(file_names)
    aliases = [person.key, person.name, *file_names]
    if person.worker:
        aliases.append(person.worker.staff_number)
    seen = {name.casefold() for name in version.people}
    return any(alias.casefold() in seen for alias in aliases)
