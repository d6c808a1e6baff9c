from importlib import import_module

from django.apps import AppConfig


class TimelinesConfig(AppConfig):
    name = "timelines"

    def ready(self) -> None:
        import_module("timelines.listeners")
        import_module("timelines.rollups")
