"""Empty databases that are migrated already. Migrating takes seconds, and a dozen tests begin with a new site.

Each kind is migrated once by a site's first start, and kept until a migration or a dependency changes. A copy is
dated anew, since a site is told from others by the moment of its first migration.
"""

import fcntl
import hashlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from tests.sites import BROOMLINE

ROOT = Path(__file__).parents[1]
KEPT_IN = ROOT / ".pytest_cache" / "databases"


def kept_sqlite():
    def make(path):
        _migrate(path.parent)
        (path.parent / "broomline.sqlite3").rename(path)

    return _kept("sqlite3", make)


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
    run("pg_restore", settings, "--single-transaction", _kept("dump", make))
    with server.connect(name) as database:
        database.execute("UPDATE django_migrations SET applied = now()")
    return settings


def _kept(extension, make):
    """The file for today's migrations. The first process to ask calls `make` with a path, and the others wait."""
    sources = [ROOT / "constraints.txt", *sorted(ROOT.glob("*/migrations/*.py"))]
    checksum = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    kept = KEPT_IN / f"{checksum[:16]}.{extension}"
    KEPT_IN.mkdir(parents=True, exist_ok=True)
    with (KEPT_IN / f"{extension}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            with tempfile.TemporaryDirectory(dir=KEPT_IN) as folder:
                make(Path(folder) / kept.name)
                (Path(folder) / kept.name).rename(kept)
    return kept


def _migrate(folder, **settings):
    settings |= {"BROOMLINE_DATA": str(folder), "DJANGO_SETTINGS_MODULE": "sanitation_site.settings"}
    command = [*BROOMLINE, "process", "prepare"]
    subprocess.run(command, env=os.environ | settings, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
