"""Finds every URL of the site, and makes an address for each from the tables in `urls/`."""

import pkgutil
import re
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from django.urls import URLResolver, get_resolver

from tests.site import urls

AREAS = [import_module(f"{urls.__name__}.{module.name}") for module in pkgutil.iter_modules(urls.__path__)]
AREA_OF = {name: area for area in AREAS for name in area.WHO_MAY}
PARAMETER = re.compile(r"(?P<word>[\w-]*)/<(?:\w+:)?(?P<name>\w+)>")


class Address(NamedTuple):
    name: str
    url: str
    area: ModuleType

    @property
    def who_may(self):
        return self.area.WHO_MAY[self.name]


def routes(patterns=None, prefix="/"):
    """The name and the pattern of each URL."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern).lstrip("^")
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, route)
        else:
            yield entry.name, route


def every_address(scene):
    shared = {
        "staff_number": scene.worker.staff_number,
        "crews": scene.crew,
        "sites": scene.site,
        "devices": scene.worker.watch,
        "shifts": scene.shift,
    }
    examples = {area: shared | (area.examples(scene) if hasattr(area, "examples") else {}) for area in AREAS}
    known = [(name, route) for name, route in routes() if name in AREA_OF]  # test_every_url_is_known reports the rest
    return [Address(name, _fill(route, examples[AREA_OF[name]]), AREA_OF[name]) for name, route in known]


def _fill(route, examples):
    def with_example(match):
        example = examples.get(match["name"]) or examples[match["word"]]
        return f"{match['word']}/{getattr(example, 'pk', example)}"

    return PARAMETER.sub(with_example, route)
