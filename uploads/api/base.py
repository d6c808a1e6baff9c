"""What the views that devices post to have in common."""

from contextlib import suppress
from typing import Any

from django.db import DatabaseError, transaction
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.commits import group_commit
from fleet.models import Device
from uploads import intake
from uploads.api.auth import DeviceKey
from uploads.api.contact import check_rate, note_contact
from uploads.api.rendering import QuickJSONRenderer
from uploads.feeds import Delivery
from uploads.intake import Cause, Kept
from uploads.samples import hold_device

CAUSES = {400: Cause.UNREADABLE, 413: Cause.TOO_LARGE, 415: Cause.UNREADABLE, 429: Cause.TOO_OFTEN}


class SenderView(APIView):
    """With `?verdict=body`, every answer is a 200 whose `status` is the true one, for a watch that can see no other."""

    permission_classes = []
    known_device: Device | None = None  # whom the request is from or about, once that is found out

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Answer in JSON whatever the sender says that it accepts: that is no reason to refuse a call for help."""
        return QuickJSONRenderer(), QuickJSONRenderer.media_type

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        if request.query_params.get("verdict") == "body" and isinstance(getattr(response, "data", None), dict):
            response.data = {"status": response.status_code, **response.data}
            response.status_code = 200
        return super().finalize_response(request, response, *args, **kwargs)

    def handle_exception(self, exc: Exception) -> Response:
        """Note a refusal for the admin to read. It uses the device's allowance as any request does."""
        response = super().handle_exception(exc)
        cause = CAUSES.get(response.status_code)
        if cause and (device := self.known_device):
            with suppress(DatabaseError), transaction.atomic():  # the refusal is still the best answer
                if cause != Cause.TOO_OFTEN:
                    note_contact(device)
                intake.note_refusal(device, cause, response.data["error"])
        return response


class DeviceView(SenderView):
    """A device key opens these views and no others."""

    authentication_classes = [DeviceKey]

    @property
    def device(self) -> Device:
        assert isinstance(self.request.auth, Device)
        return self.request.auth

    def perform_authentication(self, request: Request) -> None:
        super().perform_authentication(request)
        self.known_device = self.device


def accept(device: Device, delivery: Delivery) -> Kept:
    """Store a delivery that came without samples. One that holds an event is never told to wait."""
    if not intake.store_events(device, delivery):
        check_rate(device)
    return _store_positions(device, delivery)


@group_commit
@transaction.atomic
def _store_positions(device: Device, delivery: Delivery) -> Kept:
    hold_device(device.pk)
    kept = intake.store_positions(device, delivery)
    note_contact(device, delivery.battery, useful=device.is_tracker and kept.positions > 0)
    return kept
