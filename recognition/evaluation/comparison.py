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
from recognition.evaluation.scores import Answers, Scores, score
from recognition.evaluation.scoring import evaluate
from recognition.learning.examples import Example, examples_of
from recognition.learning.folds import split
from recognition.learning.progress import Stage
from recognition.learning.training import prepare, train
from recognition.paper.recipe import SEGMENT_S, SUBWINDOWS_S, Classifier, standardise, training_rows, vote
from recognition.signal.preprocessing import RATE
from recognition.signal.recording import LabelledRecording

MOST_ROWS = 4000  # an SVM's cost grows with their square
# Each method's estimator, and the subwindow sizes of its members.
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
) -> dict[str, Scores]:
    """Each method's scores on `test`, or without it on the same held-out folds of the dataset."""
    stage = Stage(progress)
    steps = dict(zip([*RECIPE_OF, *CLASSICS], stage.split(len(RECIPE_OF) + len(CLASSICS)), strict=True))
    labels, examples = prepare(dataset, stage)
    results = {}
    for name, recipe in RECIPE_OF.items():
        model = train(dataset, recipe, steps[name].report)
        scores = model.scores if test is None else evaluate(test, model)
        assert scores is not None
        results[name] = scores

    if test is None:
        folds = split(examples)
        splits = [(folds.labelled(number), fold) for number, fold in enumerate(folds.held_out)]
    else:
        labels = results["Default"]["labels"]  # with any that only the test has
        splits = [(examples, [example for item in test for example in examples_of(item, labels)])]
    for name, (estimator, sizes) in CLASSICS.items():
        answers = []
        for train_examples, test_examples in splits:
            members = {size: _fit_member(estimator(), train_examples, size) for size in sizes}
            answers += [_answers(example, members, len(labels)) for example in test_examples]
        results[name] = score(answers, labels, 0, results["Default"]["flattering"])
        steps[name].report(1)
    return {name: results[name] for name in (*CLASSICS, *RECIPE_OF)}


def _fit_member(estimator: Any, examples: list[Example], size: int) -> Classifier:
    rows, truth, scaler = training_rows(examples, size, MOST_ROWS)
    if len(set(truth)) < 2:
        raise Refusal("Holding people out leaves a single activity to learn. Label each activity for more people.")
    estimator.fit(rows, truth)
    return lambda table: estimator.predict(standardise(table, scaler).T)


def _answers(example: Example, members: dict[int, Classifier], classes: int) -> Answers:
    said = blank_seconds(len(example.truth))
    whole_segments = np.pad(example.xyz, ((0, 0), (0, -len(said) % SEGMENT_S * RATE)), "symmetric")
    said["activity"] = vote(whole_segments, 0, members, classes).argmax(axis=1)[: len(said)]
    return Answers(example.person, example.truth[example.labelled], said[example.labelled])
