"""Finding an address's view, and a view's address, without the work that Django would do again for each request."""

import re
from collections import defaultdict
from functools import cache

from django.urls import Resolver404, ResolverMatch, URLPattern, URLResolver, reverse
from django.urls.resolvers import RoutePattern

SECTION = re.compile(r"(api/v1/)?[^/]*")  # as "setup" or "api/v1/workers"


class SectionResolver(URLResolver):
    """Tries only the patterns of the path's own section, in their order. Django would try all three hundred."""

    def __init__(self, patterns: list[URLPattern | URLResolver]) -> None:
        super().__init__(RoutePattern(""), patterns)
        by_section = defaultdict(list)
        for entry in patterns:
            section = _section_of(str(entry.pattern))
            if "<" in section or not isinstance(entry.pattern, RoutePattern):
                raise ValueError(f"{entry.pattern} must be a `path` that begins with a fixed word.")
            by_section[section].append(entry)
        self._sections = {section: URLResolver(self.pattern, entries) for section, entries in by_section.items()}

    def resolve(self, path: str) -> ResolverMatch:
        if resolver := self._sections.get(_section_of(path)):
            return resolver.resolve(path)
        raise Resolver404({"path": path})


@cache
def path_of(url_name: str) -> str:
    """As `reverse`, for a URL without arguments."""
    return reverse(url_name)


def _section_of(path: str) -> str:
    match = SECTION.match(path)
    assert match
    return match[0]
