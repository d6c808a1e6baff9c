"""The API's description, which changes only with the code."""

from functools import lru_cache
from typing import Any

from django.utils.translation import get_language
from drf_spectacular.generators import SchemaGenerator


class RememberingGenerator(SchemaGenerator):
    """Inspects the views once in each process, since that takes longer than any page."""

    def get_schema(self, request: Any = None, public: bool = False) -> Any:
        return _schema(self.api_version, get_language())


@lru_cache(maxsize=4)
def _schema(version: str | None, _language: str) -> Any:
    return SchemaGenerator(api_version=version).get_schema(public=True)  # type: ignore[no-untyped-call]
