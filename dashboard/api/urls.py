from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from dashboard.accounts.api import LoginsView, OwnLoginView, ProviderGroupsView, ServiceTokensView, WorkersLoginView
from dashboard.alerts.api import HotDaysView, LimitsView
from dashboard.api.samples import SamplesView
from dashboard.api.schema import RememberingGenerator
from dashboard.api.timeline import TimelineView, TrailView
from dashboard.api.upload_state import UploadStateView
from dashboard.channels.api import ChannelsView, MessagesView, ReportSchedulesView, ServiceSchedulesView
from dashboard.devices.api import (
    FileImportsView,
    LiveTestView,
    TrackingServersView,
    UnassignedView,
    WatchSessionsView,
    WatchStatesView,
    WatchStateView,
)
from dashboard.emergencies.api import ChainsView, EmergencyView
from dashboard.fleet_api.rewrites import RewritesView
from dashboard.labels.api import ActivitiesView, GuideView, LabelsView
from dashboard.operations.api import LostFilesView, SystemView
from dashboard.reports.by_worker_api import AttendanceView, BreaksView, HeavyWorkView
from dashboard.rights.api import CorrectionsView, DisputesView, LogView
from dashboard.rights.privacy_api import ErasuresView, OwnLooksView, PrivacyView
from dashboard.streets.api import LookUpView, NetworkView
from dashboard.streets.api_lists import (
    BeatsView,
    HandedBeatsView,
    IssuedReportsView,
    RecordedSweepsView,
    StreetMapsView,
)
from dashboard.supervise.api import RollCallView
from dashboard.supervise.shift_api import ShiftStreetsView, ShiftView
from dashboard.versions.api import ModelFileView, ModelsView
from dashboard.versions.training_api import PeopleView, ReprocessingsView, RunsView, TrainingView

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
    path("api/v1/workers/<str:staff_number>/samples/", SamplesView.as_view(), name="api-samples"),
    path("api/v1/workers/<str:staff_number>/login/", WorkersLoginView.as_view(), name="api-worker-login"),
    path("api/v1/shifts/<int:pk>/", ShiftView.as_view(), name="api-shift"),
    path("api/v1/shifts/<int:pk>/streets/", ShiftStreetsView.as_view(), name="api-shift-streets"),
    path("api/v1/rewrites/", RewritesView.as_view(), name="api-rewrites"),
    path("api/v1/handed-beats/", HandedBeatsView.as_view(), name="api-handed-beats"),
    path("api/v1/streets/imports/", StreetMapsView.as_view(), name="api-street-imports"),
    path("api/v1/streets/all.geojson", NetworkView.as_view(), name="api-street-network"),
    path("api/v1/watch-states/", WatchStatesView.as_view(), name="api-watch-states"),
    path("api/v1/watch-states/<int:pk>/", WatchStateView.as_view(), name="api-watch-state"),
    path("api/v1/watch-states/<int:pk>/live/", LiveTestView.as_view(), name="api-watch-live"),
    path("api/v1/watch-sessions/", WatchSessionsView.as_view(), name="api-watch-sessions"),
    path("api/v1/file-imports/", FileImportsView.as_view(), name="api-file-imports"),
    path("api/v1/unassigned-samples/", UnassignedView.as_view(), name="api-unassigned"),
    path("api/v1/tracking-servers/", TrackingServersView.as_view(), name="api-tracking-servers"),
    path("api/v1/emergencies/<int:pk>/", EmergencyView.as_view(), name="api-emergency"),
    path("api/v1/escalation-chains/", ChainsView.as_view(), name="api-escalation"),
    path("api/v1/channels/", ChannelsView.as_view(), name="api-channels"),
    path("api/v1/messages/", MessagesView.as_view(), name="api-messages"),
    path("api/v1/report-schedules/", ReportSchedulesView.as_view(), name="api-report-schedules"),
    path("api/v1/service-schedules/", ServiceSchedulesView.as_view(), name="api-service-schedules"),
    path("api/v1/labels/guide/", GuideView.as_view(), name="api-label-guide"),
    path("api/v1/models/<int:pk>/file/", ModelFileView.as_view(), name="api-model-file"),
    path("api/v1/training/", TrainingView.as_view(), name="api-training"),
    path("api/v1/training/people/", PeopleView.as_view(), name="api-training-people"),
    path("api/v1/training/runs/", RunsView.as_view(), name="api-training-runs"),
    path("api/v1/training/reprocessings/", ReprocessingsView.as_view(), name="api-reprocessings"),
    path("api/v1/provider-groups/", ProviderGroupsView.as_view(), name="api-provider-groups"),
    path("api/v1/me/", OwnLoginView.as_view(), name="api-me"),
    path("api/v1/me/looks/", OwnLooksView.as_view(), name="api-me-looks"),
    path("api/v1/privacy/", PrivacyView.as_view(), name="api-privacy"),
    path("api/v1/erasures/", ErasuresView.as_view(), name="api-erasures"),
    path("api/v1/system/", SystemView.as_view(), name="api-system"),
    path("api/v1/system/lost-files/", LostFilesView.as_view(), name="api-lost-files"),
    path("api/schema/", SpectacularJSONAPIView.as_view(generator_class=RememberingGenerator), name="api-schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
]
