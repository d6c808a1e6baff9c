"""Scoring a model on labelled recordings."""

from collections.abc import Callable

import numpy as np

from core.errors import Refusal
from recognition.bouts import blank_seconds
from recognition.evaluation.scores import Answers, Report, report
from recognition.learning.examples import labelled_seconds
from recognition.model import Model
from recognition.pipeline import recognise_seconds
from recognition.signal.recording import LabelledRecording

__all__ = ["Report", "evaluate"]


def evaluate(dataset: list[LabelledRecording], model: Model, progress: Callable[[float], None] | None = None) -> Report:
    """Every labelled second counts: no answer is a wrong answer, and so is an activity that the model lacks."""
    unknown = {label.activity for item in dataset for label in item.labels} - set(model.labels)
    labels = [*model.labels, *sorted(unknown)]
    answers = []
    for item in dataset:
        clock, truth = labelled_seconds(item.labels, labels)
        said = blank_seconds(len(clock))
        for start, seconds in recognise_seconds(item.recording, model):
            first, last = np.searchsorted(clock, [start, start + len(seconds)])
            said[first:last] = seconds[clock[first:last] - start]
        answers.append(Answers(item.person, truth, said))
        if progress:
            progress(len(answers) / len(dataset))
    if not any(len(each.truth) for each in answers):
        raise Refusal("The dataset has no labelled seconds to score.")
    seen = any(item.person in (None, *model.people) or not model.people for item in dataset)
    return report(answers, labels, model.threshold, flattering=seen)
