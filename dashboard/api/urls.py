from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from dashboard.api.timeline import TimelineView
from dashboard.api.upload_state import UploadStateView

urlpatterns = [
    path("api/v1/uploads/<int:pk>/", UploadStateView.as_view(), name="api-upload"),
    path("api/v1/workers/<str:staff_number>/timeline/", TimelineView.as_view(), name="api-timeline"),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
]
