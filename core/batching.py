"""Lets the calls of many threads share one piece of work, such as a commit or a query."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from time import sleep
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Call it with one item. `work` runs on one of `threads`, with all that are waiting, and gives a result for each.

    The first of a batch waits `gather_s` for company. If `work` raises an error, every caller of that batch gets it.
    """

    def __init__(self, work: Callable[[list[Item]], list[Result]], threads: Executor, gather_s: float = 0) -> None:
        self.work = work
        self.threads = threads
        self.gather_s = gather_s
        self.waiting: dict[Future[Result], Item] = {}
        self.lock = threading.Lock()

    def __call__(self, item: Item) -> Result:
        outcome: Future[Result] = Future()
        with self.lock:
            is_first = not self.waiting
            self.waiting[outcome] = item
        if is_first:
            sleep(self.gather_s)
            self.threads.submit(self._run)
        return outcome.result()

    def _run(self) -> None:
        with self.lock:
            batch = self.waiting
            self.waiting = {}
        try:
            results = self.work(list(batch.values()))
        except Exception as error:
            for outcome in batch:
                outcome.set_exception(error)
        else:
            for outcome, result in zip(batch, results, strict=True):
                outcome.set_result(result)
