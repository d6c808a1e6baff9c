from django.utils import timezone

from core.clock import DAY
from dashboard.models import ProviderGroup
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
    "groups": ADMINS,
    "group-new": ADMINS,
    "group-edit": ADMINS,
    "group-delete": ADMINS,
    "account-link": NO_LOGIN,  # the scene has no provider; test_single_sign_on.py has
    "openid_connect_login": NO_LOGIN,
    "openid_connect_callback": NO_LOGIN,
    "account_login": ANYONE,
    "account_logout": ANYONE,
    "account_reauthenticate": LOGINS,
    "mfa_index": LOGINS,
    "mfa_authenticate": ANYONE,
    "mfa_login_webauthn": ANYONE,
    "mfa_reauthenticate": LOGINS,
    "mfa_reauthenticate_webauthn": LOGINS,
    "mfa_activate_totp": LOGINS,
    "mfa_generate_recovery_codes": LOGINS,
    "mfa_list_webauthn": LOGINS,
    "mfa_add_webauthn": LOGINS,
    "mfa_edit_webauthn": LOGINS,
    "mfa_remove_webauthn": LOGINS,
    "mfa_deactivate_totp": NO_LOGIN,  # nobody in the scene has a second factor
    "mfa_view_recovery_codes": NO_LOGIN,
    "mfa_download_recovery_codes": NO_LOGIN,
    "logout": ANYONE,
    "language": ANYONE,
    "welcome": NO_LOGIN,
}


def examples(scene):
    ServiceToken.issue("Example", [Scope.READ_STREETS], [scene.site], timezone.now() + DAY)
    return {
        "groups": ProviderGroup.objects.create(name="Example", admin=True),
        "keys": 1,
        "tokens": ServiceToken.objects.get(name="Example"),
        "token": "wrong",
        "uidb64": "MQ",
    }
