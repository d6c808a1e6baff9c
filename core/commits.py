"""Sharing SQLite's one write lock among busy processes. PostgreSQL needs none of this."""

import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, wraps
from time import monotonic, sleep
from typing import Any, ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from core.batching import Batcher
from core.scheduling import run_on_waking

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

TAKE_THE_LOCK = ("BEGIN", "INSERT", "UPDATE", "DELETE")
TRY_EVERY_S = 0.001
CHECKPOINT_PATIENCE_S = 0.1
BETWEEN_CHECKPOINTS_S = 1
CHECKPOINT_TRIES = 6


def group_commit(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let the calls of several threads share a commit, and its wait for the disk.

    The function may then run on another thread. It still returns only once its writes are on disk. If they must stand
    or fall together, put `transaction.atomic` under this.
    """

    @wraps(work)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if connection.vendor != "sqlite" or connection.in_atomic_block:
            return work(*args, **kwargs)
        outcome: Future[Result] = _commit_with_others(partial(work, *args, **kwargs))
        return outcome.result()

    return run


def _commit(writes: list[Callable[[], Any]]) -> list[Future[Any]]:
    with transaction.atomic():
        return [_attempt(write) for write in writes]


_commit_with_others = Batcher(_commit, ThreadPoolExecutor(1, initializer=run_on_waking))


def _attempt(write: Callable[[], Any]) -> Future[Any]:
    """Do one write, and give its outcome. An error undoes only this one, unless the disk has undone all."""
    outcome: Future[Any] = Future()
    try:
        with transaction.atomic():
            result = write()
    except Exception as error:
        if transaction.get_rollback():
            raise
        outcome.set_exception(error)
    else:
        outcome.set_result(result)
    return outcome


def wait_fairly(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """A receiver of `connection_created`: have the connection try for the write lock at short, even intervals.

    SQLite's own intervals grow to a tenth of a second, so whoever has waited longest is least likely to get it. And a
    thread that gets the lock while it sleeps in SQLite holds it idly, until Python next lets that thread run.
    """
    if connection.vendor == "sqlite" and _try_often not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _try_often)


def _try_often(execute: Callable[..., Any], sql: str, parameters: Any, many: bool, context: dict[str, Any]) -> Any:
    database = context["connection"].connection
    if database.in_transaction or many or not sql.startswith(TAKE_THE_LOCK):
        return execute(sql, parameters, many, context)
    deadline = monotonic() + _usual_patience_s()
    with _patience(database, 0):
        while True:
            try:
                return execute(sql, parameters, many, context)
            except OperationalError as error:
                if not _is_busy(error) or monotonic() > deadline:
                    raise
            sleep(TRY_EVERY_S)


def empty_log() -> bool:
    """Move SQLite's log into the database and cut it to nothing. False if a long reader is in the way.

    That holds the write lock while it waits for readers, so it waits only briefly, and lets the writers in between.
    """
    connection.ensure_connection()
    database = connection.connection
    with _patience(database, CHECKPOINT_PATIENCE_S):
        for _ in range(CHECKPOINT_TRIES):
            database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()  # most of the work needs no lock
            blocked, *_pages = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not blocked:
                return True
            sleep(BETWEEN_CHECKPOINTS_S)
    return False


@contextmanager
def _patience(database: sqlite3.Connection, seconds: float) -> Iterator[None]:
    """In the block, SQLite waits only so long for a lock."""
    database.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
    try:
        yield
    finally:
        database.execute(f"PRAGMA busy_timeout = {_usual_patience_s() * 1000:.0f}")


def _usual_patience_s() -> float:
    return float(connection.settings_dict["OPTIONS"]["timeout"])


def _is_busy(error: OperationalError) -> bool:
    return getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY")
