from django.urls import path

from dashboard.devices import assignments, clocks, files, watches

urlpatterns = [
    path("devices/", watches.watch_list, name="devices"),
    path("devices/new/", watches.enrol, name="device-new"),
    path("devices/unassigned/", assignments.unassigned_samples, name="device-unassigned"),
    path("devices/clocks/", clocks.wrong_clocks, name="device-clocks"),
    path("devices/clocks/<int:id>/", clocks.correct_clock, name="device-clock"),
    path("devices/<int:id>/", watches.watch, name="device"),
    path("devices/<int:id>/edit/", watches.edit, name="device-edit"),
    path("devices/<int:id>/key/", watches.rotate_key, name="device-key"),
    path("devices/<int:id>/revoke/", watches.revoke_key, name="device-revoke"),
    path("devices/<int:id>/import/", files.import_file, name="device-import"),
    path("devices/<int:id>/hand-over/", assignments.hand, name="device-hand-over"),
    path("devices/<int:id>/assignments/new/", assignments.assign, name="device-assign"),
    path("devices/<int:id>/assignments/<int:assignment_id>/", assignments.assign, name="device-assignment"),
    path("devices/<int:id>/assignments/<int:assignment_id>/delete/", assignments.unassign, name="device-unassign"),
]
