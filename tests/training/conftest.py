from dataclasses import replace

import pytest

import recognition.learning.training
from recognition.model import load_model
from tests.training.helpers import seconds_in


@pytest.fixture
def trainings(monkeypatch, model_file):
    """Trains nothing, and lists what each training was given. Each model has a threshold of its own."""
    ready = load_model(model_file)
    given = []

    def train(dataset, *args, unlabelled, corrections, **options):
        threshold = 0.61 + len(given) / 100
        seconds = seconds_in([*dataset, *corrections, *unlabelled])
        given.append({"threshold": threshold, "seconds": seconds, "unlabelled": unlabelled})
        return replace(ready, threshold=threshold, unlabelled_people=tuple(each.person for each in unlabelled))

    monkeypatch.setattr(recognition.learning.training, "train", train)
    return given
