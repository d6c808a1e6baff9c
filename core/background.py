"""How every package declares its Celery tasks."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, cast

from celery import shared_task


class Task(Protocol):
    def __call__(self) -> None: ...

    def delay(self) -> object: ...


def task(queue: Literal["recognition", "training", "chores"], every_s: int) -> Callable[[Callable[[], None]], Task]:
    """A task takes no arguments: it finds its work in the database.

    Beat sends it every so many seconds, so a lost message costs only time.
    """
    own_options: dict[str, Any] = {"home_queue": queue, "every_s": every_s}
    return cast(Callable[[Callable[[], None]], Task], shared_task(**own_options))
