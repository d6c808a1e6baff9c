from tests.site.urls import NO_LOGIN

WHO_MAY = {
    "api-uploads": NO_LOGIN,
    "api-positions": NO_LOGIN,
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
    }
