"""What belongs to a login: its tokens, its code and its language. Secrets are stored only as hashes."""

import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import models, transaction
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.models import Channel
from core.search import same_text
from fleet.keys import hash_code, hash_key, new_code, new_key
from fleet.models.crews import Site

CODE_LIFE = timedelta(days=30)
CODE_PURPOSE = "login code"


class ApiToken(models.Model):
    """Lets a program do through the API what its user may do."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_token")
    key_hash = models.CharField(max_length=64, unique=True)
    issued = models.DateTimeField(auto_now=True)

    @classmethod
    def issue(cls, user: User) -> str:
        """Replace the user's token. The answer is the only copy."""
        key = new_key()
        cls.objects.update_or_create(user=user, defaults={"key_hash": hash_key(key)})
        return key


class Scope(models.TextChoices):
    READ_PEOPLE = "people:read", _("Read workers, crews, rosters, absences and beats")
    WRITE_PEOPLE = "people:write", _("Change workers, crews and absences")
    READ_WATCHES = "watches:read", _("Read watches, and who wore them")
    WRITE_WATCHES = "watches:write", _("Change who wears a watch")
    READ_TIMELINES = "timelines:read", _("Read workers' shifts, timelines, corrections and disputes")
    READ_POSITIONS = "positions:read", _("Read where workers were on shift")
    READ_SAMPLES = "samples:read", _("Read workers' raw movement")
    READ_REPORTS = "reports:read", _("Read reports")
    READ_ALERTS = "alerts:read", _("Read alerts")
    READ_STREETS = "streets:read", _("Read streets and service reports")
    READ_MODELS = "models:read", _("Read models, their scores and their training")
    READ_LOGINS = "logins:read", _("Read logins, their roles, and service tokens")
    READ_LOG = "log:read", _("Read the log")
    READ_MESSAGES = "messages:read", _("Read channels, scheduled emails and what became of messages")
    READ_SYSTEM = "system:read", _("Read the Privacy and System pages")


# What these read concerns all sites at once.
SCOPES_OF_ALL_SITES = {Scope.READ_MODELS, Scope.READ_LOGINS, Scope.READ_LOG, Scope.READ_MESSAGES, Scope.READ_SYSTEM}


class ServiceToken(models.Model):
    """Lets a program, which is nobody's, use the parts of the API that its scopes name.

    It acts through a login of its own that nobody can log in to. So `fleet.access` gives it the rows of its sites, and
    the log names it, as they would for a person.
    """

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="service_token")
    name = models.CharField(_("name"), max_length=100)
    scopes = models.JSONField()
    key_hash = models.CharField(max_length=64, unique=True)
    issued = models.DateTimeField(default=timezone.now)
    expires = models.DateTimeField()
    revoked = models.DateTimeField(null=True)
    last_used = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    @transaction.atomic
    def issue(cls, name: str, scopes: Iterable[str], sites: Iterable[Site], expires: datetime) -> str:
        """Make a token for these sites. The answer is the only copy of its key."""
        key = new_key()
        scopes = sorted(scopes)
        # No person's username can hold a space. The random end tells a token from an earlier one of the same name.
        user = User.objects.create_user(f"token {name} ({secrets.token_hex(3)})")
        token = cls.objects.create(user=user, name=name, scopes=scopes, key_hash=hash_key(key), expires=expires)
        (user.inspected_sites if token.names_nobody else user.managed_sites).set(sites)
        return key

    @property
    def names_nobody(self) -> bool:
        """Whether all that it can read is about streets."""
        return bool(self.scopes == [Scope.READ_STREETS])

    @property
    def is_valid(self) -> bool:
        return not self.revoked and timezone.now() < self.expires

    def note_use(self) -> None:
        """Keep `last_used` right to the minute, without a write for every request."""
        now = timezone.now()
        if not self.last_used or now - self.last_used > timedelta(minutes=1):
            ServiceToken.objects.filter(pk=self.pk).update(last_used=now)


class Preferences(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="preferences")
    language = models.CharField(max_length=10)


class FormerSupervisor(models.Model):
    """The site at which a login last lost a crew. Its managers keep the login, and so can give it a crew again."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    site = models.ForeignKey(Site, models.CASCADE, related_name="+")


class LoginCode(models.Model):
    """Lets its user choose a password, once. Many workers have no email."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="login_code")
    code_hash = models.CharField(max_length=64)
    expires = models.DateTimeField()

    @staticmethod
    def draw() -> tuple[dict[str, Any], str]:
        """The values of a new row, and the only copy of its code."""
        code = new_code()
        return {"code_hash": hash_code(CODE_PURPOSE, code), "expires": timezone.now() + CODE_LIFE}, code

    @classmethod
    def issue(cls, user: User) -> str:
        """Replace the user's code. The password works until the code is used."""
        values, code = cls.draw()
        cls.objects.update_or_create(user=user, defaults=values)
        return code

    @classmethod
    def matching(cls, username: str, code: str) -> models.QuerySet["LoginCode"]:
        valid = cls.objects.filter(expires__gt=timezone.now(), user__is_active=True)
        return valid.filter(same_text("user__username", username), code_hash=hash_code(CODE_PURPOSE, code))


def sessions_of(user_id: int | None) -> models.QuerySet[Session]:
    """The login's sessions. Only a session's encoded data says whose it is."""
    sessions = Session.objects.iterator()
    theirs = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(user_id)]
    return Session.objects.filter(pk__in=theirs)


def end_what_outlasts_a_session(user: User) -> None:
    """End the login's code, its API token, and its notifications, which would name workers on a lost phone."""
    LoginCode.objects.filter(user=user).delete()
    ApiToken.objects.filter(user=user).delete()
    Channel.objects.filter(user=user, transport=Channel.Transport.PUSH).delete()


@receiver(post_save, sender=User)
def end_old_credentials(instance: User, created: bool, **kwargs: Any) -> None:
    """A new password or a block ends the login's ways in. Django ends the other sessions of a new password."""
    has_new_password = getattr(instance, "_password", None) is not None  # from `set_password` until the save ends
    if created or (instance.is_active and not has_new_password):
        return
    end_what_outlasts_a_session(instance)
    if not instance.is_active:
        sessions_of(instance.pk).delete()
