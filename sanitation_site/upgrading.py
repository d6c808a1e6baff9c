"""Brings a database up to this release, wholly or not at all."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from core.errors import Refusal

UPGRADE_LOCK = 0xB200  # any number that nothing else locks in PostgreSQL


def is_upgraded() -> bool:
    """Whether every migration has been applied. Refuses a database that a later release has upgraded."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    unknown = loader.applied_migrations.keys() - loader.graph.nodes.keys()
    if any(app in loader.migrated_apps for app, _ in unknown):
        raise Refusal("A later release has upgraded this database. Install that one, or restore an earlier backup.")
    return not executor.migration_plan(loader.graph.leaf_nodes())


def upgrade() -> None:
    """Apply the missing migrations in one transaction, so that a kill leaves the database as the old release had it.

    By itself, Django commits most migrations before it notes them, and cannot run one again after a kill in between.
    """
    if is_upgraded():
        return
    # SQLite rebuilds a table to change it, and can stop checking foreign keys for that only outside a transaction.
    with _rare_collections(), connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [UPGRADE_LOCK])
        call_command(MigrateTogether(), verbosity=0)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:  # the log has grown as large as all that changed
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Migrating makes and drops thousands of model classes. Collecting them as often as usual takes a fifth longer."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class MigrateTogether(migrate.Command):
    def migration_progress_callback(self, action: str, *args: Any, **kwargs: Any) -> None:
        # PostgreSQL alters no table while checks of its changed rows wait for the commit.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()
