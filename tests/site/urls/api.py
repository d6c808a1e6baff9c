from tests.site.urls import ADMINS, ANYONE, CREW, INSPECTORS, LOGINS, MANAGERS, NO_LOGIN, SUPERVISORS, WORKER

WHO_MAY = {
    "api-timeline": CREW | WORKER,
    "api-trail": CREW | WORKER,
    "api-roll-call": SUPERVISORS,
    "api-corrections": LOGINS,
    "api-disputes": LOGINS,
    "api-labels": SUPERVISORS,
    "api-activities": LOGINS,
    "api-attendance": SUPERVISORS,
    "api-breaks": SUPERVISORS,
    "api-heavy-work": SUPERVISORS,
    "api-alert-limits": SUPERVISORS,
    "api-hot-days": SUPERVISORS,
    "api-beats": SUPERVISORS,
    "api-street-look-up": INSPECTORS,
    "api-recorded-sweeps": MANAGERS,
    "api-issued-reports": INSPECTORS,
    "api-models": ADMINS,
    "api-logins": MANAGERS,
    "api-service-tokens": ADMINS,
    "api-log": ADMINS,
    "api-schema": ANYONE,
    "api-docs": ANYONE,
    "api-unknown": NO_LOGIN,
}

TOUCHES_NO_RECORD = {"api-log"}  # as the log's page
