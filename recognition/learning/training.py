"""Training: hold each fold out in turn to learn how far to trust the answers, then fit on everything."""

import os
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from core.kernels import one_thread
from recognition.evaluation.scores import Answers, report
from recognition.learning.boosting import Job
from recognition.learning.confidence import choose_threshold, fit_curve, to_seconds
from recognition.learning.examples import UNLABELLED, Example, Truth, examples_of, thinned
from recognition.learning.folds import shared_activities, split
from recognition.learning.parts import Guesses, Parts, Recipe
from recognition.model import RECIPES, Model, check_labels
from recognition.signal.recording import LabelledRecording

FEWEST_SECONDS = 20  # of each activity
MOST_THREADS = 8


def train(
    dataset: list[LabelledRecording],
    recipe: str = "default",
    progress: Callable[[float], None] | None = None,
    threads: int | None = None,
) -> Model:
    """The same dataset gives the same model. `progress` gets the fraction done, and may raise to cancel."""
    if recipe not in RECIPES:
        raise Refusal(f"Unknown recipe {recipe!r}: use one of {', '.join(RECIPES)}.")
    job = Job(progress or (lambda done: None), threads or min(os.cpu_count() or 1, MOST_THREADS))
    labels, examples = prepare(dataset, job)
    folds, flattering = split(examples)
    with one_thread():
        parts, without = RECIPES[recipe].fit(folds, len(labels), job)
        people, truth, guesses = _held_out(folds, without, RECIPES[recipe])
    fair = np.isin(truth, shared_activities(folds))
    curve = fit_curve(guesses.score[fair], (guesses.activity == truth)[fair])
    threshold = choose_threshold(to_seconds(guesses, curve, 0)[fair])
    said = to_seconds(guesses, curve, threshold)
    answers = [Answers(name, truth[people == name], said[people == name]) for name in np.unique(people).tolist()]
    return Model(
        labels=tuple(labels),
        recipe=recipe,
        threshold=threshold,
        people=tuple(sorted({item.person for item in dataset if item.labels and item.person is not None})),
        simulated=False,
        scores=report(answers, labels, threshold, flattering),
        parts=parts,
        curve=curve,
    )


def prepare(dataset: list[LabelledRecording], job: Job) -> tuple[list[str], list[Example]]:
    """A dataset's activities and examples, if there is enough to learn from."""
    labels = sorted({label.activity for item in dataset for label in item.labels})
    check_labels(labels)
    examples = []
    for item in dataset:
        job.report(0)
        examples += examples_of(item, labels)
    for code, label in enumerate(labels):
        seconds = sum(int((example.truth == code).sum()) for example in examples)
        if seconds < FEWEST_SECONDS:
            raise Refusal(
                f"The activity {label!r} has only {seconds} s of labelled samples, and training needs "
                f"{FEWEST_SECONDS} s. Label more of it, or remove that label."
            )
    return labels, thinned(examples, len(labels))


def _held_out(
    folds: list[list[Example]], without: list[Parts], recipe: Recipe
) -> tuple[NDArray[np.object_], Truth, Guesses]:
    """Each labelled second's person, its activity, and the guess of a model that never saw it."""
    pieces = []
    for fold, parts in zip(folds, without, strict=True):
        for example in fold:
            people = np.full(len(example.truth), example.person or "", object)
            columns = people, example.truth, *recipe.guess(parts, example.xyz, 0)
            pieces.append([column[example.truth != UNLABELLED] for column in columns])
    people, truth, *guesses = map(np.concatenate, zip(*pieces, strict=True))
    return people, truth, Guesses(*guesses)
