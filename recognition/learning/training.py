"""Training: hold each fold out in turn to learn how far to trust the answers, then fit on everything."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from core.errors import Refusal
from core.kernels import Floats, one_thread
from recognition.evaluation.scores import Answers, score
from recognition.learning.confidence import FEW_PEOPLE_PRIOR, USUAL_PRIOR, calibrate, choose_threshold, to_seconds
from recognition.learning.examples import Example, examples_of, sample_unlabelled, seconds_of_each, thinned
from recognition.learning.folds import Folds, split
from recognition.learning.progress import Stage
from recognition.learning.recipe import Fitted, Predictions, Recipe
from recognition.model import RECIPES, Model, check_labels
from recognition.signal.recording import LabelledRecording, UnlabelledRecording

FEWEST_SECONDS = 20  # of each activity
MOST_THREADS = 8
# Corrections are few and show where a model is wrong, so they are repeated, up to a share of the labelled time.
MOST_REPEATS = 3
CORRECTIONS_SHARE = 1 / 3
# One person's held-out seconds count as this many independent trials, but as no more than one for each TRIAL_S.
TRIALS_OF_AN_ACTIVITY = 5
TRIALS_OF_ONE_OF_FEW = 25  # for all their activities: a model of so few people misreads much of a person together
TRIAL_S = 5
FINAL_GAIN = 0.1  # in log-odds of being right: the final model learns from half as many again as each turn


def train(
    dataset: list[LabelledRecording],
    recipe: str = "default",
    progress: Callable[[float], None] | None = None,
    threads: int | None = None,
    *,
    unlabelled: Iterable[UnlabelledRecording] = (),
    corrections: Sequence[LabelledRecording] = (),
) -> Model:
    """Train a model. The same data gives the same model. `progress` gets the fraction done, and may raise to cancel.

    Corrections and unlabelled time teach the model, but only `dataset` gives its confidence, scores and ranges.
    Corrections are a model's hardest moments, and would make it doubt everyone. The labels that it gives to
    unlabelled time are its own answers, and would make it doubt nothing.
    """
    if recipe not in RECIPES:
        raise Refusal(f"Unknown recipe {recipe!r}: use one of {', '.join(RECIPES)}.")
    stage = Stage(progress or (lambda done: None), threads or min(os.cpu_count() or 1, MOST_THREADS))
    labels, examples = prepare(dataset, stage)
    folds = replace(split(examples), corrections=_repeated_corrections(corrections, labels, examples))
    # The paper's recipe stays as published.
    sample = sample_unlabelled(unlabelled, stage) if recipe == "default" else []
    with one_thread():
        fitted = RECIPES[recipe].fit(folds, sample, len(labels), stage)
        held_out = _held_out_predictions(folds, fitted, RECIPES[recipe])

    curves, final_curves, threshold = _fit_confidence(held_out, folds, len(labels), recipe)
    answers = [
        Answers(example.person, example.truth[example.labelled], to_seconds(said, curves, threshold)[example.labelled])
        for example, said in held_out
    ]
    return Model(
        labels=tuple(labels),
        recipe=recipe,
        threshold=threshold,
        people=_names(item.person for item in [*dataset, *corrections] if item.labels),
        unlabelled_people=_names(example.person for example in sample),
        simulated=False,
        scores=score(answers, labels, threshold, folds.flattering),
        parameters=fitted.final,
        curves=final_curves,
    )


def prepare(dataset: list[LabelledRecording], stage: Stage) -> tuple[list[str], list[Example]]:
    """A dataset's activities and examples. It is refused unless there is enough to learn from."""
    labels = sorted({label.activity for item in dataset for label in item.labels})
    check_labels(labels)
    examples = []
    for item in dataset:
        stage.report(0)
        examples += examples_of(item, labels)
    for label, seconds in zip(labels, seconds_of_each(examples, len(labels)), strict=True):
        if seconds < FEWEST_SECONDS:
            raise Refusal(
                f"The activity {label!r} has only {seconds} s of labelled samples, and training needs "
                f"{FEWEST_SECONDS} s. Label more of it, or remove that label."
            )
    return labels, thinned(examples, len(labels))


def _repeated_corrections(
    corrections: Sequence[LabelledRecording], labels: list[str], labelled: list[Example]
) -> list[Example]:
    """The examples that corrections give. Any to an activity without labels is left out."""
    examples = []
    for item in corrections:
        examples += examples_of(replace(item, labels=[span for span in item.labels if span.activity in labels]), labels)
    examples = thinned(examples, len(labels))
    room_s = CORRECTIONS_SHARE * seconds_of_each(labelled, len(labels)).sum()
    corrected_s = max(seconds_of_each(examples, len(labels)).sum(), 1)
    return examples * int(np.clip(room_s // corrected_s, 1, MOST_REPEATS))


def _held_out_predictions(folds: Folds[Example], fitted: Fitted, recipe: Recipe) -> list[tuple[Example, Predictions]]:
    """Each held-out example, with what was made of it by the parameters that never saw it."""
    return [
        (example, recipe.predict(parameters, example.xyz, 0))
        for fold, parameters in zip(folds.held_out, fitted.without_fold, strict=True)
        for example in fold
    ]


def _fit_confidence(
    held_out: list[tuple[Example, Predictions]], folds: Folds[Example], classes: int, recipe: str
) -> tuple[Floats, Floats, float]:
    """The confidence curves of the turns, those of the final model, and the threshold.

    They are fitted on the seconds whose activity their turn had the chance to learn.
    """
    truth = np.concatenate([example.truth for example, _ in held_out])
    testable = np.isin(truth, folds.testable_activities())
    said = Predictions(
        activity=np.concatenate([predictions.activity for _, predictions in held_out])[testable],
        score=np.concatenate([predictions.score for _, predictions in held_out])[testable],
    )
    right = said.activity == truth[testable]
    people = max(folds.people, len(folds.held_out))
    trials_each: float = TRIALS_OF_AN_ACTIVITY * len(folds.testable_activities())
    prior = USUAL_PRIOR
    if recipe == "default":  # the paper's scores are shares of a vote, which the prior for few people does not suit
        trials_each = folds.by_people(TRIALS_OF_ONE_OF_FEW, trials_each)
        prior = FEW_PEOPLE_PRIOR.towards(USUAL_PRIOR, folds.by_people(0, 1))
    fit = calibrate(said, right, classes, min(trials_each * people, testable.sum() / TRIAL_S), prior)
    final_curves = fit.curves(0 if folds.flattering else FINAL_GAIN)
    return fit.curves(), final_curves, choose_threshold(to_seconds(said, fit.curves(), 0))


def _names(people: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(sorted({person for person in people if person is not None}))
