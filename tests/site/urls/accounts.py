from tests.site.urls import ANYONE, LOGINS, NO_LOGIN

WHO_MAY = {
    "login": ANYONE,
    "login-code": ANYONE,
    "password-forgot": ANYONE,
    "password-reset": ANYONE,
    "account": LOGINS,
    "account-password": LOGINS,
    "account-email": LOGINS,
    "account-token": LOGINS,
    "account-token-revoke": LOGINS,
    "logout": ANYONE,
    "language": ANYONE,
    "welcome": NO_LOGIN,
}


def examples(scene):
    return {
        "token": "wrong",
        "uidb64": "MQ",
    }
