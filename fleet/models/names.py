"""How names are compared and put in order."""

import re
from functools import lru_cache
from typing import Any

from django.db import models

from core.search import fold

NUMBER = re.compile(r"0*([0-9]+)")


@lru_cache(maxsize=64)  # an import asks several times for each of a row's names
def folded(name: str) -> str:
    """The name without what people do not mean as a difference: case, wide letters, spacing and a closing stop."""
    words = fold(name).split()
    return " ".join(words).rstrip(".,;:。 ")


def natural_key(name: str) -> str:
    """Text that sorts as people expect, with "Ward 2" before "Ward 10": each number is preceded by its length."""
    return NUMBER.sub(lambda number: f"{len(number[1]):02}{number[1]}", folded(name))


class SortKeyField(models.TextField):  # type: ignore[type-arg]  # Django's fields are generic only in its stubs
    """The natural key of the row's `sources`, for the database to order by. Every save fills it in."""

    def __init__(self, *, sources: list[str], **options: Any) -> None:
        self.sources = sources
        super().__init__(**options | {"editable": False, "default": ""})

    def deconstruct(self) -> Any:
        name, path, _arguments, _options = super().deconstruct()
        return name, path, [], {"sources": self.sources}

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        key = natural_key(" ".join(getattr(model_instance, source) for source in self.sources))
        setattr(model_instance, self.attname, key)
        return key
