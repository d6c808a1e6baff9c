from django.urls import path

from dashboard.devices import assignments, clocks, files, watches

urlpatterns = [
    path("devices/", watches.watch_list, name="devices"),
    path("devices/new/", watches.enrol, name="device-new"),
    path("devices/unassigned/", assignments.unassigned_samples, name="device-unassigned"),
    path("devices/clocks/", clocks.wrong_clocks, name="device-clocks"),
    path("devices/clocks/<int:pk>/", clocks.correct_clock, name="device-clock"),
    path("devices/<int:pk>/", watches.watch, name="device"),
    path("devices/<int:pk>/edit/", watches.edit, name="device-edit"),
    path("devices/<int:pk>/key/", watches.rotate_key, name="device-key"),
    path("devices/<int:pk>/revoke/", watches.revoke_key, name="device-revoke"),
    path("devices/<int:pk>/import/", files.import_file, name="device-import"),
    path("devices/<int:pk>/hand-over/", assignments.hand_over, name="device-hand-over"),
    path("devices/<int:pk>/assignments/new/", assignments.assign, name="device-assign"),
    path("devices/<int:pk>/assignments/<int:assignment_pk>/", assignments.assign, name="device-assignment"),
    path("devices/<int:pk>/assignments/<int:assignment_pk>/delete/", assignments.unassign, name="device-unassign"),
]
