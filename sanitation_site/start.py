import os

from core.errors import Refusal


def start_django() -> None:
    """Each process of the site, and each command that needs its database, begins here."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sanitation_site.settings")
    import django

    import sanitation_site.celery  # noqa: F401  # so that tasks are sent to this site's broker

    django.setup()


def check_database_and_storage() -> None:
    from django.conf import settings
    from django.core.files.storage import default_storage
    from django.db import DatabaseError, connection

    try:
        connection.ensure_connection()
    except DatabaseError as error:
        setting = "BROOMLINE_DATA" if connection.vendor == "sqlite" else "DATABASE_URL, and that PostgreSQL runs"
        raise Refusal(f"Cannot open the database ({str(error).splitlines()[0]}). Check {setting}.") from None
    settings.MEDIA_ROOT.mkdir(exist_ok=True)
    try:
        default_storage.listdir("")
    except OSError as error:
        names = "BROOMLINE_S3_BUCKET, BROOMLINE_S3_URL and the AWS keys, or else BROOMLINE_DATA"
        raise Refusal(f"Cannot open the file storage ({error}). Check {names}.") from None


def prepare_site() -> None:
    """What must happen once, before the site's processes start."""
    from django.conf import settings
    from django.core.management import call_command

    from sanitation_site.data_folder import RESTORE_MARKER

    if (settings.DATA / RESTORE_MARKER).exists():
        raise Refusal("A restore into this site did not finish. Run `broomline restore` again.")
    check_database_and_storage()
    call_command("migrate", verbosity=0)
