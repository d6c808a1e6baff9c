from tests.site.urls import NO_LOGIN

WHO_MAY = {
    "api-uploads": NO_LOGIN,
    "api-sensor-logger": NO_LOGIN,
    "api-upload": NO_LOGIN,
}


def examples(scene):
    return {
        "uploads": scene.upload,
    }
