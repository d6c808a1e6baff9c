"""A database into one file and back, by each database's own means."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection

from core.errors import Refusal


@contextmanager
def snapshot() -> Iterator[None]:
    """Make every query in the block, and `dump`, see the same moment. Writers are not held up."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            cursor.execute("SELECT 1 FROM django_migrations")  # the first read fixes the moment
            cursor.fetchall()
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(path: Path) -> None:
    """Write the database to a file, as it is in the snapshot that is open."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(path)) as copy:
            connection.connection.backup(copy)
    else:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_export_snapshot()")
            _run_postgres_tool("pg_dump", "--format=custom", f"--snapshot={cursor.fetchone()[0]}", f"--file={path}")


def load(path: Path) -> None:
    """Replaces whatever the database holds."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as copy:
            copy.backup(connection.connection)
    else:
        with connection.cursor() as cursor:
            for table in connection.introspection.table_names():
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE")
        _run_postgres_tool("pg_restore", "--no-owner", "--no-acl", "--single-transaction", str(path.resolve()))
    connection.close()


def _run_postgres_tool(tool: str, *options: str) -> None:
    if not shutil.which(tool):
        raise Refusal(f"{tool} is not on PATH. Install PostgreSQL's client programs, as new as the server or newer.")
    # These tools take the same options and variables as psql, whose command Django can write.
    psql_command, variables = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    _, *server_options, database = psql_command
    command = [tool, *server_options, "--no-password", f"--dbname={database}", *options]
    done = subprocess.run(command, env=os.environ | (variables or {}), capture_output=True, text=True)
    if done.returncode:
        raise Refusal(f"{tool} failed: {' '.join(done.stderr.split())}")
