from django.urls import path

from dashboard.labels import activities, finding, labelling, sources

urlpatterns = [
    path("labels/", finding.start, name="labels"),
    path("labels/workers/<staff_number>/", finding.shifts_of, name="label_worker"),
    path("labels/workers/<staff_number>/walk/", labelling.walk, name="label_walk"),
    path("labels/workers/<staff_number>/save/", labelling.save, name="label_save"),
    path("labels/shifts/<int:pk>/", labelling.label_shift, name="label_shift"),
    path("labels/shifts/<int:pk>/signal/", labelling.signal, name="label_signal"),
    path("labels/data/", sources.training_data, name="training_data"),
    path("labels/data/import/", sources.import_files, name="import_labels"),
    path("labels/data/public/", sources.add_public, name="add_public_dataset"),
    path("labels/data/<int:pk>/remove/", sources.remove_files, name="remove_labelled_files"),
    path("labels/data/<int:pk>/release/", sources.release, name="release_person"),
    path("labels/activities/", activities.activity_list, name="activities"),
    path("labels/activities/new/", activities.edit, name="new_activity"),
    path("labels/activities/<int:pk>/", activities.edit, name="edit_activity"),
    path("labels/activities/<int:pk>/remove/", activities.remove, name="remove_activity"),
]
