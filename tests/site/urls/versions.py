from tests.site.urls import ADMINS, NAME
from training.models import Run

WHO_MAY = {
    "models": ADMINS,
    "train": ADMINS,
    "first-model": ADMINS,
    "run-retry": ADMINS,
    "run-discard": ADMINS,
    "version-upload": ADMINS,
    "reprocess": ADMINS,
    "reprocess-stop": ADMINS,
    "version": ADMINS,
    "version-check": ADMINS,
    "version-download": ADMINS,
    "version-delete": ADMINS,
    "version-compare": ADMINS,
    "version-switch": ADMINS,
    "version-roll-back": ADMINS,
}


def examples(scene):
    return {
        "models": scene.model,
        "runs": Run.objects.create(kind=Run.Kind.values[0], name=NAME),
    }
