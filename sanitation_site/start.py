"""How commands and processes begin. Django is imported late, so that the other commands never wait for it."""

import atexit
import gc
import os

from core.errors import Refusal
from sanitation_site import data_folder


def start_django() -> None:
    """Load the settings and the apps, which makes a data folder if there is none."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sanitation_site.settings")
    gc.disable()  # modules are no garbage, and searching them is a sixth of a start
    import django

    import sanitation_site.celery  # noqa: F401  # so that tasks are sent to this site's broker

    django.setup()
    # A request or a job makes thousands of objects, and each few would set off a search of all of Django for garbage.
    gc.freeze()
    gc.set_threshold(10_000)  # at 50,000, one page in several waits 50 ms for the garbage of the others
    gc.enable()
    atexit.register(_end_quickly)


def _end_quickly() -> None:
    """Close the database, and spare Python the last collections, which take a third of a short command's time."""
    from django.db import connections

    connections.close_all()
    gc.freeze()


def start_process() -> None:
    """Begin a process of a site that has been prepared. It starts even while the database or the storage is away."""
    data_folder.require_data_folder()
    start_django()
    from django.core.files.storage import default_storage
    from django.db.backends.signals import connection_created

    from core.commits import wait_fairly

    default_storage.needs_mark = True  # type: ignore[attr-defined]
    connection_created.connect(wait_fairly)


def open_site() -> None:
    """Begin a command that works on an existing site."""
    data_folder.require_data_folder()
    start_django()
    from sanitation_site.stored_files import site_name

    check_site()
    if not site_name():
        raise Refusal("There is no site here. Give this command the site's BROOMLINE_DATA and DATABASE_URL.")


def open_upgraded_site() -> None:
    """Begin a command that changes an existing site, which needs its tables as this release knows them."""
    open_site()
    from sanitation_site.upgrading import is_upgraded

    if not is_upgraded():
        raise Refusal("An earlier release wrote this site. Back it up with that release, then start it with this one.")


def prepare_site() -> None:
    """Make a new site or upgrade an old one, before its processes start. If it is killed, it can be run again."""
    from django.conf import settings

    from sanitation_site.stored_files import mark_storage
    from sanitation_site.upgrading import upgrade

    if (settings.DATA / data_folder.RESTORE_MARKER).exists():
        raise Refusal("A restore into this site did not finish. Run `broomline restore` again.")
    check_site()
    upgrade()
    mark_storage()


def check_site() -> None:
    """Refuse a database, a storage and a data folder that do not belong together."""
    from sanitation_site.stored_files import require_own_storage

    try:
        check_database_and_storage()
        require_own_storage()
        _require_own_secret()
    except Refusal:
        data_folder.remove_what_was_made()
        raise


def check_database_and_storage() -> None:
    """Refuse, in one line, a database or a storage that cannot be reached."""
    from django.core.files.storage import default_storage
    from django.db import DatabaseError, connection

    try:
        connection.ensure_connection()
    except DatabaseError as error:
        setting = "BROOMLINE_DATA" if connection.vendor == "sqlite" else "DATABASE_URL, and that PostgreSQL runs"
        raise Refusal(f"Cannot open the database ({str(error).splitlines()[0]}). Check {setting}.") from None
    try:
        default_storage.listdir("")
    except FileNotFoundError:
        pass  # a new site's folder of files is made with its first file
    except OSError as error:
        names = "BROOMLINE_S3_BUCKET, BROOMLINE_S3_URL and the AWS keys, or else BROOMLINE_DATA"
        raise Refusal(f"Cannot open the file storage ({error}). Check {names}.") from None


def _require_own_secret() -> None:
    """With the database and the files elsewhere, only the secret shows that the data folder is not the site's."""
    from django.conf import settings
    from django.contrib.auth.models import User
    from django.db import connection

    if connection.vendor == "sqlite" or not data_folder.secret_is_new():
        return
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise Refusal(
            f"This site's secret is not in {settings.DATA}. Mount the data folder or move it back, or set "
            "BROOMLINE_SECRET_KEY. If it is lost for good, `broomline adopt` makes a new one."
        )
