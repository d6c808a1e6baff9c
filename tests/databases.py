"""Empty databases that are migrated already. Migrating takes seconds, and a dozen tests begin with a new site.

Each kind is migrated once by a site's first start, and kept until a migration or a dependency changes. A copy is
dated anew, since a site is told from others by the moment of its first migration.
"""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from uuid import uuid4

from tests.kept import ROOT, kept
from tests.sites import BROOMLINE

MIGRATIONS = ["*/migrations/*.py"]


def kept_sqlite():
    def make(path):
        _migrate(path.parent)
        (path.parent / "broomline.sqlite3").rename(path)

    return kept("sqlite3", MIGRATIONS, make)


def copy_sqlite(target):
    """Put an empty database at this path."""
    target.parent.mkdir(exist_ok=True)
    shutil.copy(kept_sqlite(), target)
    with closing(sqlite3.connect(target)) as database, database:
        database.execute("UPDATE django_migrations SET applied = strftime('%Y-%m-%d %H:%M:%f')")


def new_postgresql(server, name):
    """As `server.new_database`, but with the tables."""
    from tests.operations import servers  # slow to import, and most runs need none

    def run(program, settings, *arguments):
        command = [servers.program(program), "--dbname", settings["DATABASE_URL"], *arguments]
        subprocess.run(command, env=os.environ | settings, check=True)

    def make(path):
        original = server.new_database(f"original_{uuid4().hex}")
        _migrate(path.parent, **original)
        run("pg_dump", original, "--format=custom", "--file", path)

    settings = server.new_database(name)
    run("pg_restore", settings, "--single-transaction", kept("dump", MIGRATIONS, make))
    with server.connect(name) as database:
        database.execute("UPDATE django_migrations SET applied = now()")
    return settings


def _migrate(folder, **settings):
    settings |= {"BROOMLINE_DATA": str(folder), "DJANGO_SETTINGS_MODULE": "sanitation_site.settings"}
    command = [*BROOMLINE, "process", "prepare"]
    subprocess.run(command, env=os.environ | settings, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
