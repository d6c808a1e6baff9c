from tests.site.urls import CREW, LOGINS, WORKER

WHO_MAY = {
    "fleet": LOGINS,
    "crew": CREW,
    "crew-beats": CREW,
    "worker": CREW | WORKER,
    "shift": CREW | WORKER,
    "shift-bouts": CREW | WORKER,
    "shift-signal": CREW | WORKER,
}
