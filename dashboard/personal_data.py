"""What logins and the log hold about people, in our tables and in Django's. See `core.personal_data`."""

from allauth.account.models import EmailAddress, EmailConfirmation
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib.auth.models import Group, Permission, User
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.models import Session
from django.utils.translation import gettext_lazy as _

from core.personal_data import LoginTable, Part, Subject, Table, declare, holds_none, part_of
from dashboard.models import SHIFTS_OF_WORKER, CacheEntry, ListReader, ProviderGroup, Sighting, Submission
from fleet.models import ApiToken, LoginCode
from fleet.models.logins import FormerSupervisor, Preferences, ServiceToken, sessions_of

holds_none(Permission, ContentType)
holds_none(Submission, program_text=["fingerprint"])  # only a browser can decrypt an answer, and it goes in an hour
part_of(ServiceToken, "user")
holds_none(Group, program_text=["name"])
holds_none(ProviderGroup, program_text=["name"])
holds_none(CacheEntry, program_text=["cache_key", "value"])  # times of tries, under hashes


@declare(User)
class Logins(LoginTable):
    login = "pk"
    program_text = ["username", "first_name", "last_name"]  # its own, not copies
    title = _("Login")
    description = _("Your login with its settings, when you last used it, and which messages it was sent.")
    sheet_name = "login"
    columns = ["username", "email", "date_joined", "last_login"]


@declare(ApiToken)
class ApiTokens(LoginTable):
    title = _("API token")
    not_exported = "It is the hash of a secret."


@declare(LoginCode)
class LoginCodes(LoginTable):
    title = _("Login code")
    not_exported = "It is the hash of a secret."


@declare(ListReader)
class ListReaders(LoginTable):
    title = _("Lists read through the API")
    program_text = ["list_name"]
    sheet_name = "api_lists"
    columns = ["list_name"]


@declare(Sighting)
class Sightings(Part):
    parent = "reader"

    def erase(self, subject: Subject) -> None:
        """Blank the digests that do not say whose row they stood for. Each row then counts as changed once.

        Those of shifts do say so. They can be millions, and to blank them would hold up every call for help.
        """
        ListReader.objects.filter(list_name=f"{SHIFTS_OF_WORKER}{subject.worker_id}").delete()
        mixed_lists = ListReader.objects.exclude(list_name__startswith=SHIFTS_OF_WORKER)
        Sighting.objects.filter(reader__in=mixed_lists).exclude(digest=None).update(digest=0)


@declare(Preferences)
class LoginPreferences(LoginTable):
    title = _("Language")
    sheet_name = "preferences"
    columns = ["language"]


@declare(FormerSupervisor)
class FormerSupervisors(LoginTable):
    title = _("The site at which the login last supervised")
    sheet_name = "former_supervisor"
    columns = [("site", "site__name")]


@declare(Session)
class Sessions(Table):
    """Whose a session is shows only once it is decrypted, and decrypting thousands takes too long for a preview."""

    program_text = ["session_data"]

    def erase(self, subject: Subject) -> None:
        sessions_of(subject.user_id).delete()


@declare(Authenticator)
class SecondFactors(LoginTable):
    title = _("Second factors")
    program_text = ["data"]
    sheet_name = "second_factors"
    columns = ["type", "created_at", "last_used_at"]


@declare(SocialAccount)
class LinkedIdentities(LoginTable):
    title = _("Link to single sign-on")
    program_text = ["provider", "uid", "extra_data"]
    sheet_name = "single_sign_on"
    columns = ["date_joined", "last_login"]


# allauth's other tables stay empty: the provider is in the settings, and neither its tokens nor addresses are kept.
holds_none(SocialApp, program_text=["provider", "provider_id", "name", "client_id", "secret", "key", "settings"])
part_of(EmailAddress, "user")
part_of(EmailConfirmation, "email_address")


@declare(SocialToken)
class ProviderTokens(Part):
    parent = "account"
    program_text = ["token", "token_secret"]
