"""Where one person's labels and corrections meet their samples."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from core.clock import from_second, to_second
from fleet.models import Worker
from recognition.bouts import MARGIN_S, NOT_WORN, runs
from recognition.signal.recording import MICROS, Label, LabelledRecording, Recording
from timelines.reading import readable_samples
from timelines.seconds import worker_timeline
from training.models import LabelledFile, Person
from uploads import codec

NONE = -1
Row = tuple[float, int, int, str, bool]  # when it was made, its start and end, its activity, whether a correction


@dataclass
class Material:
    labelled: list[LabelledRecording] = field(default_factory=list)
    corrected: list[LabelledRecording] = field(default_factory=list)
    missing_s: int = 0


def material_of(person: Person) -> Material:
    material = Material([_from_file(person.key, file) for file in person.files.order_by("pk")])
    if person.worker:
        for rows in _clusters(_rows(person.worker)):
            _meet_samples(material, person.key, person.worker, rows)
    return material


def _from_file(key: str, file: LabelledFile) -> LabelledRecording:
    with file.samples.open() as stored:
        return LabelledRecording(key, codec.decode(stored.read()), [Label(*label) for label in file.labels])


def _rows(worker: Worker) -> list[Row]:
    columns = "created", "start", "end", "activity__name"
    return [
        (created.timestamp(), to_second(start), to_second(end), name, is_correction)
        for rows, is_correction in ((worker.labels.all(), False), (worker.corrections.all(), True))
        for created, start, end, name in rows.values_list(*columns)
    ]


def _clusters(rows: list[Row]) -> Iterator[list[Row]]:
    """Rows near each other share one reading of the samples."""
    cluster: list[Row] = []
    reach = 0
    for row in sorted(rows, key=lambda row: row[1]):
        if cluster and row[1] > reach:
            yield cluster
            cluster = []
        cluster.append(row)
        reach = max(reach, row[2] + 2 * MARGIN_S)
    if cluster:
        yield cluster


def _meet_samples(material: Material, key: str, worker: Worker, rows: list[Row]) -> None:
    """The newest word on each second holds."""
    start, end = rows[0][1] - MARGIN_S, max(row[2] for row in rows) + MARGIN_S
    names = sorted({row[3] for row in rows})
    truth, by_correction = np.full(end - start, NONE), np.zeros(end - start, np.bool_)
    for _, first, last, name, is_correction in sorted(rows):
        truth[first - start : last - start] = names.index(name)
        by_correction[first - start : last - start] = is_correction
    recording = readable_samples(None, worker, from_second(start), from_second(end))
    # "She was sweeping; the watch lay in the depot" is a fair correction, and must not teach that sweeping is still.
    worn = worker_timeline(worker.pk, start, end, corrected=False).seconds["activity"] != NOT_WORN
    usable = worn & (np.diff(np.searchsorted(recording.times, np.arange(start, end + 1) * MICROS)) > 0)
    material.missing_s += int(np.count_nonzero((truth != NONE) & ~usable))
    for items, own in ((material.labelled, ~by_correction), (material.corrected, by_correction)):
        if item := _labelled(key, recording, start, np.where(usable & own, truth, NONE), names):
            items.append(item)


def _labelled(
    key: str, recording: Recording, start: int, truth: NDArray[np.int64], names: list[str]
) -> LabelledRecording | None:
    labels = [
        Label(int(start + first) * MICROS, int(start + last) * MICROS, names[truth[first]])
        for first, last in zip(*runs(truth), strict=True)
        if truth[first] != NONE
    ]
    return LabelledRecording(key, recording, labels) if labels else None
