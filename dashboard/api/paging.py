"""How the API hands out a long list."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request


class Pages(PageNumberPagination):
    page_size = 25
    page_size_query_param = "page_size"
    max_page_size = 1000


PAGE_PARAMETERS = [
    OpenApiParameter("page", int, description="From 1. Follow `next` to read them all."),
    OpenApiParameter("page_size", int, description=f"{Pages.page_size} by default, {Pages.max_page_size} at most."),
]


def paged(request: Request, rows: Any) -> dict[str, Any]:
    """The asked page of a queryset or sequence as `results`, with the fields of `PageSerializer`."""
    pages = Pages()
    results = pages.paginate_queryset(rows, request) or []
    return dict(pages.get_paginated_response(results).data)
