from tests.site.urls import ADMINS, ANYONE, MANAGERS, NO_LOGIN, SITE_MANAGERS
from uploads.models import Forwarder

WHO_MAY = {
    "api-uploads": NO_LOGIN,
    "api-positions": NO_LOGIN,
    "rollout": MANAGERS,
    "rollout-cards": MANAGERS,
    "device-card": SITE_MANAGERS,
    "device-live": SITE_MANAGERS,
    "positions": ADMINS,
    "server-new": ADMINS,
    "server-delete": ADMINS,
    "pair": ANYONE,
    "api-pair": ANYONE,
    "api-events": NO_LOGIN,
    "api-traccar-client": NO_LOGIN,
    "api-traccar-server": NO_LOGIN,
    "api-owntracks": NO_LOGIN,
    "api-sensor-logger": NO_LOGIN,
    "api-upload": NO_LOGIN,
}


def examples(scene):
    return {
        "uploads": scene.upload,
        "servers": Forwarder.objects.create(name="The city's", key_hash="0"),
    }
