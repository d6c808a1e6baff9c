"""Each folder here is a small site as one release wrote it. Never change one; a new release adds its own:

    BROOMLINE_DATA=tests/releases/VERSION python -m tests.releases write

With `read`, this upgrades the folder and prints what it holds.
"""

import json
import os
import shutil
import sys

from django.conf import settings
from django.db import connection, transaction

from sanitation_site.start import prepare_site, start_django


def write():
    from tests.releases import contents, example

    example.fill()
    with transaction.atomic():  # looking adds to the log
        (settings.DATA / "contents.json").write_text(json.dumps(contents.contents(), indent=1) + "\n")
        transaction.set_rollback(True)
    connection.cursor().execute("VACUUM")
    # The thread that commits for others keeps its connection, so closing this one would leave SQLite's log behind.
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    connection.close()
    for side_file in settings.DATA.glob("*.sqlite3-*"):
        side_file.unlink()
    shutil.rmtree(settings.DATA / "broker", ignore_errors=True)


def read():
    from tests.releases import contents

    print(json.dumps(contents.contents()))


os.environ["BROOMLINE_SECRET_KEY"] = "simulated"  # so that no folder needs a secret of its own
start_django()
prepare_site()
{"write": write, "read": read}[sys.argv[1]]()
