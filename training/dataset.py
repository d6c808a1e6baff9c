"""The training set: all the labels and corrections that the site may train on."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, NotRequired, TypedDict

from django.utils.translation import gettext as _

from core.errors import Refusal
from recognition.signal.recording import LabelledRecording
from training import counts, split
from training.recordings import seconds_by_activity

FEWEST_S = 30  # of an activity; one stray correction must not stop a training


class Contents(TypedDict):
    """What a version learnt from, for its page. Versions of 0.1.0 lack the last three."""

    people: int  # with labels or corrections, besides the public dataset
    public: bool
    seconds: dict[str, int]  # by activity
    corrected_s: int
    left_out: list[str]  # activities with too few seconds
    too_few: NotRequired[list[str]]  # activities with too few labels to recognise them in a new person
    unlabelled_s: NotRequired[int]
    unlabelled_people: NotRequired[int]


class SiteDataset(NamedTuple):
    labelled: list[LabelledRecording]
    corrected: list[LabelledRecording]
    people: tuple[str, ...]  # their keys
    contents: Contents


def training_set() -> SiteDataset:
    """Gather the training set, and mark its people as trained on."""
    counts.count_before_training()
    people = dict(split.training_people())
    labelled = [item for recordings in people.values() for item in recordings.labelled]
    corrected = [item for recordings in people.values() for item in recordings.corrected]
    seconds = seconds_by_activity(labelled + corrected)
    learnt = {name: total for name, total in sorted(seconds.items()) if total >= FEWEST_S}
    if len(learnt) < 2:
        raise Refusal(
            _("Training needs at least two activities with %(seconds)d s of labelled samples each. Add labels first.")
            % {"seconds": FEWEST_S}
        )
    labelled = _only(labelled, learnt)
    corrected = _only(corrected, learnt)
    keys = {str(item.person) for item in labelled + corrected}
    public_keys = {person.key for person in people if person.public} & keys
    contents = Contents(
        people=len(keys - public_keys),
        public=bool(public_keys),
        seconds=learnt,
        corrected_s=seconds_by_activity(corrected).total(),
        left_out=sorted(seconds.keys() - learnt.keys()),
    )

    # Confidence is fitted on labels alone. Where an activity has too few, its corrections must stand in for them.
    well_labelled = {name for name, total in seconds_by_activity(labelled).items() if total >= FEWEST_S}
    labelled += _only(corrected, learnt.keys() - well_labelled)
    corrected = _only(corrected, well_labelled)
    # The public dataset is many people under no name, so cross-validation must not take it for one.
    labelled = [replace(item, person=None) if item.person in public_keys else item for item in labelled]
    return SiteDataset(labelled, corrected, tuple(sorted(keys)), contents)


def _only(dataset: list[LabelledRecording], activities: Collection[str]) -> list[LabelledRecording]:
    """The dataset without the labels of other activities."""
    items = (replace(item, labels=[span for span in item.labels if span.activity in activities]) for item in dataset)
    return [item for item in items if item.labels]
