from tests.site.urls import ADMINS, CREW, SUPERVISORS
from training.models import Person

WHO_MAY = {
    "labels": SUPERVISORS,
    "label-guide": SUPERVISORS,
    "label-worker": CREW,
    "label-walk": CREW,
    "label-save": CREW,
    "label-shift": CREW,
    "label-signal": CREW,
    "training-data": ADMINS,
    "training-data-import": ADMINS,
    "training-data-public": ADMINS,
    "training-data-remove": ADMINS,
    "training-data-release": ADMINS,
    "training-data-words": ADMINS,
    "activities": ADMINS,
    "activity-merge": ADMINS,
    "activity-separate": ADMINS,
    "activity-new": ADMINS,
    "activity-edit": ADMINS,
    "activity-remove": ADMINS,
}
TOUCHES_NO_RECORD = {"labels"}  # its list has only names, and it logs any stretches that it offers


def examples(scene):
    Person.objects.update_or_create(worker=scene.worker, defaults={"missing_s": 60})  # so Training data lists them
    return {
        "activities": scene.activity,
        "data": Person.objects.create(name="From a file", held_out=True),
    }
