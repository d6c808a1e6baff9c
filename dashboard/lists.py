"""Searching and paging a list. `parts/search.html` and `parts/pages.html` draw the controls."""

from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from core.search import matching

PAGE_SIZE = 50
LONGEST_SEARCH = 200

ModelT = TypeVar("ModelT", bound=Model)


def page_of(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> Page[Any]:
    """The page that `?page=` asks for, of a queryset or anything else with a length and slices."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def search_text(request: HttpRequest) -> str:
    """What `?q=` asks for."""
    return request.GET.get("q", "").strip()[:LONGEST_SEARCH]


def searched(request: HttpRequest, rows: QuerySet[ModelT], *fields: str) -> QuerySet[ModelT]:
    """The rows that have each word of `?q=` in one of the fields."""
    return rows.filter(matching(search_text(request), *fields))
