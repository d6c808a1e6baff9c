from django.urls import path

from dashboard.wearables import bangle, recorder, trial

urlpatterns = [
    path("record/", recorder.page, name="recorder"),
    path("record/worker.js", recorder.service_worker, name="recorder-worker"),
    path("bangle/", bangle.installer, name="bangle"),
    path("devices/try/", trial.trial, name="trial"),
]
