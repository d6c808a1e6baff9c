"""A bounded sample of the workers' time on shift, which training learns from without labels.

It is read from the stored samples for each training and no copy is kept, so erasure and retention reach it.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from core.clock import from_second
from fleet.models import Worker
from recognition.bouts import NO_DATA, NOT_WORN
from recognition.signal.recording import MICROS, Recording
from timelines.models import Shift
from timelines.reading import readable_samples
from training import split
from training.models import Person

MOST_S = 24 * 3600
MOST_WORKERS = 48
MOST_EACH_S = 2 * 3600
NEWEST_SHIFTS = 10_000  # of the whole site, to choose from
SHIFTS_EACH = 5
PIECE_S = 300
FEWEST_WORN_S = 60  # in a piece


class WorkerSample(NamedTuple):
    key: str  # of their `Person`
    recording: Recording
    seconds: int


class UnlabelledPiece(NamedTuple):
    start: int  # seconds since 1970
    end: int


def sample(progress: Callable[[float], None]) -> list[WorkerSample]:
    """Pieces of the newest shifts of some workers, who are marked as trained on."""
    shift_ids = _newest_shifts()
    chosen = _choose_workers(list(shift_ids))
    if not chosen:
        return []
    pieces_each = min(MOST_S // len(chosen), MOST_EACH_S) // PIECE_S
    samples = []
    for done, worker in enumerate(Worker.objects.filter(pk__in=chosen).select_related("site").order_by("pk")):
        progress(done / len(chosen))
        recording = _read(worker, shift_ids[worker.pk], pieces_each)
        if not len(recording):
            continue
        person, _ = Person.objects.get_or_create(worker=worker)
        if split.take_for_training(person):
            seconds = len(np.unique(recording.times // MICROS))
            samples.append(WorkerSample(person.key, recording, seconds))
    return samples


def _newest_shifts() -> dict[int, list[int]]:
    """The ids of each worker's newest shifts with samples, by worker id."""
    newest = Shift.objects.exclude(last_data=None).order_by("-end").values_list("day__worker", "pk")
    shift_ids = defaultdict(list)
    for worker_id, shift_id in newest[:NEWEST_SHIFTS]:
        shift_ids[worker_id].append(shift_id)
    return {worker_id: ids[:SHIFTS_EACH] for worker_id, ids in shift_ids.items()}


def _choose_workers(worker_ids: list[int]) -> list[int]:
    """Choose among these workers, leaving out the held-out ones.

    A model cannot be checked on someone whose unlabelled time it saw. So others who are new to every model are left
    out too, until one worker in four is.
    """
    held_out = set(Person.objects.filter(held_out=True).values_list("worker", flat=True)) & set(worker_ids)
    settled = set(Person.objects.exclude(held_out=None, trained=False).values_list("worker", flat=True))
    new = sorted(set(worker_ids) - settled)
    spared_count = max(ceil(len(worker_ids) / split.ONE_IN) - len(held_out), 0)
    chance = random.Random(0)
    spared = set(chance.sample(new, min(spared_count, len(new))))
    usable = sorted(set(worker_ids) - held_out - spared)
    return chance.sample(usable, min(MOST_WORKERS, len(usable)))


def _read(worker: Worker, shift_ids: list[int], most_pieces: int) -> Recording:
    pieces = [piece for shift in Shift.objects.filter(pk__in=shift_ids) for piece in _worn_pieces(shift)]
    chosen = sorted(random.Random(worker.pk).sample(pieces, min(most_pieces, len(pieces))))
    return Recording.join(
        [readable_samples(None, worker, from_second(start), from_second(end)) for start, end in chosen]
    )


def _worn_pieces(shift: Shift) -> list[UnlabelledPiece]:
    """Cut the shift along the clock, and give the pieces in which a worn watch sent samples."""
    bouts = shift.bouts(timezone.now())
    worn_s: Counter[int] = Counter()
    for bout in bouts:
        if bout.activity not in (NO_DATA, NOT_WORN):
            for start in range(bout.start - bout.start % PIECE_S, bout.end, PIECE_S):
                worn_s[start] += min(bout.end, start + PIECE_S) - max(bout.start, start)
    return [
        UnlabelledPiece(max(start, bouts[0].start), min(start + PIECE_S, bouts[-1].end))
        for start, seconds in worn_s.items()
        if seconds >= FEWEST_WORN_S
    ]
