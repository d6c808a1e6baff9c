"""A shift's bouts as arrays, and what is read from their order: how often, and how long without a break."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.clock import to_second
from recognition.bouts import runs
from timelines import packing
from timelines.models import Shift

BRIEF_S = 15  # a doubt or a hole this short does not cut a bout in two


class Sequence(NamedTuple):
    """What `Shift.bouts` gives, for code that reads many shifts at once."""

    start: int
    lengths: NDArray[np.int64]
    codes: NDArray[np.int16]

    @classmethod
    def of(cls, shift: Shift, now: datetime) -> "Sequence":
        start, bouts = to_second(shift.start), packing.unpack_records(shift.packed_bouts)
        ends = np.minimum(bouts["length"].cumsum(dtype=np.int64), to_second(shift.so_far(now)) - start)
        lengths = np.diff(ends, prepend=0)
        return cls(start, lengths[lengths > 0], bouts["activity"][lengths > 0])

    def last(self, *, skipping: Collection[int]) -> tuple[int, int, int] | None:
        """The newest state but for these: its code, start and end."""
        end = self.start + int(self.lengths.sum())
        for code, length in zip(self.codes[::-1], self.lengths[::-1], strict=True):
            if code not in skipping:
                return int(code), end - int(length), end
            end -= int(length)
        return None

    def seconds_of(self, code: int, start: int, end: int) -> int:
        edges = np.append(0, self.lengths.cumsum()) + self.start
        return int(np.diff(edges.clip(start, max(start, end)))[self.codes == code].sum())


class Stretches(NamedTuple):
    """Seconds of work without a break."""

    longest: int
    current: int  # 0 after a break


def counted_bouts(sequence: Sequence) -> dict[int, NDArray[np.int64]]:
    """The lengths of each activity's bouts, as a person watching would count them."""
    kept = (sequence.codes >= 0) | (sequence.lengths > BRIEF_S)
    codes, lengths = _joined(sequence.codes[kept], sequence.lengths[kept])
    return {code: lengths[codes == code] for code in np.unique(codes[codes >= 0]).tolist()}


def work_stretches(sequence: Sequence, pauses: Collection[int], break_s: int) -> Stretches:
    """A stretch ends after `break_s` seconds of `pauses`, the activities that are neither work nor travel.

    Seconds without an activity prove nothing, so they neither lengthen a stretch nor end it.
    """
    known = sequence.codes >= 0
    paused, lengths = _joined(np.isin(sequence.codes[known], list(pauses)), sequence.lengths[known])
    longest = current = pause = 0
    for is_pause, length in zip(paused.tolist(), lengths.tolist(), strict=True):
        if is_pause:
            current, pause = (current, length) if current and length < break_s else (0, 0)
        else:
            current += pause + length
            longest = max(longest, current)
    return Stretches(longest, current)


def _joined(values: NDArray[np.generic], lengths: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    starts, _ = runs(values)
    return values[starts].astype(np.int64), np.add.reduceat(lengths, starts)
