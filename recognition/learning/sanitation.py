"""The paper's Sanitation dataset. It states no licence, so users download it and Broomline never ships it."""

import csv
import hashlib
from collections import Counter
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import URLError
from urllib.request import urlopen

from core.errors import Refusal
from recognition.formats.labels import tidy_label
from recognition.formats.tables.layout import PAPER_RATE_HZ
from recognition.learning.datasets import load_dataset

URL = (
    "https://raw.githubusercontent.com/zhangzhao156/Human-Activity-Recognition-Codes-Datasets/"
    "2087dbeecf08b2565db60c3cc43902cd3e36d9ff/data/SanitationDataset/sanitation.csv"
)
GIT_BLOB_SHA1 = "6367392e892e6a9b3b1d7525329445426e72fa87"
SAMPLES = {
    "bweep": 81_739,
    "sweep": 60_028,
    "daily": 45_439,
    "clean": 36_502,
    "dump": 29_518,
    "walk": 9_426,
    "run": 3_903,
}
MAX_BYTES = 100 * 10**6


def download(destination: Path, url: str = URL) -> Path:
    """Write the dataset as a plain labelled CSV, at `destination` or in that folder, and return its path."""
    if destination.is_dir() or not destination.suffix:
        destination /= "sanitation.csv"
    if destination.exists():
        raise Refusal(f"{destination} already exists: remove it, or name another file.")
    data = fetch(url)
    check_hash(data)
    rows = labelled_rows(data)
    check_counts(Counter(label for *_, label in rows))
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=destination.parent) as folder:
        draft = Path(folder) / destination.name
        with draft.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["time (s)", "x", "y", "z", "label"])
            writer.writerows([f"{number / PAPER_RATE_HZ:.2f}", *row] for number, row in enumerate(rows))
        load_dataset(draft)  # a file that training could not read is refused now
        return draft.replace(destination)


def fetch(url: str) -> bytes:
    try:
        with urlopen(url, timeout=30) as response:
            data: bytes = response.read(MAX_BYTES)
    except (OSError, ValueError, HTTPException) as error:
        cause = error.reason if type(error) is URLError else error
        raise Refusal(f"Could not download {url}: {getattr(cause, 'strerror', None) or cause}.") from None
    return data


def check_hash(data: bytes) -> None:
    """Refuse any bytes but the published file's, by the hash that Git gives a blob."""
    found = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
    if found != GIT_BLOB_SHA1:
        raise Refusal("The download is not the published file. A proxy or a network's login page may have answered.")


def labelled_rows(data: bytes) -> list[list[str]]:
    """The x, y, z and label of each complete row. Like its authors' loader, this goes by position, not by header."""
    _, *rows = csv.reader(data.decode(errors="replace").splitlines())
    return [[*row[:3], tidy_label(row[3])] for row in rows if len(row) > 3 and all(map(str.strip, row[:4]))]


def check_counts(found: Counter[str]) -> None:
    """Refuse a file in which we read other numbers of samples than its authors state."""
    for label in sorted(found.keys() | SAMPLES.keys()):
        if found[label] != SAMPLES.get(label, 0):
            raise Refusal(f"The download has {found[label]:,} samples of {label!r}, not {SAMPLES.get(label, 0):,}.")
