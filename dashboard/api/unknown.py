from typing import Any

from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.views import APIView


class UnknownView(APIView):
    """Otherwise a missing slash would redirect a watch's POST, and a mistyped path would answer in HTML."""

    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound("There is no such address. Each ends in a slash; /api/docs/ lists them.")
