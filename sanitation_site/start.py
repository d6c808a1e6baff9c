import os


def start_django() -> None:
    """Each process of the site, and each command that needs its database, begins here."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sanitation_site.settings")
    import django

    import sanitation_site.celery  # noqa: F401  # so that tasks are sent to this site's broker

    django.setup()
