from django.apps import AppConfig
from django.db.models.signals import post_migrate


def add_default_activities(**_: object) -> None:
    from registry.activities import DEFAULTS, activities_named
    from registry.models import Activity

    if not Activity.objects.exists():
        activities_named(DEFAULTS)


class RegistryConfig(AppConfig):
    name = "registry"

    def ready(self) -> None:
        post_migrate.connect(add_default_activities, sender=self)
