"""The paper's Table 5: ISWEM beside four classic classifiers and SWEM, and beside our default recipe."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from core.errors import Refusal
from recognition.bouts import blank_seconds
from recognition.evaluation.scores import Answers, Report, report
from recognition.evaluation.scoring import evaluate
from recognition.learning.boosting import Job
from recognition.learning.examples import UNLABELLED, Example, examples_of
from recognition.learning.folds import split, without
from recognition.learning.training import prepare, train
from recognition.paper.recipe import SEGMENT_S, SUBWINDOWS_S, Classifier, standardise, standardised_rows, vote
from recognition.signal.preprocessing import RATE
from recognition.signal.recording import LabelledRecording

MOST_ROWS = 4000  # an SVM's cost grows with their square
CLASSICS: dict[str, tuple[Callable[[], Any], Sequence[int]]] = {
    "KNN": (KNeighborsClassifier, [SEGMENT_S]),
    "Decision tree": (partial(DecisionTreeClassifier, random_state=0), [SEGMENT_S]),
    "Naive Bayes": (GaussianNB, [SEGMENT_S]),
    "SVM": (SVC, [SEGMENT_S]),
    "SWEM": (SVC, SUBWINDOWS_S),
}
RECIPE_OF = {"ISWEM": "paper", "Default": "default"}


def compare(
    dataset: list[LabelledRecording], test: list[LabelledRecording] | None, progress: Callable[[float], None]
) -> dict[str, Report]:
    """Each method's scores on `test`, or without it on the same held-out folds of the dataset."""
    job, count = Job(progress, 1), len(CLASSICS) + len(RECIPE_OF)
    labels, examples = prepare(dataset, job)
    reports = {}
    for number, (name, recipe) in enumerate(RECIPE_OF.items()):
        model = train(dataset, recipe, job.part(number, count).report)
        scores = model.scores if test is None else evaluate(test, model)
        assert scores is not None
        reports[name] = scores
    if test is None:
        folds, _ = split(examples)
        trials = [(without(folds, out), fold) for out, fold in enumerate(folds)]
    else:
        labels = reports["Default"]["labels"]
        trials = [(examples, [example for item in test for example in examples_of(item, labels)])]
    for name, (make, sizes) in CLASSICS.items():
        answers = []
        for taught, tested in trials:
            members = {size: _member(make(), taught, size) for size in sizes}
            answers += [_answers(example, members, len(labels)) for example in tested]
        reports[name] = report(answers, labels, 0, reports["Default"]["flattering"])
        job.report(len(reports) / count)
    return {name: reports[name] for name in (*CLASSICS, *RECIPE_OF)}


def _member(estimator: Any, examples: list[Example], size: int) -> Classifier:
    rows, truth, standard = standardised_rows(examples, size, MOST_ROWS)
    if len(set(truth)) < 2:
        raise Refusal("Holding people out leaves a single activity to learn. Label each activity for more people.")
    estimator.fit(rows, truth)
    return lambda table: estimator.predict(standardise(table, standard).T)


def _answers(example: Example, members: dict[int, Classifier], classes: int) -> Answers:
    said, known = blank_seconds(len(example.truth)), example.truth != UNLABELLED
    whole_segments = np.pad(example.xyz, ((0, 0), (0, -len(said) % SEGMENT_S * RATE)), "symmetric")
    said["activity"] = vote(whole_segments, 0, members, classes).argmax(axis=1)[: len(said)]
    return Answers(example.person, example.truth[known], said[known])
