import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from django.db import OperationalError, connection, connections, transaction

from core import commits
from core.errors import Refusal
from core.models import Loss
from tests.sites import eventually

pytestmark = pytest.mark.django_db(transaction=True)


@commits.group_commit
def add(name, then=lambda: None):
    Loss.objects.create(name=name)
    then()
    return name


def in_one_commit(*calls):
    """Make these calls wait behind a commit, so that they share the next. Gives their futures."""
    began = threading.Event()
    go_on = threading.Event()
    with ThreadPoolExecutor() as pool:
        pool.submit(add, "first", lambda: began.set() or go_on.wait(30))
        began.wait(30)
        futures = []
        for call in calls:
            futures.append(pool.submit(add, *call))
            eventually(lambda: len(commits._commit_with_others.waiting) == len(futures))
        go_on.set()
    return futures


def stored():
    return set(Loss.objects.exclude(name="first").values_list("name", flat=True))


def test_a_refused_write_undoes_only_itself():
    def refuse():
        raise Refusal("No.")

    before, refused, after = in_one_commit(["before"], ["refused", refuse], ["after"])
    assert (before.result(), after.result()) == ("before", "after")
    assert isinstance(refused.exception(), Refusal)
    assert stored() == {"before", "after"}


def test_nothing_is_acknowledged_if_the_database_undoes_the_whole_commit():
    def as_on_a_full_disk():
        connection.connection.execute("ROLLBACK")
        raise OperationalError("database or disk is full")

    futures = in_one_commit(["before"], ["failing", as_on_a_full_disk], ["after"])
    assert all(isinstance(future.exception(), OperationalError) for future in futures)
    assert stored() == set()
    assert add("later") == "later"


def test_a_writer_that_waits_fairly_gets_the_lock_or_gives_up_in_time(monkeypatch):
    def write(name, patience_s):
        connection.ensure_connection()
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", patience_s)
        commits.wait_fairly(connection)
        try:
            Loss.objects.create(name=name)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            assert "locked" in str(pool.submit(write, "impatient", 0.02).exception())
            patient = pool.submit(write, "patient", 30)
            with pytest.raises(TimeoutError):
                patient.result(0.05)
        patient.result()
    assert stored() == {"patient"}


def test_the_log_is_emptied_once_no_reader_needs_it_and_writers_go_on_meanwhile(monkeypatch):
    file = connection.settings_dict["NAME"]
    Loss.objects.create(name="before")
    with (
        closing(sqlite3.connect(file, isolation_level=None)) as reader,
        closing(sqlite3.connect(file, timeout=0)) as writer,
    ):
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM core_loss").fetchall()

        def write_between_tries(seconds):
            with writer:
                writer.execute("UPDATE core_loss SET name = name || '.'")

        monkeypatch.setattr(commits, "sleep", write_between_tries)
        assert not commits.empty_log()
        assert Loss.objects.get().name == "before" + "." * commits.CHECKPOINT_TRIES

        reader.execute("COMMIT")
        assert commits.empty_log()
        assert Path(f"{file}-wal").stat().st_size == 0
    [(patience_ms,)] = connection.cursor().execute("PRAGMA busy_timeout")
    assert patience_ms == 1000 * connection.settings_dict["OPTIONS"]["timeout"]
