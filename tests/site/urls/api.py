from tests.site.urls import ANYONE, CREW, NO_LOGIN, WORKER

WHO_MAY = {
    "api-timeline": CREW | WORKER,
    "api-schema": ANYONE,
    "api-docs": ANYONE,
    "api-unknown": NO_LOGIN,
}
