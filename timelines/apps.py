from importlib import import_module

from django.apps import AppConfig


class TimelinesConfig(AppConfig):
    name = "timelines"

    def ready(self) -> None:
        for with_receivers in ("listeners", "rollups", "trails.listeners"):
            import_module(f"timelines.{with_receivers}")
