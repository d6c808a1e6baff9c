from tests.site.urls import ADMINS, ANYONE

WHO_MAY = {
    "recorder": ANYONE,
    "recorder-worker": ANYONE,
    "bangle": ANYONE,
    "trial": ADMINS,
}
