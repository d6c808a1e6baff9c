"""Every API error is JSON: a `code`, the cause in `error`, and whether sending the same again can help."""

import logging
from typing import Any

from django.db import DatabaseError
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler

from core.errors import Refusal

log = logging.getLogger(__name__)


class Problem(serializers.Serializer[Any]):
    code = serializers.CharField()
    error = serializers.CharField(help_text="The cause, in words.")
    retry = serializers.BooleanField(help_text="If false, the same request will always fail.")


class TooLarge(exceptions.APIException):
    status_code, default_code = 413, "too_large"


class CutShort(exceptions.APIException):
    status_code, default_code, default_detail = 408, "cut_short", "The body ended before its stated length."


class Unavailable(exceptions.APIException):
    status_code, default_code, wait = 503, "unavailable", 30


def as_json(error: Exception, context: dict[str, Any]) -> Response:
    if isinstance(error, Refusal):
        error = exceptions.ValidationError(str(error))
    response = exception_handler(error, context)
    if response is None:
        log.error("An API request failed", exc_info=error)
        cause = "The site cannot store data now" if isinstance(error, OSError | DatabaseError) else "The site failed"
        return as_json(Unavailable(f"{cause}. Keep the samples and send them again later."), context)
    response.data = {
        "code": getattr(error, "default_code", "not_found" if response.status_code == 404 else "refused"),
        "error": _in_words(response.data),
        "retry": response.status_code in (408, 429, 503),
    }
    return response


def _in_words(detail: object) -> str:
    if isinstance(detail, dict):
        general = ("detail", "non_field_errors")
        return " ".join(("" if key in general else f"{key}: ") + _in_words(value) for key, value in detail.items())
    return " ".join(map(_in_words, detail)) if isinstance(detail, list) else str(detail)
