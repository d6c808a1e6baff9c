"""Recordings for training and scoring: one file, or a folder with one file per person."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from core.errors import Refusal, naming_file
from recognition.formats import Reading
from recognition.formats.files import read_people
from recognition.formats.options import DEFAULTS, ReadOptions
from recognition.signal.recording import LabelledRecording, Recording, UnlabelledRecording, person_of_file

NOTE_SUFFIXES = {".md", ".rst", ".html", ".pdf", ".docx", ".png", ".jpg", ".ini", ".db", ".py", ".ipynb", ".yaml"}
NOTE_NAMES = (".", "~$", "readme", "licence", "license", "notes", "citation")


def load_dataset(path: Path, options: ReadOptions = DEFAULTS) -> list[LabelledRecording]:
    """Read a labelled file, or a folder of them.

    Times are true UTC only where the file and the options allow: training and scoring need just the spacing.
    """
    dataset = []
    for file, person in _files(path):
        with naming_file(file.name):
            dataset += load_file(file, person, options)
    return dataset


def load_file(file: Path, person: str | None, options: ReadOptions) -> list[LabelledRecording]:
    """The labelled recording of each person in a file. If it holds just one, `person` is their name."""
    people = _read(file, person, options)
    if not any(reading.labels for _, reading in people):
        raise Refusal("The file has no labels: it needs a column named label or activity.")
    return [LabelledRecording(name, reading.recording, reading.labels) for name, reading in people if reading.labels]


def load_unlabelled(path: Path, options: ReadOptions = DEFAULTS) -> Iterator[UnlabelledRecording]:
    """Read a file, or a folder of them, one at a time. Any labels in them are ignored."""
    for file, person in _files(path):
        with naming_file(file.name):
            people = _read(file, person, options)
        for name, reading in people:
            yield UnlabelledRecording(name, reading.recording)


def unlabelled_parts(dataset: list[LabelledRecording]) -> Iterator[UnlabelledRecording]:
    """What lies outside the labels of each recording."""
    for item in dataset:
        times = item.recording.times
        outside = np.ones(len(times), np.bool_)
        for span in item.labels:
            outside[slice(*np.searchsorted(times, [span.start, span.end]))] = False
        yield UnlabelledRecording(item.person, Recording(times[outside], item.recording.mg[outside]))


def train_and_test(path: Path) -> tuple[Path, Path] | None:
    """The two halves of a dataset that comes split into train/ and test/, or None for any other."""
    halves = path / "train", path / "test"
    return halves if all(half.is_dir() for half in halves) else None


def is_stray(file: Path) -> bool:
    """Whether a file's name marks it as a note. Any other is read, or a damaged one would quietly lose a person."""
    return file.name.lower().startswith(NOTE_NAMES) or file.suffix.lower() in NOTE_SUFFIXES


def _files(path: Path) -> list[tuple[Path, str | None]]:
    """Each recording file, and whose it is. In a folder, a file is named after its person."""
    if not path.is_dir():
        return [(path, None)]
    files = sorted(file for file in path.iterdir() if file.is_file() and not is_stray(file))
    if not files and train_and_test(path):
        raise Refusal(f"{path} is split in two: give {path / 'train'} or {path / 'test'}.")
    if not files:
        raise Refusal(f"{path} holds no recording files.")
    return [(file, person_of_file(file.name)) for file in files]


def _read(file: Path, person: str | None, options: ReadOptions) -> list[tuple[str | None, Reading]]:
    readings = read_people(file, options)
    if person and len(readings) == 1:
        return [(person, readings[0])]
    return [(reading.person, reading) for reading in readings]
