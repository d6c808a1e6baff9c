"""The words in label and person columns, and the stretches of time that labels cover."""

import logging
import re
import unicodedata
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from core.errors import Refusal
from core.text import UNKNOWN_ENCODING, decode_text
from recognition.formats.signal import Times, Words
from recognition.signal.recording import MICROS, LabelledSpan

log = logging.getLogger(__name__)

MAX_WORDS = 10_000
MAX_LABELS = 1_000_000
BLANKS = {"nan", "na", "n/a", "#n/a", "null", "-"}
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def tidy_word(typed: str) -> str:
    """One spelling for `Walk `, `WALK` and `walk.`; the empty string for whatever stands for a blank."""
    visible = INVISIBLE.sub("", unicodedata.normalize("NFKC", typed))
    word = " ".join(visible.lower().split()).strip('". ')
    return "" if word in BLANKS else word


def tidy_label(typed: str) -> str:
    word = tidy_word(typed)
    return "bweep" if word == "bsweep" else word  # the paper's dataset spells it both ways


def decoded(texts: list[str]) -> tuple[list[str], str]:
    """`texts` with their escaped bytes read as characters, and the code page that they were taken to be in, if any.

    They are judged together, since one word says too little.
    """
    if not ESCAPED_BYTE.search("".join(texts)):
        return texts, ""
    lines = [re.sub(rb"[\r\n]", b" ", text.encode(errors="surrogateescape")) for text in texts]
    text, code_page = decode_text(b"\n".join(lines))
    found = text.split("\n")
    if len(found) != len(texts):
        raise Refusal(UNKNOWN_ENCODING)
    return found, code_page


class Vocabulary:
    """Numbers the words of a column across its pieces. The empty word is 0."""

    def __init__(self, tidy: Callable[[str], str]) -> None:
        self.tidy = tidy
        self.numbers = {"": 0}
        self.first_spellings = [""]

    def encode(self, column: Words) -> NDArray[np.int16]:
        """The number of each row's word."""
        return np.array([self._number(word) for word in column.words], np.int16)[column.codes]

    def words(self) -> list[str]:
        """The tidy words, by number."""
        spellings, code_page = decoded(self.first_spellings)
        if code_page:
            log.warning("The file was read as %s, not UTF-8. If letters are wrong, save it as CSV UTF-8.", code_page)
        return [self.tidy(word) for word in spellings]

    def _number(self, spelling: str) -> int:
        word = self.tidy(spelling)
        if word not in self.numbers:
            if len(self.numbers) == MAX_WORDS:
                raise Refusal(f"The label or person column holds more than the limit of {MAX_WORDS:,} values.")
            self.numbers[word] = len(self.numbers)
            self.first_spellings.append(spelling)
        return self.numbers[word]


def steps_over(times: Times, longest: int) -> NDArray[np.intp]:
    """The samples that are followed by more than `longest` microseconds of nothing."""
    batch = 1 << 20
    found = [at + np.flatnonzero(np.diff(times[at : at + batch + 1]) > longest) for at in range(0, len(times), batch)]
    return np.concatenate(found)


def label_spans(times: Times, codes: NDArray[np.int16], words: list[str], step: int) -> list[LabelledSpan]:
    """Labels from a code for each sample. One lasts until the next starts, or for one `step` more before a gap."""
    final = len(times) - 1
    before_gaps = np.append(steps_over(times, MICROS), final)
    lasts = np.union1d(np.flatnonzero(codes[1:] != codes[:-1]), before_gaps)
    if len(lasts) > MAX_LABELS:
        raise Refusal("The label changes more than the limit of a million times.")
    firsts = np.append(0, lasts[:-1] + 1)
    following = times[np.minimum(lasts + 1, final)]
    ends = np.where(np.isin(lasts, before_gaps), times[lasts] + step, following)
    spans = zip(times[firsts].tolist(), ends.tolist(), codes[firsts].tolist(), strict=True)
    return [LabelledSpan(start, end, words[code]) for start, end, code in spans if words[code]]
