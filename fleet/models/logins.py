import secrets
import unicodedata
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from core.search import same_text
from fleet.keys import hash_key, new_key

CODE_LIFE = timedelta(days=30)
CODE_LETTERS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"  # no 0, O, 1 or I


class ApiToken(models.Model):
    """Lets a script read what its user may read."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_token")
    key_hash = models.CharField(max_length=64, unique=True)
    issued = models.DateTimeField(auto_now=True)

    @classmethod
    def issue(cls, user: User) -> str:
        """Replace the user's token. The answer is the only copy."""
        key = new_key()
        cls.objects.update_or_create(user=user, defaults={"key_hash": hash_key(key)})
        return key


class LoginCode(models.Model):
    """Lets its user choose a password, once. Many workers have no email."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="login_code")
    code_hash = models.CharField(max_length=64)
    expires = models.DateTimeField()

    @classmethod
    def draft(cls, user: User) -> tuple["LoginCode", str]:
        """An unsaved row, and the only copy of its code."""
        letters = "".join(CODE_LETTERS[byte % len(CODE_LETTERS)] for byte in secrets.token_bytes(12))
        code = f"{letters[:4]}-{letters[4:8]}-{letters[8:]}"
        return cls(user=user, code_hash=_hash_code(code), expires=timezone.now() + CODE_LIFE), code

    @classmethod
    def issue(cls, user: User) -> str:
        """Replace the user's code. The password works until the code is used."""
        row, code = cls.draft(user)
        cls.objects.update_or_create(user=user, defaults={"code_hash": row.code_hash, "expires": row.expires})
        return code

    @classmethod
    def matching(cls, username: str, code: str) -> models.QuerySet["LoginCode"]:
        valid = cls.objects.filter(expires__gt=timezone.now(), user__is_active=True)
        return valid.filter(same_text("user__username", username), code_hash=_hash_code(code))


def _hash_code(code: str) -> str:
    """Keyed with the site's secret, because a code is short enough to type."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", code))).upper()
    return salted_hmac("login code", letters, algorithm="sha256").hexdigest()
