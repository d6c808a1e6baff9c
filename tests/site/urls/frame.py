from tests.site.urls import ANYONE, INSPECTORS, SUPERVISORS

WHO_MAY = {
    "more": SUPERVISORS,
    "search": INSPECTORS,
    "manifest": ANYONE,
    "offline-worker": ANYONE,
}
