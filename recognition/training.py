"""Training: hold each fold out in turn to learn how far to trust the answers, then fit on everything."""

import os
from collections.abc import Callable

import numpy as np

from recognition.boosting import Job
from recognition.confidence import choose_threshold, fit_curve, to_seconds
from recognition.errors import Refusal
from recognition.examples import UNLABELLED, Example, examples_of, split
from recognition.model import RECIPES, Model, check_labels
from recognition.recording import LabelledRecording
from recognition.scores import Answers, report

FEWEST_SECONDS = 20  # of each activity


def train(
    dataset: list[LabelledRecording],
    recipe: str = "default",
    progress: Callable[[float], None] | None = None,
    threads: int | None = None,
) -> Model:
    """The same dataset gives the same model. `progress` gets the fraction done, and may raise to cancel."""
    if recipe not in RECIPES:
        raise Refusal(f"Unknown recipe {recipe!r}: use one of {', '.join(RECIPES)}.")
    job = Job(progress or (lambda done: None), threads or min(os.cpu_count() or 1, 8))
    job.report(0)
    labels, examples = prepare(dataset)
    folds, flattering = split(examples)
    held_out = []
    for number, fold in enumerate(folds):
        others = [example for other in folds if other is not fold for example in other]
        fitted = RECIPES[recipe].fit(others, len(labels), job.part(number, len(folds) + 1))
        for example in fold:
            known = example.truth != UNLABELLED
            held_out.append((example.person, example.truth[known], fitted.chances(example.xyz, 0)[known]))
    truth, chances = np.concatenate([each[1] for each in held_out]), np.concatenate([each[2] for each in held_out])
    curve = fit_curve(chances, truth)
    threshold = choose_threshold(to_seconds(chances, curve, 0), truth)
    answers = [Answers(person, truth, to_seconds(chances, curve, threshold)) for person, truth, chances in held_out]
    return Model(
        labels=tuple(labels),
        recipe=recipe,
        threshold=threshold,
        people=tuple(sorted({example.person for example in examples if example.person is not None})),
        simulated=False,
        scores=report(answers, labels, threshold, flattering),
        parts=RECIPES[recipe].fit(examples, len(labels), job.part(len(folds), len(folds) + 1)).parts,
        curve=curve,
    )


def prepare(dataset: list[LabelledRecording]) -> tuple[list[str], list[Example]]:
    """A dataset's activities and examples, if there is enough to learn from."""
    labels = sorted({label.activity for item in dataset for label in item.labels})
    check_labels(labels)
    examples = [example for item in dataset for example in examples_of(item, labels)]
    for code, label in enumerate(labels):
        seconds = sum(int((example.truth == code).sum()) for example in examples)
        if seconds < FEWEST_SECONDS:
            raise Refusal(
                f"The activity {label!r} has only {seconds} s of labelled samples, and training needs "
                f"{FEWEST_SECONDS} s. Label more of it, or remove that label."
            )
    return labels, examples
