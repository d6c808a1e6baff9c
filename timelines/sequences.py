"""A shift's bouts as arrays, and what is read from their order: how often, and how long without a break."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.clock import to_second
from recognition.bouts import runs
from registry.models import Activity
from timelines import packing
from timelines.models import Shift

BRIEF_S = 15  # a doubt or a hole this short does not cut a bout in two


class LastState(NamedTuple):
    code: int
    start: int
    end: int


class BoutArrays(NamedTuple):
    """What `Shift.bouts` gives, for code that reads many shifts at once. Times are seconds since 1970."""

    start: int
    lengths: NDArray[np.int64]
    codes: NDArray[np.int16]

    @classmethod
    def of(cls, shift: Shift, now: datetime) -> "BoutArrays":
        start = to_second(shift.start)
        bouts = packing.unpack_bout_records(shift.packed_bouts)
        ends = np.minimum(bouts["length"].cumsum(dtype=np.int64), to_second(shift.so_far(now)) - start)
        lengths = ends.copy()
        lengths[1:] -= ends[:-1]
        begun = lengths > 0
        return cls(start, lengths[begun], bouts["activity"][begun])

    @property
    def edges(self) -> NDArray[np.int64]:
        """Each bout's start, and the last one's end."""
        return np.append(0, self.lengths.cumsum()) + self.start

    def last(self, *, skipping: Collection[int]) -> LastState | None:
        """The newest bout that is none of these states."""
        end = self.start + int(self.lengths.sum())
        for code, length in zip(self.codes[::-1], self.lengths[::-1], strict=True):
            if code not in skipping:
                return LastState(int(code), end - int(length), end)
            end -= int(length)
        return None


class Unbroken(NamedTuple):
    """How long someone went without a break, in seconds of work, travel and the short pauses between."""

    longest_s: int
    current_s: int  # 0 after a break
    breaks: int  # how many were seen between two spells of work


def counted_bouts(bouts: BoutArrays) -> dict[int, NDArray[np.int64]]:
    """The lengths of each activity's bouts, as a person watching would count them."""
    kept = (bouts.codes >= 0) | (bouts.lengths > BRIEF_S)
    codes, lengths = _joined(bouts.codes[kept], bouts.lengths[kept])
    return {code: lengths[codes == code] for code in np.unique(codes[codes >= 0]).tolist()}


def pause_codes() -> list[int]:
    """The codes of the activities that are neither work nor travel."""
    return list(Activity.objects.filter(kind=Activity.Kind.OTHER).values_list("pk", flat=True))


def time_without_a_break(shift: Shift, bouts: BoutArrays, pauses: Collection[int], break_s: int) -> Unbroken:
    """A break is `break_s` seconds of `pauses`, as `pause_codes` gives them.

    Unknown time proves nothing, so it neither lengthens a spell of work nor ends it. The planned break is the
    exception: a watch may be laid down for it, and nobody is then said to have worked through.
    """
    unknown = bouts.codes < 0
    lengths = bouts.lengths * ~unknown
    if shift.break_start and shift.break_end:
        in_planned_break = np.diff(bouts.edges.clip(to_second(shift.break_start), to_second(shift.break_end)))
        lengths = np.where(unknown, in_planned_break, lengths)
    paused = unknown
    for code in pauses:  # they are few, and `np.isin` would take a third of this function's time
        paused = paused | (bouts.codes == code)
    counted = np.flatnonzero(lengths > 0)
    paused_runs, run_lengths = _joined(paused[counted], lengths[counted])
    working = np.flatnonzero(paused_runs == 0)
    if not len(working):
        return Unbroken(0, 0, 0)

    # A pause counts only between two runs of work: as a break, or as part of the spell around it.
    between_work = slice(working[0], working[-1] + 1)
    is_break = (paused_runs == 1) & (run_lengths >= break_s)
    spell = np.cumsum(is_break[between_work])
    spell_s = np.bincount(spell, np.where(is_break, 0, run_lengths)[between_work])
    return Unbroken(int(spell_s.max()), 0 if is_break[-1] else int(spell_s[-1]), int(spell[-1]))


def _joined(values: NDArray[np.generic], lengths: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The values and lengths once neighbours of equal value are one."""
    starts, _ = runs(values)
    return values[starts].astype(np.int64), np.add.reduceat(lengths, starts)
