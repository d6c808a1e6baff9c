"""How the API changes the fleet: by planning what a page or an import would, and answering with its effects."""

from collections.abc import Callable
from datetime import date
from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import Refusal
from dashboard.api.auth import user_of
from dashboard.api.fields import StrictSerializer, query_of
from dashboard.api.serializers import WorkerNameSerializer
from dashboard.audit import log_preview
from fleet.access import Permission, may
from fleet.changes import Change, Effect, apply_if
from fleet.imports.planning import plan_import
from fleet.imports.sheets import MAX_BYTES
from fleet.imports.table import MAX_ROWS, SheetTable, tidy
from fleet.models import Crew, Worker
from uploads.api.bodies import parse_body, parse_json
from uploads.api.errors import Problem
from uploads.errors import Malformed, TooMuch

SHOWN_PROBLEMS = 20  # in one error


class RewritesPast(APIException):
    status_code = 409
    default_code = "rewrites_past"


class WriteQuery(StrictSerializer):
    """Strict, or a misspelt `dry_run` would make the change."""

    dry_run = serializers.BooleanField(default=False, help_text="Answer with the effects, and change nothing.")
    rewrite_past = serializers.BooleanField(
        default=False, help_text="Allow changes to days before today, which otherwise get 409."
    )


class RewrittenDaysSerializer(serializers.Serializer[Any]):
    worker = WorkerNameSerializer()
    first_day = serializers.DateField()
    last_day = serializers.DateField()


class EffectSerializer(serializers.Serializer[Any]):
    action = serializers.CharField(source="wording.action", help_text="As the log names it, such as move or absence.")
    text = serializers.CharField()
    subject = serializers.CharField(help_text="The name of the worker, crew or watch.")
    staff_number = serializers.SerializerMethodField(help_text="If the subject is a worker.")
    crew_id = serializers.SerializerMethodField(help_text="If the subject is a stored crew.")
    first_day = serializers.DateField(allow_null=True)
    last_day = serializers.DateField(allow_null=True)
    start = serializers.DateTimeField(allow_null=True, help_text="If a watch changes hands.")
    end = serializers.DateTimeField(allow_null=True)
    rewrites = RewrittenDaysSerializer(source="past", many=True, help_text="Whose days change, up to today.")

    def get_staff_number(self, effect: Effect) -> str | None:
        return effect.subject.staff_number if isinstance(effect.subject, Worker) else None

    def get_crew_id(self, effect: Effect) -> int | None:
        return effect.subject.pk if isinstance(effect.subject, Crew) else None


class OutcomeSerializer(serializers.Serializer[Any]):
    changed = serializers.BooleanField(help_text="False for a dry run, and if all was so already.")
    effects = EffectSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was left undone, and why.")


def documented_write(name: str, summary: str, body: Any = None, description: str = "") -> Callable[[Any], Any]:
    """A decorator that describes a writing method in the OpenAPI schema."""
    return extend_schema(
        operation_id=name,
        summary=summary,
        description=description,
        parameters=[WriteQuery],
        request={"application/json": body} if body else None,
        responses={200: OutcomeSerializer, "4XX": Problem},
    )


def manager_of(request: Request) -> User:
    user = user_of(request)
    if not may(user, Permission.MANAGE):
        raise PermissionDenied("Only admins and managers change the fleet through the API.")
    return user


def body_of(request: Request, serializer: type[serializers.Serializer[Any]]) -> Any:
    """The request's JSON, once the serializer has checked it."""
    try:
        sent = serializer(data=parse_body(request, _parse))
        is_valid = sent.is_valid()
    except TooMuch:  # its own words are about a watch's samples
        raise TooMuch(f"The body is over the limit of 5 MB and {MAX_ROWS:,} rows.") from None
    except RecursionError:
        raise Malformed("The body's lists or objects are nested too deeply.") from None
    if not is_valid:
        raise ValidationError(_by_row(sent.errors))
    return sent.validated_data


def _parse(body: bytes) -> dict[str, Any]:
    if len(body) > MAX_BYTES:
        raise TooMuch
    return parse_json(body)


def _by_row(errors: dict[str, Any]) -> dict[str, Any]:
    """The errors of a list's items under their numbers from 1, as an import gives them."""
    by_row: dict[str, Any] = {}
    for name, items in errors.items():
        numbered = items.items() if isinstance(items, dict) else enumerate(items)
        for index, error in numbered:
            is_of_an_item = isinstance(index, int) and not isinstance(error, str)
            if is_of_an_item and error and len(by_row) < SHOWN_PROBLEMS:
                by_row[f"{name}, row {index + 1}"] = error
    return by_row or errors


def list_of(item: type[serializers.Serializer[Any]]) -> serializers.ListSerializer[Any]:
    return serializers.ListSerializer(child=item(), max_length=MAX_ROWS)


def write(request: Request, plan: Callable[[Change], object]) -> Response:
    """Answer a request whose change `plan` makes."""

    def planned() -> Change:
        change = Change(manager_of(request))
        plan(change)
        return change

    return _answer(request, planned)


def write_rows(request: Request, kind: str, items: list[dict[str, Any]], columns: dict[str, str]) -> Response:
    """Answer a request as the import of a file of this kind would. `columns` has the column of each field."""
    rows = [
        (number, {column: _as_cell(item.get(field)) for field, column in columns.items()})
        for number, item in enumerate(items, 1)
    ]
    table = SheetTable(kind, list(columns.values()), rows, unread=[])

    def planned() -> Change:
        change = plan_import(table, manager_of(request), codes=False)
        if change.errors:
            problems = [f"Row {number}: {error}" for number, error in change.errors[:SHOWN_PROBLEMS]]
            raise Refusal(" ".join(problems))
        return change

    return _answer(request, planned)


def _as_cell(value: object) -> str:
    if value is None:
        return ""
    return value.isoformat() if isinstance(value, date) else tidy(str(value))


def _answer(request: Request, planned: Callable[[], Change]) -> Response:
    asked = query_of(request, WriteQuery)

    def approved(change: Change) -> bool:
        if not asked["dry_run"] and not asked["rewrite_past"]:
            _refuse_earlier_days(request, change)
        return not asked["dry_run"]

    change = apply_if(planned, approved)
    if not change.applied:
        log_preview(request, change)
    outcome = {"changed": change.applied and bool(change), "effects": change.effects, "notes": change.notes}
    return Response(OutcomeSerializer(outcome).data)


def _refuse_earlier_days(request: Request, change: Change) -> None:
    earlier = [
        f"{days.worker.staff_number} from {days.first_day}"
        for effect in change.effects
        for days in effect.past
        if days.first_day < days.worker.site.date_of(change.now)
    ]
    if earlier:
        log_preview(request, change)
        whose = ", ".join(list(dict.fromkeys(earlier))[:SHOWN_PROBLEMS])
        raise RewritesPast(f"This would rewrite the past of {whose}. See dry_run, and allow it by rewrite_past.")
