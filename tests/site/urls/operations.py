from tests.site.urls import ADMINS, ANYONE, NO_LOGIN

WHO_MAY = {
    "health": ANYONE,
    "metrics": NO_LOGIN,
    "system": ADMINS,
    "system-messages": ADMINS,
    "system-retry": ADMINS,
}
