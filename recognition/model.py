"""A trained model, and its file: gzipped JSON that holds XGBoost's own JSON for each forest."""

import gzip
import zlib
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import numpy as np

from core.errors import Refusal
from core.gzipped import unpack_gzip
from core.kernels import Floats, one_thread
from recognition.bouts import STATE_NAMES, Seconds
from recognition.default import recipe as default
from recognition.default import version_1
from recognition.evaluation.scores import NOT_TOO_LONG, Scores, Text
from recognition.learning.confidence import KNOTS, to_seconds
from recognition.learning.forest import read_forest
from recognition.learning.recipe import Parameters, Recipe
from recognition.paper import recipe as paper
from recognition.ranges import RangeFit

FORMAT = "broomline-model"
VERSION = 2
LARGEST_BYTES = 64 * 2**20  # packed or unpacked
MOST_VALUES = 8_000_000  # this bounds the memory and time that reading takes
MOST_FORESTS = 10
LARGEST_PARAMETER = 1e6
MOST_LABELS = 40
LONGEST_LABEL = 100
RECIPES: dict[str, Recipe] = {"default": default, "paper": paper}


@dataclass(frozen=True)
class Model:
    labels: tuple[str, ...]
    recipe: str
    threshold: float  # a second with less confidence is unsure
    people: tuple[str, ...]  # whose labels and corrections it learned from
    unlabelled_people: tuple[str, ...]  # whose unlabelled time it learned from
    simulated: bool
    scores: Scores | None = field(repr=False)  # on the folds that training held out
    parameters: Parameters = field(repr=False, compare=False)
    curves: Floats = field(repr=False, compare=False)  # (classes, knots): the confidence at each of KNOTS

    @property
    def range_fit(self) -> RangeFit | None:
        """What the ranges of its totals are made from, if enough people were held out to know."""
        return self.scores.get("ranges") if self.scores else None

    def answer(self, xyz: Floats, start: int) -> Seconds:
        """Judge each second of a prepared signal that begins at the second `start`."""
        with one_thread():
            predictions = RECIPES[self.recipe].predict(self.parameters, xyz, start)
        return to_seconds(predictions, self.curves, self.threshold)

    def to_bytes(self) -> bytes:
        """The model file. The same model gives the same bytes."""
        content = _File(
            format=FORMAT,
            version=VERSION,
            header=msgspec.convert(self, _Header, from_attributes=True),
            curve=self.curves.ravel().tolist(),
            arrays={name: array.tolist() for name, array in self.parameters.arrays.items()},
            forests={name: msgspec.Raw(forest.source) for name, forest in self.parameters.forests.items()},
        )
        return gzip.compress(msgspec.json.encode(content), compresslevel=3, mtime=0)


class _Signature(msgspec.Struct):
    """What every version of the file begins with."""

    format: str
    version: int


class _Header(msgspec.Struct):
    """The fields of a Model that pages show, so they must be able to trust them."""

    labels: tuple[Text, ...]
    recipe: str
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)]
    people: Annotated[tuple[Text, ...], NOT_TOO_LONG]
    simulated: bool
    scores: Scores | None
    unlabelled_people: Annotated[tuple[Text, ...], NOT_TOO_LONG] = ()


class _File(_Signature):
    header: _Header
    curve: list[Annotated[float, msgspec.Meta(ge=0, le=1)]]  # each activity's, end to end. Version 1 has one for all
    arrays: dict[str, list[Any]]  # nested lists of numbers
    forests: Annotated[dict[str, msgspec.Raw], msgspec.Meta(max_length=MOST_FORESTS)]


def check_labels(labels: list[str]) -> None:
    """Refuse names that cannot be a model's activities."""
    if len(set(labels)) != len(labels) or not 2 <= len(labels) <= MOST_LABELS:
        found = f"only {labels[0]!r}" if len(labels) == 1 else len(labels)
        raise Refusal(f"A model needs 2 to {MOST_LABELS} different activities, and this has {found}.")
    for label in labels:
        if label in STATE_NAMES.values():
            raise Refusal(f"{label!r} cannot be an activity: timelines use that word for time without an answer.")
        if not label.strip() or len(label) > LONGEST_LABEL or "\0" in label:
            raise Refusal(f"An activity's name must be 1 to {LONGEST_LABEL} characters of text, unlike {label[:40]!r}.")


def load_model(data: bytes) -> Model:
    """Read a model file of this release or an earlier one. It may come from anyone, so all of it is checked."""
    try:
        text = _unpack(data)
        signature = msgspec.json.decode(text, type=_Signature)
    except (EOFError, zlib.error, ValueError, RecursionError) as error:
        raise Refusal("This is not a Broomline model file, or it is damaged or cut short.") from error
    if signature.format != FORMAT:
        raise Refusal("This is not a Broomline model file.")
    if not 1 <= signature.version <= VERSION:
        raise Refusal(f"The model file needs a later Broomline: this one reads format versions 1 to {VERSION}.")
    try:
        return _to_model(msgspec.json.decode(text, type=_File))
    except (ValueError, TypeError, OverflowError) as error:
        cause = " ".join(str(error).split())[:160]
        raise Refusal(f"The model file is damaged: {cause}.") from error


def _unpack(data: bytes) -> bytes:
    too_large = Refusal(f"The model file is too large: the limit is {LARGEST_BYTES // 2**20} MB, unpacked.")
    if len(data) > LARGEST_BYTES:
        raise too_large
    text = unpack_gzip(data, LARGEST_BYTES + 1)
    if len(text) > LARGEST_BYTES:
        raise too_large
    if sum(map(text.count, b",[{")) > MOST_VALUES:
        raise Refusal(f"The model file is too large: the limit is {MOST_VALUES:,} values.")
    return text


def _to_model(content: _File) -> Model:
    """Check that the parts of a file agree with each other. Where they do not, this raises ValueError."""
    header = content.header
    labels = list(header.labels)
    check_labels(labels)
    if header.recipe not in RECIPES:
        raise ValueError("its recipe is unknown")
    if header.scores and not _scores_fit(header.scores, labels):
        raise ValueError("its scores are for other activities")

    forests = {name: read_forest(bytes(source)) for name, source in content.forests.items()}
    arrays = {name: _to_array(values) for name, values in content.arrays.items()}
    parameters = Parameters(forests, version_1.renamed(arrays) if content.version == 1 else arrays)
    curve = content.curve * len(labels) if content.version == 1 else content.curve
    if not RECIPES[header.recipe].accepts(parameters.shapes(), len(labels)) or len(curve) != len(labels) * len(KNOTS):
        raise ValueError("its members do not fit its recipe and activities")
    curves = np.array(curve, np.float32).reshape(len(labels), -1)
    return Model(**msgspec.structs.asdict(header), parameters=parameters, curves=curves)


def _scores_fit(scores: Scores, labels: list[str]) -> bool:
    count = len(labels)
    ranges = scores.get("ranges")
    ranges_fit = not ranges or (
        ranges["labels"] == labels
        and len(ranges["shares"]) == count
        and np.shape(ranges["mistaken_for"]) == (count, count)
    )
    return (
        scores["labels"] == labels
        and [each["activity"] for each in scores["activities"]] == labels
        and np.shape(scores["confusion"]) == (count, count + 1)
        and ranges_fit
    )


def _to_array(values: list[Any]) -> Floats:
    array = np.array(values, np.float64)
    if not (np.abs(array) <= LARGEST_PARAMETER).all():
        raise ValueError("a number is out of range")
    return array.astype(np.float32)
