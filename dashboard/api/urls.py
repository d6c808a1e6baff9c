from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from dashboard.accounts.api import LoginsView, ServiceTokensView
from dashboard.alerts.api import HotDaysView, LimitsView
from dashboard.api.schema import RememberingGenerator
from dashboard.api.timeline import TimelineView, TrailView
from dashboard.api.upload_state import UploadStateView
from dashboard.labels.api import ActivitiesView, LabelsView
from dashboard.reports.by_worker_api import AttendanceView, BreaksView, HeavyWorkView
from dashboard.rights.api import CorrectionsView, DisputesView, LogView
from dashboard.streets.api import LookUpView
from dashboard.streets.api_lists import BeatsView, IssuedReportsView, RecordedSweepsView
from dashboard.supervise.api import RollCallView
from dashboard.versions.api import ModelsView

urlpatterns = [
    path("api/v1/uploads/<int:pk>/", UploadStateView.as_view(), name="api-upload"),
    path("api/v1/workers/<str:staff_number>/timeline/", TimelineView.as_view(), name="api-timeline"),
    path("api/v1/workers/<str:staff_number>/trail/", TrailView.as_view(), name="api-trail"),
    path("api/v1/roll-call/", RollCallView.as_view(), name="api-roll-call"),
    path("api/v1/corrections/", CorrectionsView.as_view(), name="api-corrections"),
    path("api/v1/disputes/", DisputesView.as_view(), name="api-disputes"),
    path("api/v1/labels/", LabelsView.as_view(), name="api-labels"),
    path("api/v1/activities/", ActivitiesView.as_view(), name="api-activities"),
    path("api/v1/reports/attendance/", AttendanceView.as_view(), name="api-attendance"),
    path("api/v1/reports/breaks/", BreaksView.as_view(), name="api-breaks"),
    path("api/v1/reports/heavy-work/", HeavyWorkView.as_view(), name="api-heavy-work"),
    path("api/v1/alert-limits/", LimitsView.as_view(), name="api-alert-limits"),
    path("api/v1/hot-days/", HotDaysView.as_view(), name="api-hot-days"),
    path("api/v1/beats/", BeatsView.as_view(), name="api-beats"),
    path("api/v1/streets/look-up/", LookUpView.as_view(), name="api-street-look-up"),
    path("api/v1/streets/recorded-sweeps/", RecordedSweepsView.as_view(), name="api-recorded-sweeps"),
    path("api/v1/streets/issued-reports/", IssuedReportsView.as_view(), name="api-issued-reports"),
    path("api/v1/models/", ModelsView.as_view(), name="api-models"),
    path("api/v1/logins/", LoginsView.as_view(), name="api-logins"),
    path("api/v1/service-tokens/", ServiceTokensView.as_view(), name="api-service-tokens"),
    path("api/v1/log/", LogView.as_view(), name="api-log"),
    path("api/schema/", SpectacularJSONAPIView.as_view(generator_class=RememberingGenerator), name="api-schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
]
