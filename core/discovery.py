"""Finds what the packages declare, so that no list of them has to be kept by hand."""

from functools import cache
from importlib import import_module
from pathlib import Path

from django.apps import apps

PROJECT = Path(__file__).parents[1]


@cache
def import_all(name: str) -> None:
    """Import every module of this name, at any depth, in the apps from `core` on."""
    configs = list(apps.get_app_configs())
    first_own = configs.index(apps.get_app_config("core"))
    for config in configs[first_own:]:
        for path in sorted(Path(config.path).rglob(f"{name}.py")):
            import_module(".".join(path.relative_to(PROJECT).with_suffix("").parts))
