from dataclasses import replace

import numpy as np

from recognition.default import novelty
from recognition.default.decoding import Decoded
from recognition.default.members import Described
from recognition.default.movement import describe
from recognition.default.subwindows import subwindows
from recognition.learning.examples import examples_of
from tests.recognition.toys import dataset, perform

ACTIVITIES = ["rest", "sweep", "walk"]
LABELS = dataset()


def described(recordings):
    examples = [example for item in recordings for example in examples_of(item, ACTIVITIES)]
    return [Described(each.person, describe(each.xyz), each.truth, recorded=True) for each in examples]


def called(activity, movement, person):
    """A minute of one movement, labelled as this activity."""
    performed = perform([(movement, 60)], person)
    return replace(performed, labels=[performed.labels[0]._replace(activity=activity)])


def novelty_of(recording, corrections):
    prototypes = novelty.fit(described(LABELS), described(corrections), len(ACTIVITIES))
    [example] = described([recording])
    each_second_alone = np.zeros(len(example.truth), np.float32)
    decoded = Decoded(example.truth.astype(np.intp), certainty=None, decay=each_second_alone)
    return prototypes.novelty(subwindows(example.features, novelty.SUBWINDOW_S), decoded)


def test_a_correction_makes_its_movement_familiar():
    again = called("sweep", "shake", "z")
    assert np.median(novelty_of(again, [])) > max(novelty.LEAST_TOLERATED)
    assert np.median(novelty_of(again, [called("sweep", "shake", "d")])) < min(novelty.LEAST_TOLERATED)


def test_a_correction_that_looks_like_another_activity_makes_nobodys_work_more_novel():
    shift = perform(person="z")
    rise = novelty_of(shift, [called("sweep", "walk", "d")]) - novelty_of(shift, [])
    assert rise.max() < 1e-3
