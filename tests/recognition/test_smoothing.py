import numpy as np
import pytest

from recognition.default import changes
from recognition.default.changes import HeldOutVotes, choose_smoothing
from recognition.learning.examples import UNLABELLED


@pytest.fixture(autouse=True)
def changes_are_rare(monkeypatch):
    monkeypatch.setattr(changes, "chance_of_change", lambda detector, contrasts: np.full(len(contrasts), 0.01, "f4"))


def bout(seconds, misread_s):
    """One activity between long unlabelled stretches. The members take some seconds of it for another."""
    truth = np.pad(np.zeros(seconds, np.int16), 300, constant_values=UNLABELLED)
    votes = np.tile(np.float32([4, 0]), (len(truth), 1))
    middle = len(truth) // 2
    votes[middle : middle + misread_s] = (0, 4)
    return HeldOutVotes(votes, np.empty((len(truth), 0)), truth), None


@pytest.mark.parametrize(
    ("bouts_s", "misread_s", "new_people", "expected"),
    [
        pytest.param([180, 180, 180], 20, True, (0.1, 1), id="long bouts"),
        pytest.param([180, 180, 180], 0, True, (0.5, 0.55), id="nothing to gain"),
        pytest.param([60, 60, 900], 20, True, (0.18, 1), id="mostly clips of a minute"),
        pytest.param([180, 180, 180], 20, False, (0.18, 1), id="held-out stretches"),
    ],
)
def test_only_new_peoples_long_bouts_get_the_strongest_smoothing(bouts_s, misread_s, new_people, expected):
    held_out = [bout(seconds, misread_s) for seconds in bouts_s]
    # A shorter mistake, which the strongest of the usual smoothings is the first to mend.
    held_out.append(bout(bouts_s[0], misread_s // 2))
    assert choose_smoothing(held_out, new_people).tolist() == pytest.approx(expected)
