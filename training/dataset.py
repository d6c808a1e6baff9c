"""All that the site may train on, put together."""

from dataclasses import replace
from typing import NamedTuple, TypedDict

from django.utils.translation import gettext as _

from core.errors import Refusal
from recognition.signal.recording import LabelledRecording
from training import sides, tallies
from training.weighting import seconds_by_activity, weighted

FEWEST_S = 30  # of an activity; one stray correction must not stop a training
FEWEST_FOR_FOLDS = 3


class Contents(TypedDict):
    people: int
    public: bool
    seconds: dict[str, int]
    corrected_s: int
    left_out: list[str]


class TrainingSet(NamedTuple):
    dataset: list[LabelledRecording]
    people: tuple[str, ...]
    contents: Contents


def training_set() -> TrainingSet:
    tallies.recount_due()
    people = dict(sides.teachers())
    materials = people.values()
    labelled = [item for material in materials for item in material.labelled]
    corrected = [item for material in materials for item in material.corrected]
    seconds = seconds_by_activity(labelled + corrected)
    enough = {name: total for name, total in sorted(seconds.items()) if total >= FEWEST_S}
    if len(enough) < 2:
        raise Refusal(
            _("Training needs at least two activities with %(seconds)d s of labelled samples each. Add labels first.")
            % {"seconds": FEWEST_S}
        )
    labelled, corrected = _only(labelled, enough), _only(corrected, enough)
    dataset = weighted(labelled, corrected)
    keys = {item.person or "" for item in dataset}
    public = any(person.public and person.key in keys for person in people)
    broad = sum(len(seconds_by_activity(material.labelled)) * 2 >= len(enough) for material in materials)
    if public or broad < FEWEST_FOR_FOLDS:
        # Training learns its confidence by holding people out. Here that would leave it too little, so it holds
        # out stretches instead, and marks its own scores as flattering.
        dataset = [replace(item, person=None) for item in dataset]
    corrected_s, left_out = seconds_by_activity(corrected).total(), sorted(seconds.keys() - enough.keys())
    contents = Contents(
        people=len(keys) - public, public=public, seconds=enough, corrected_s=corrected_s, left_out=left_out
    )
    return TrainingSet(dataset, tuple(sorted(keys)), contents)


def _only(dataset: list[LabelledRecording], activities: dict[str, int]) -> list[LabelledRecording]:
    items = (replace(item, labels=[each for each in item.labels if each.activity in activities]) for item in dataset)
    return [item for item in items if item.labels]
