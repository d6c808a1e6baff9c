"""Labelled recordings for training and scoring: one file, or a folder with one file per person."""

from pathlib import Path

from core.errors import Refusal
from recognition.formats import read_people
from recognition.formats.options import DEFAULTS, ReadOptions
from recognition.signal.recording import LabelledRecording

NOTE_SUFFIXES = {".md", ".rst", ".html", ".pdf", ".docx", ".png", ".jpg", ".ini", ".db", ".py", ".ipynb", ".yaml"}
NOTE_NAMES = (".", "~$", "readme", "licence", "license", "notes", "citation")


def load_dataset(path: Path, options: ReadOptions = DEFAULTS) -> list[LabelledRecording]:
    """Times are true UTC only where the file and the options allow: training and scoring need just the spacing."""
    if not path.is_dir():
        return load_file(path, None, options)
    files = sorted(file for file in path.iterdir() if file.is_file() and not is_stray(file))
    if not files and train_and_test(path):
        raise Refusal(f"{path} is split in two: give {path / 'train'} or {path / 'test'}.")
    if not files:
        raise Refusal(f"{path} holds no recording files.")
    return [
        recording for file in files for recording in load_file(file, Path(file.name.removesuffix(".gz")).stem, options)
    ]


def train_and_test(path: Path) -> tuple[Path, Path] | None:
    """The two halves of a dataset that comes split into train/ and test/, or None for any other."""
    train, test = path / "train", path / "test"
    return (train, test) if train.is_dir() and test.is_dir() else None


def is_stray(file: Path) -> bool:
    """Judged by name alone. Any other file must be read, or a damaged one would quietly lose a person."""
    return file.name.lower().startswith(NOTE_NAMES) or file.suffix.lower() in NOTE_SUFFIXES


def load_file(file: Path, person: str | None, options: ReadOptions) -> list[LabelledRecording]:
    try:
        readings = read_people(file, options)
    except Refusal as refusal:
        raise Refusal(f"{file.name}: {refusal}") from None
    if not any(reading.labels for reading in readings):
        raise Refusal(f"{file.name} has no labels: it needs a column named label or activity.")
    return [
        LabelledRecording(
            person if person and len(readings) == 1 else reading.person, reading.recording, reading.labels
        )
        for reading in readings
        if reading.labels
    ]
