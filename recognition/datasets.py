"""Labelled recordings for training and scoring: one file, or a folder with one file per person."""

from pathlib import Path

from recognition.formats import read_file
from recognition.formats.options import DEFAULTS, ReadOptions
from recognition.recording import LabelledRecording


def load_dataset(path: Path, options: ReadOptions = DEFAULTS) -> list[LabelledRecording]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    readings = {file: read_file(file, options) for file in files}
    return [
        LabelledRecording(f.stem if path.is_dir() else r.person, r.recording, r.labels) for f, r in readings.items()
    ]


def train_and_test(path: Path) -> tuple[Path, Path] | None:
    """The two halves of a dataset that comes split into train/ and test/, or None for any other."""
    train, test = path / "train", path / "test"
    return (train, test) if train.is_dir() and test.is_dir() else None
