"""Running a model over labelled recordings, to score it."""

from collections.abc import Callable, Mapping

import numpy as np

from core.errors import Refusal
from recognition.bouts import blank_seconds
from recognition.evaluation.scores import Answers, Scores, score
from recognition.learning.examples import labelled_seconds
from recognition.model import Model
from recognition.pipeline import recognise_seconds
from recognition.signal.recording import LabelledRecording


def evaluate(
    dataset: list[LabelledRecording],
    model: Model,
    progress: Callable[[float], None] | None = None,
    *,
    unseen: bool = False,
    read_as: Mapping[str, str] | None = None,
) -> Scores:
    """Score every labelled second. No answer is a wrong answer, and so is any for an activity that the model lacks.

    The scores are marked as flattering unless the names show, or `unseen` says, that these people are new to the model.
    `read_as` gives the dataset's name for any of the model's activities. Several may share one, as after a merge.
    """
    names = [(read_as or {}).get(label, label) for label in model.labels]
    unknown = sorted({label.activity for item in dataset for label in item.labels} - set(names))
    answers = []
    for item in dataset:
        answers.append(answers_for(item, model, names + unknown))
        if progress:
            progress(len(answers) / len(dataset))
    if not any(len(each.truth) for each in answers):
        raise Refusal("The dataset has no labelled seconds to score.")
    seen = {None, *model.people, *model.unlabelled_people}
    may_have_seen = not model.people or any(item.person in seen for item in dataset)
    flattering = may_have_seen and not unseen
    return score(answers, [*model.labels, *unknown], model.threshold, flattering, read_as)


def answers_for(item: LabelledRecording, model: Model, labels: list[str]) -> Answers:
    """What the model says of each labelled second of a recording. `labels` begins with a name for each of its own."""
    clock, truth = labelled_seconds(item.labels, labels)
    said = blank_seconds(len(clock))
    for start, seconds in recognise_seconds(item.recording, model):
        first, last = np.searchsorted(clock, [start, start + len(seconds)])
        said[first:last] = seconds[clock[first:last] - start]
    return Answers(item.person, truth, said)
