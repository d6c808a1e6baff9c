"""Where one person's labels and corrections meet their samples."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core import files
from core.clock import from_second, to_second
from core.errors import LostFile
from fleet.models import Worker
from recognition.bouts import MARGIN_S, NOT_WORN, runs
from recognition.signal.recording import MICROS, LabelledRecording, LabelledSpan, Recording
from registry.activities import current_names
from timelines.reading import readable_samples
from timelines.seconds import worker_timeline
from training.models import LabelledFile, Person
from uploads import codec

UNLABELLED = -1


@dataclass
class PersonRecordings:
    """All that is known of what one person did. Activities go by their current names."""

    labelled: list[LabelledRecording] = field(default_factory=list)
    corrected: list[LabelledRecording] = field(default_factory=list)
    missing_s: int = 0  # labelled or corrected, but without samples of a worn watch
    unknown_words: Counter[str] = field(default_factory=Counter)  # seconds of each file label that is no activity


class Annotation(NamedTuple):
    """A label or a correction."""

    created: datetime
    start: int  # seconds since 1970
    end: int
    activity: str
    is_correction: bool


def recordings_of(person: Person) -> PersonRecordings:
    found = PersonRecordings()
    names = current_names()
    for file in person.files.order_by("pk"):
        _add_file(found, person.key, file, names)
    if person.worker:
        for annotations in _clusters(_annotations(person.worker, names)):
            _add_annotated(found, person.key, person.worker, annotations)
    return found


def samples_of(file: LabelledFile) -> Recording:
    """Raises LostFile if they are missing or damaged."""
    return files.read(str(file.samples), codec.decode, about=f"imported on {file.imported:%Y-%m-%d}")


def seconds_by_activity(dataset: Iterable[LabelledRecording]) -> Counter[str]:
    return _seconds_of(span for item in dataset for span in item.labels)


def _seconds_of(spans: Iterable[LabelledSpan]) -> Counter[str]:
    micros: Counter[str] = Counter()
    for span in spans:
        micros[span.activity] += span.end - span.start
    return Counter({activity: round(total / MICROS) for activity, total in micros.items()})


def _add_file(found: PersonRecordings, key: str, file: LabelledFile, names: dict[str, str]) -> None:
    spans = [LabelledSpan(*span) for span in file.labels]
    found.unknown_words += _seconds_of(span for span in spans if span.activity not in names)
    known = [span._replace(activity=names[span.activity]) for span in spans if span.activity in names]
    if not known:
        return
    try:
        found.labelled.append(LabelledRecording(key, samples_of(file), known))
    except LostFile:  # the System page lists it
        found.missing_s += _seconds_of(known).total()


def _annotations(worker: Worker, names: dict[str, str]) -> list[Annotation]:
    annotations = []
    for rows, is_correction in ((worker.labels.all(), False), (worker.corrections.all(), True)):
        for created, start, end, name in rows.values_list("created", "start", "end", "activity__name"):
            annotations.append(Annotation(created, to_second(start), to_second(end), names[name], is_correction))
    return annotations


def _clusters(annotations: list[Annotation]) -> Iterator[list[Annotation]]:
    """Groups of annotations that lie so close together that they share one reading of the samples."""
    cluster: list[Annotation] = []
    reach = 0
    for annotation in sorted(annotations, key=lambda each: each.start):
        if cluster and annotation.start > reach:
            yield cluster
            cluster = []
        cluster.append(annotation)
        reach = max(reach, annotation.end + 2 * MARGIN_S)
    if cluster:
        yield cluster


def _add_annotated(found: PersonRecordings, key: str, worker: Worker, annotations: list[Annotation]) -> None:
    """Read the samples under one cluster. Where annotations overlap, the newest holds."""
    start = min(each.start for each in annotations) - MARGIN_S
    end = max(each.end for each in annotations) + MARGIN_S
    names = sorted({each.activity for each in annotations})
    truth = np.full(end - start, UNLABELLED)  # for each second, a place in `names`
    by_correction = np.zeros(end - start, np.bool_)
    for annotation in sorted(annotations, key=lambda each: each.created):
        covered = slice(annotation.start - start, annotation.end - start)
        truth[covered] = names.index(annotation.activity)
        by_correction[covered] = annotation.is_correction

    recording = readable_samples(None, worker, from_second(start), from_second(end))
    has_samples = np.diff(np.searchsorted(recording.times, np.arange(start, end + 1) * MICROS)) > 0
    # "She was sweeping; the watch lay in the depot" is a fair correction, and must not teach that sweeping is still.
    worn = worker_timeline(worker.pk, start, end, corrected=False).seconds["activity"] != NOT_WORN
    usable = has_samples & worn
    found.missing_s += int(np.count_nonzero((truth != UNLABELLED) & ~usable))

    for dataset, belongs in ((found.labelled, ~by_correction), (found.corrected, by_correction)):
        if spans := _spans(start, np.where(usable & belongs, truth, UNLABELLED), names):
            dataset.append(LabelledRecording(key, recording, spans))


def _spans(start: int, truth: NDArray[np.int64], names: list[str]) -> list[LabelledSpan]:
    return [
        LabelledSpan(int(start + first) * MICROS, int(start + last) * MICROS, names[truth[first]])
        for first, last in zip(*runs(truth), strict=True)
        if truth[first] != UNLABELLED
    ]
