from django.urls import path

from dashboard.labels import activities, finding, labelling, sources

urlpatterns = [
    path("labels/", finding.start, name="labels"),
    path("labels/guide/", finding.show_guide, name="label-guide"),
    path("labels/workers/<str:staff_number>/", finding.shifts_of, name="label-worker"),
    path("labels/workers/<str:staff_number>/walk/", labelling.walk, name="label-walk"),
    path("labels/workers/<str:staff_number>/save/", labelling.save, name="label-save"),
    path("labels/shifts/<int:pk>/", labelling.label_shift, name="label-shift"),
    path("labels/shifts/<int:pk>/signal/", labelling.signal, name="label-signal"),
    path("labels/data/", sources.training_data, name="training-data"),
    path("labels/data/import/", sources.import_files, name="training-data-import"),
    path("labels/data/words/", sources.decide_words, name="training-data-words"),
    path("labels/data/public/", sources.add_public, name="training-data-public"),
    path("labels/data/<int:pk>/remove/", sources.remove_files, name="training-data-remove"),
    path("labels/data/<int:pk>/release/", sources.release, name="training-data-release"),
    path("labels/activities/", activities.activity_list, name="activities"),
    path("labels/activities/new/", activities.edit, name="activity-new"),
    path("labels/activities/<int:pk>/", activities.edit, name="activity-edit"),
    path("labels/activities/<int:pk>/merge/", activities.merge, name="activity-merge"),
    path("labels/activities/<int:pk>/separate/", activities.separate, name="activity-separate"),
    path("labels/activities/<int:pk>/remove/", activities.remove, name="activity-remove"),
]
