from importlib import import_module

from django.apps import AppConfig


class StreetsConfig(AppConfig):
    name = "streets"

    def ready(self) -> None:
        import_module("streets.listeners")
