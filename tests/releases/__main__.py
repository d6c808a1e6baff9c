"""Each folder here is a small site as one release wrote it. Never change one; a new release adds its own:

    BROOMLINE_DATA=tests/releases/VERSION python -m tests.releases write

With `read`, this migrates the folder and prints what it holds.
"""

import json
import shutil
import sys

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction

from sanitation_site.start import start_django


def main(action):
    from tests.releases import contents, example

    call_command("migrate", verbosity=0)
    if action == "read":
        return print(json.dumps(contents.contents()))
    example.fill()
    with transaction.atomic():  # looking adds to the log
        (settings.DATA / "contents.json").write_text(json.dumps(contents.contents(), indent=1) + "\n")
        transaction.set_rollback(True)
    connection.cursor().execute("VACUUM")
    connection.close()
    shutil.rmtree(settings.DATA / "broker", ignore_errors=True)
    return (settings.DATA / "secret-key").unlink()


start_django()
main(sys.argv[1])
