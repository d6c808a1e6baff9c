from django.conf import settings
from django.contrib.auth.models import User
from django.db import models

from fleet.keys import hash_key, new_key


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
