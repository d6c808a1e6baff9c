"""How the steps of a training run report their progress."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Stage:
    """A step of a training run: the threads that it may use, and its span of the whole run's progress."""

    progress: Callable[[float], None] = lambda done: None  # gets the fraction of the run done; may raise to cancel
    threads: int = 1
    start: float = 0
    end: float = 1

    def report(self, done: float) -> None:
        """Say what fraction of this stage is done."""
        self.progress(self.start + done * (self.end - self.start))

    def between(self, start: float, end: float) -> "Stage":
        """The step that lies between these fractions of this one."""
        width = self.end - self.start
        return replace(self, start=self.start + start * width, end=self.start + end * width)

    def split(self, count: int) -> list["Stage"]:
        """This many equal steps."""
        return [self.between(number / count, (number + 1) / count) for number in range(count)]
