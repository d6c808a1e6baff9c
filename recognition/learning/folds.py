"""Cross-validation: which examples are held out together, and what may be learned from meanwhile."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

import numpy as np

from recognition.bouts import runs
from recognition.learning.examples import UNLABELLED, Example, Truth

FOLDS = 3
FEW_PEOPLE = 3
MANY_PEOPLE = 12


class Personal(Protocol):
    """An example, or something that a recipe has made of one."""

    @property
    def person(self) -> str | None: ...


class Labelled(Personal, Protocol):
    @property
    def truth(self) -> Truth: ...


Item = TypeVar("Item", bound=Labelled)
Made = TypeVar("Made", bound=Labelled)
Owned = TypeVar("Owned", bound=Personal)


@dataclass(frozen=True)
class Folds(Generic[Item]):
    """The labelled data of a training run. Only `held_out` ever judges a model or fits its confidence."""

    held_out: list[list[Item]]  # people's labels, in folds that are held out in turn
    flattering: bool  # the folds share people, so scores on them are too good
    unnamed: list[Item] = field(default_factory=list)  # labels of nobody in particular, as in a public dataset
    corrections: list[Item] = field(default_factory=list)

    @property
    def people(self) -> int:
        """How many are scored as new people."""
        return 0 if self.flattering else len({item.person for fold in self.held_out for item in fold})

    def by_people(self, for_few: float, for_many: float) -> float:
        """A setting that moves from one value to another as more people are labelled."""
        return float(np.interp(self.people, (FEW_PEOPLE, MANY_PEOPLE), (for_few, for_many)))

    def turns(self) -> list[int | None]:
        """Which fold each fit leaves out. The last, None, is the final fit on everything."""
        return [*range(len(self.held_out)), None]

    def labels(self, turn: int | None) -> list[Item]:
        """The labels that this turn may learn from."""
        other_folds = [item for number, fold in enumerate(self.held_out) if number != turn for item in fold]
        return [*other_folds, *self.unnamed]

    def labelled(self, turn: int | None) -> list[Item]:
        """The labels and corrections that this turn may learn from."""
        return [*self.labels(turn), *self.not_held_out(self.corrections, turn)]

    def not_held_out(self, items: list[Owned], turn: int | None) -> list[Owned]:
        """Leave out what belongs to the people on whom this turn is scored."""
        if turn is None or self.flattering:
            return items
        scored = {item.person for item in self.held_out[turn]}
        return [item for item in items if item.person not in scored]

    def map(self, make: Callable[[list[Item]], list[Made]]) -> "Folds[Made]":
        """The same folds, holding what `make` makes of each group of items."""
        return Folds(list(map(make, self.held_out)), self.flattering, make(self.unnamed), make(self.corrections))

    def testable_activities(self) -> list[int]:
        """Those that are held out in some turn, and still have labels to learn from in every turn."""
        folds_with = Counter(activity for fold in self.held_out for activity in _activities(fold))
        always_taught = _activities(self.unnamed)
        return [activity for activity, count in folds_with.items() if count > 1 or activity in always_taught]


def split(examples: list[Example]) -> Folds[Example]:
    """Hold out named people, if that tests most activities. Otherwise hold out stretches of everyone."""
    people = sorted({example.person for example in examples if example.person is not None})
    if len(people) > 1:
        count = min(FOLDS, len(people))
        folds = Folds(
            held_out=[[each for each in examples if each.person in people[fold::count]] for fold in range(count)],
            flattering=False,
            unnamed=[each for each in examples if each.person is None],
        )
        if 2 * len(folds.testable_activities()) > len(_activities(examples)):
            return folds
    return Folds(_split_by_stretches(examples), flattering=True)


def _activities(examples: Sequence[Labelled]) -> set[int]:
    return {activity for example in examples for activity in np.unique(example.truth).tolist()} - {UNLABELLED}


def _split_by_stretches(examples: list[Example]) -> list[list[Example]]:
    """Give each fold one contiguous share of every activity."""
    truth = np.concatenate([example.truth for example in examples])
    fold_of = np.zeros(len(truth), np.intp)
    for activity in _activities(examples):
        seconds = np.flatnonzero(truth == activity)
        fold_of[seconds] = np.arange(len(seconds)) * FOLDS // len(seconds)
    # An unlabelled second goes with the labelled one before it.
    latest_labelled = np.maximum.accumulate(np.where(truth != UNLABELLED, np.arange(len(truth)), 0))
    fold_of = fold_of[latest_labelled]

    folds: list[list[Example]] = [[] for _ in range(FOLDS)]
    edges = np.cumsum([len(example.truth) for example in examples])[:-1]
    for example, fold_of_second in zip(examples, np.split(fold_of, edges), strict=True):
        for start, end in zip(*runs(fold_of_second), strict=True):
            folds[fold_of_second[start]].append(example.cut(start, end))
    return folds
