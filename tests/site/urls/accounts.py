from django.utils import timezone

from core.clock import DAY
from fleet.models.logins import Scope, ServiceToken
from tests.site.urls import ADMINS, ANYONE, LOGINS, NO_LOGIN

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
    "service-tokens": ADMINS,
    "service-token-new": ADMINS,
    "service-token-revoke": ADMINS,
    "logout": ANYONE,
    "language": ANYONE,
    "welcome": NO_LOGIN,
}


def examples(scene):
    ServiceToken.issue("Example", [Scope.READ_STREETS], [scene.site], timezone.now() + DAY)
    return {
        "tokens": ServiceToken.objects.get(name="Example"),
        "token": "wrong",
        "uidb64": "MQ",
    }
