from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import AuthenticationFailed, NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from dashboard.api.auth import TokenAuthentication, user_of
from fleet.access import managed_devices
from fleet.models import Device
from timelines.progress import upload_state
from uploads import bundles
from uploads.api.auth import DeviceKey
from uploads.api.errors import Problem
from uploads.models import Upload


class UploadState(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(["waiting", "done", "failed"])
    reason = serializers.CharField(help_text="Why it failed or waits. The samples are kept in any case.")
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    samples = serializers.IntegerField()


class DeviceKeyOrToken(DeviceKey):
    def authenticate(self, request: Request) -> Any:
        try:
            return TokenAuthentication().authenticate(request) or super().authenticate(request)
        except AuthenticationFailed:
            return super().authenticate(request)


class UploadStateView(APIView):
    authentication_classes = [DeviceKeyOrToken]
    permission_classes = []

    @extend_schema(
        summary="An upload's state, for its device or an admin", responses={200: UploadState, "4XX": Problem}
    )
    def get(self, request: Request, pk: int) -> Response:
        if isinstance(request.auth, Device):
            uploads = Upload.objects.filter(device=request.auth)
        else:
            uploads = Upload.objects.filter(device__in=managed_devices(user_of(request)))
        if not (upload := bundles.find_id(uploads, pk)):
            raise NotFound("No upload has this id.")
        state, reason = upload_state(upload)
        return Response(UploadState(vars(upload) | {"state": state, "reason": reason}).data)
