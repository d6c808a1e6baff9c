from django.urls import path

from dashboard.streets import api, beats, imports, look_up, recording, schedules, service, today

urlpatterns = [
    path("streets/", today.map_page, name="streets"),
    path("streets/drawings/<int:pk>/", today.drawing, name="street-drawing"),
    path("streets/look-up/", look_up.look_up_page, name="street-look-up"),
    path("streets/look-up/answer/", look_up.look_up_page, {"template": "answer"}, name="street-answer"),
    path("streets/records/", recording.record_page, name="street-record"),
    path("streets/records/<int:pk>/withdraw/", recording.withdraw, name="street-record-withdraw"),
    path("streets/beats/", beats.beats_page, name="beats"),
    path("streets/beats/add/", beats.add_page, name="beat-new"),
    path("streets/beats/from-column/", beats.columns_page, name="beats-from-column"),
    path("streets/beats/<int:pk>/", beats.edit_page, name="beat-edit"),
    path("streets/beats/<int:pk>/end/", beats.end, name="beat-end"),
    path("streets/import/", imports.import_page, name="street-import"),
    path("streets/drafts/<int:pk>/accept/", imports.accept, name="street-import-accept"),
    path("streets/drafts/<int:pk>/discard/", imports.discard, name="street-import-discard"),
    path("streets/report/", service.report_page, name="service-report"),
    path("streets/report/print/", service.print_page, name="service-report-print"),
    path("streets/report/xlsx/", service.file, {"extension": "xlsx"}, name="service-report-xlsx"),
    path("streets/report/geojson/", service.file, {"extension": "geojson"}, name="service-report-geojson"),
    path("streets/report/issue/", service.issue, name="service-report-issue"),
    path("streets/report/emails/", schedules.schedules_page, name="service-schedules"),
    path("streets/report/emails/<int:pk>/stop/", schedules.stop, name="service-schedule-stop"),
    path("api/v1/streets/report/", api.ServiceView.as_view(), name="api-service-report"),
    path("api/v1/streets/report.geojson", api.ServiceMapView.as_view(), name="api-service-report-geojson"),
    path("api/v1/streets/day.geojson", api.DayMapView.as_view(), name="api-streets-geojson"),
]
