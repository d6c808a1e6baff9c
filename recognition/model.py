"""A trained model, and its file: gzipped JSON that holds XGBoost's own JSON for each forest."""

import gzip
import io
import zlib
from dataclasses import dataclass, field
from typing import Any, TypedDict, get_args, get_origin, get_type_hints, is_typeddict

import numpy as np
import orjson

from core.errors import Refusal
from core.kernels import Floats, one_thread
from recognition.bouts import STATE_NAMES, Seconds
from recognition.default import recipe as default
from recognition.evaluation.scores import Report
from recognition.learning.confidence import KNOTS, to_seconds
from recognition.learning.forest import read_forest
from recognition.learning.parts import Parts, Recipe
from recognition.paper import recipe as paper

FORMAT, VERSION = "broomline-model", 1
LARGEST_BYTES = 64 * 2**20  # packed or unpacked
MOST_VALUES, LONGEST_LIST = 8_000_000, 100_000  # these bound the memory and time that reading takes
MOST_LABELS, LONGEST_LABEL = 40, 100
RECIPES: dict[str, Recipe] = {"default": default, "paper": paper}


class Header(TypedDict):
    labels: list[str]
    recipe: str
    threshold: float
    people: list[str]
    simulated: bool
    scores: Report | None


@dataclass(frozen=True)
class Model:
    labels: tuple[str, ...]
    recipe: str
    threshold: float  # a second with less confidence is unsure
    people: tuple[str, ...]  # whom it was trained on
    simulated: bool
    scores: Report | None = field(repr=False)  # on the folds that training held out
    parts: Parts = field(repr=False, compare=False)
    curve: Floats = field(repr=False, compare=False)

    def answer(self, xyz: Floats, start: int) -> Seconds:
        """Features, members and vote, for a prepared stretch that begins at the second `start`."""
        with one_thread():
            return to_seconds(RECIPES[self.recipe].guess(self.parts, xyz, start), self.curve, self.threshold)

    def to_bytes(self) -> bytes:
        content = {
            "format": FORMAT,
            "version": VERSION,
            "header": {name: getattr(self, name) for name in Header.__annotations__},
            "curve": self.curve.tolist(),
            "arrays": {name: array.tolist() for name, array in self.parts.arrays.items()},
            "forests": {name: orjson.Fragment(forest.source) for name, forest in self.parts.forests.items()},
        }
        return gzip.compress(orjson.dumps(content), compresslevel=3, mtime=0)


def check_labels(labels: list[str]) -> None:
    if len(set(labels)) != len(labels) or not 2 <= len(labels) <= MOST_LABELS:
        found = f"only {labels[0]!r}" if len(labels) == 1 else len(labels)
        raise Refusal(f"A model needs 2 to {MOST_LABELS} different activities, and this has {found}.")
    for label in labels:
        if label in STATE_NAMES.values():
            raise Refusal(f"{label!r} cannot be an activity: timelines use that word for time without an answer.")
        if not label.strip() or len(label) > LONGEST_LABEL or "\0" in label:
            raise Refusal(f"An activity's name must be 1 to {LONGEST_LABEL} characters of text, unlike {label[:40]!r}.")


def load_model(data: bytes) -> Model:
    try:
        text = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_BYTES + 1) if len(data) <= LARGEST_BYTES else data
        if len(text) > LARGEST_BYTES:
            raise Refusal(f"The model file is too large: the limit is {LARGEST_BYTES // 2**20} MB, unpacked.")
        if sum(map(text.count, b",[{")) > MOST_VALUES:
            raise Refusal(f"The model file is too large: the limit is {MOST_VALUES:,} values.")
        content = orjson.loads(text)
    except (OSError, EOFError, zlib.error, orjson.JSONDecodeError) as error:
        raise Refusal("This is not a Broomline model file, or it is damaged or cut short.") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise Refusal("This is not a Broomline model file.")
    if content.get("version") != VERSION:
        raise Refusal(f"The model file is not of format version {VERSION}, which this release reads. Train it again.")
    try:
        return _read(content)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = " ".join(str(error).split())[:100] if isinstance(error, ValueError) else "a part is missing or wrong"
        raise Refusal(f"The model file is damaged: {cause}.") from error


def _read(content: dict[str, Any]) -> Model:
    header = content["header"]
    if not _conforms(header, Header) or header["recipe"] not in RECIPES or not 0 <= header["threshold"] <= 1:
        raise ValueError("its description is not valid")
    labels, scores = header["labels"], header["scores"]
    check_labels(labels)
    if scores and (
        scores["labels"] != labels
        or [each["activity"] for each in scores["activities"]] != labels
        or np.shape(scores["confusion"]) != (len(labels), len(labels) + 1)
    ):
        raise ValueError("its scores are for other activities")
    wanted, misfit = RECIPES[header["recipe"]].shapes(len(labels)), "its members do not fit its recipe and activities"
    trees = {name for name in wanted if name.startswith("trees")}
    if content["forests"].keys() != trees or content["arrays"].keys() != wanted.keys() - trees:
        raise ValueError(misfit)
    forests = {name: read_forest(booster) for name, booster in content["forests"].items()}
    parts = Parts(forests, {name: _numbers(array, -1e6, 1e6) for name, array in content["arrays"].items()})
    curve = _numbers(content["curve"], 0, 1)
    if parts.shapes() != wanted or curve.shape != KNOTS.shape:
        raise ValueError(misfit)
    return Model(**header | {"labels": tuple(labels), "people": tuple(header["people"])}, parts=parts, curve=curve)


def _numbers(values: Any, low: float, high: float) -> Floats:
    array = np.array(values, np.float64)
    if not ((array >= low) & (array <= high)).all():
        raise ValueError("a number is out of range")
    return array.astype(np.float32)


def _conforms(value: Any, kind: Any) -> bool:
    """Whether parsed JSON is of this type. Pages show a file's header, and must be able to trust it."""
    if is_typeddict(kind):
        fields = get_type_hints(kind)
        same_keys = isinstance(value, dict) and value.keys() == fields.keys()
        return same_keys and all(_conforms(value[name], fields[name]) for name in fields)
    if get_origin(kind) is list:
        short_list = isinstance(value, list) and len(value) <= LONGEST_LIST
        return short_list and all(_conforms(item, get_args(kind)[0]) for item in value)
    if get_args(kind):
        return any(_conforms(value, option) for option in get_args(kind))
    if kind in (int, float):
        return type(value) in (int, kind) and 0 <= value < 1e12
    return type(value) is kind and not (kind is str and "\0" in value)
