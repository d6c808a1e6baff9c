from django.urls import path

from dashboard.reports import api, by_worker, schedules, views

urlpatterns = [
    path("reports/", views.report_page, name="reports"),
    path("reports/attendance/", by_worker.attendance_page, name="report-attendance"),
    path("reports/breaks/", by_worker.breaks_page, name="report-breaks"),
    path("reports/heavy-work/", by_worker.heavy_work_page, name="report-heavy-work"),
    path("reports/print/", views.print_page, name="report-print"),
    path("reports/csv/", views.csv_file, name="report-csv"),
    path("reports/xlsx/", views.xlsx_file, name="report-xlsx"),
    path("reports/schedules/", schedules.schedules_page, name="report-schedules"),
    path("reports/schedules/<int:pk>/stop/", schedules.stop, name="report-schedule-stop"),
    path("api/v1/reports/", api.ReportView.as_view(), name="api-report"),
    path("api/v1/workers/<str:staff_number>/shifts/", api.ShiftsView.as_view(), name="api-shifts"),
]
