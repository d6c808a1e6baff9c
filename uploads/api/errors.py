"""Every API error is JSON: a `code`, the cause in `error`, and whether sending the same again can help."""

import logging
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler

from core.errors import Refusal
from recognition.formats import OptionNeeded
from uploads.errors import Malformed, TooMuch

log = logging.getLogger(__name__)


class Problem(serializers.Serializer[Any]):
    code = serializers.CharField()
    error = serializers.CharField(help_text="The cause, in words.")
    retry = serializers.BooleanField(help_text="If false, the same request will always fail.")


ERRORS = {"4XX": Problem, 503: Problem}  # for the schema of every view that devices call


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "too_large"


class PositionsOff(exceptions.APIException):
    status_code = 403
    default_code = "positions_off"


class IsTracker(exceptions.APIException):
    status_code = 409
    default_code = "is_tracker"


class CutShort(exceptions.APIException):
    status_code = 408
    default_code = "cut_short"
    default_detail = "The body ended before its stated length."


class Unavailable(exceptions.APIException):
    status_code = 503
    default_code = "unavailable"
    wait = 30  # seconds, sent as Retry-After


def as_json(error: Exception, context: dict[str, Any]) -> Response:
    """The REST framework's exception handler."""
    if isinstance(error, TooMuch):
        error = TooLarge(str(error))
    elif isinstance(error, Malformed):
        error = exceptions.ParseError(str(error))
    elif isinstance(error, OptionNeeded):
        error = exceptions.ValidationError({error.option: str(error)})
    elif isinstance(error, Refusal):
        error = exceptions.ValidationError(str(error))
    elif isinstance(error, Http404) and _lacks_words_of_ours(error):
        error = exceptions.NotFound("There is no such record, or it is not one that you may reach.")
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


def _lacks_words_of_ours(error: Http404) -> bool:
    """Whether it is bare, or comes from `get_object_or_404`, whose words name a model."""
    return not error.args or isinstance(error.__context__, ObjectDoesNotExist)


def _in_words(detail: object) -> str:
    """The REST framework's nested errors as one line, each after the name of its field."""
    if isinstance(detail, list):
        return " ".join(map(_in_words, detail))
    if not isinstance(detail, dict):
        return str(detail)
    sentences = []
    for field, errors in detail.items():
        prefix = "" if field in ("detail", "non_field_errors") else f"{field}: "
        sentences.append(prefix + _in_words(errors))
    return " ".join(sentences)
