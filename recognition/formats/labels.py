"""Label and person columns."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from recognition.formats.signal import Times, Words
from recognition.signal.recording import MICROS, Label

MAX_WORDS = 10_000
BLANKS = {"nan", "na", "n/a", "#n/a", "null", "-"}
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def tidy_word(typed: str) -> str:
    """`Walk `, `WALK` and `walk.` are one word; a blank is the empty one."""
    word = " ".join(INVISIBLE.sub("", unicodedata.normalize("NFKC", typed)).lower().split()).strip('". ')
    return "" if word in BLANKS else word


def tidy_label(typed: str) -> str:
    word = tidy_word(typed)
    return "bweep" if word == "bsweep" else word  # the paper's dataset spells it both ways


class Vocabulary:
    """Numbers the words of a column across its pieces. The empty word is 0."""

    def __init__(self, tidy: Callable[[str], str]) -> None:
        self.tidy = tidy
        self.numbers = {"": 0}

    def encode(self, column: Words) -> NDArray[np.int16]:
        numbers = [self.numbers.setdefault(self.tidy(word), len(self.numbers)) for word in column.words]
        if len(self.numbers) > MAX_WORDS:
            raise Refusal(f"The label or person column holds more than the limit of {MAX_WORDS:,} different values.")
        return np.array(numbers, np.int16)[column.codes]

    @property
    def words(self) -> list[str]:
        return list(self.numbers)


def gaps_after(times: Times) -> NDArray[np.intp]:
    """The samples that are followed by more than a second of nothing."""
    batch = 1 << 20
    found = [at + np.flatnonzero(np.diff(times[at : at + batch + 1]) > MICROS) for at in range(0, len(times), batch)]
    return np.concatenate(found)


def label_spans(times: Times, codes: NDArray[np.int16], words: list[str], step: int) -> list[Label]:
    """A label lasts until the next one starts, but never across a gap."""
    breaks = np.append(gaps_after(times), len(times) - 1)
    lasts = np.union1d(np.flatnonzero(codes[1:] != codes[:-1]), breaks)
    if len(lasts) > 1_000_000:
        raise Refusal("The label changes more than the limit of a million times.")
    firsts = np.append(0, lasts[:-1] + 1)
    following = times[np.minimum(lasts + 1, len(times) - 1)]
    ends = np.where(np.isin(lasts, breaks), times[lasts] + step, following)
    spans = zip(times[firsts].tolist(), ends.tolist(), codes[firsts].tolist(), strict=True)
    return [Label(start, end, words[code]) for start, end, code in spans if code]
