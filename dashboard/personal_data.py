"""What logins and the log hold about people, in our tables and in Django's. See `core.personal_data`."""

from typing import Any

from axes.models import AccessAttempt, AccessAttemptExpiration, AccessFailureLog, AccessLog
from django.contrib.auth.models import Group, Permission, User
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.models import Session
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from core.personal_data import LoginTable, Subject, Table, declare, holds_none, part_of
from core.search import same_text
from dashboard.models import Submission
from fleet.models import ApiToken, LoginCode
from fleet.models.logins import Preferences, ServiceToken, sessions_of

holds_none(Permission, ContentType)
holds_none(Submission, program_text=["fingerprint"])  # only a browser can decrypt an answer, and it goes in an hour
part_of(ServiceToken, "user")
holds_none(Group, program_text=["name"])
part_of(AccessAttemptExpiration, "access_attempt")


@declare(User)
class Logins(LoginTable):
    login = "pk"
    program_text = ["username", "first_name", "last_name"]  # its own, not copies
    title = _("Login")
    description = _("Your login, and when you last used it.")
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


@declare(Preferences)
class LoginPreferences(LoginTable):
    title = _("Language")
    sheet_name = "preferences"
    columns = ["language"]


@declare(Session)
class Sessions(LoginTable):
    program_text = ["session_data"]
    title = _("Open sessions")
    not_exported = "It is a secret."

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        return sessions_of(subject.user_id)


@declare(AccessFailureLog)
@declare(AccessLog)
class LoginAttempts(Table):
    title = _("Attempts to log in")
    not_exported = "Anyone may have typed the name, and the address would be theirs."

    def rows_of(self, subject: Subject) -> QuerySet[Any]:
        """Under the login's name, or under the staff number unless that is another login's name."""
        other_logins = User.objects.exclude(worker=subject.worker_id)
        typed = Q(pk__in=[])
        for name in filter(None, [subject.username, subject.staff_number]):
            if not other_logins.filter(same_text("username", name)).exists():
                typed |= same_text("username", name)
        return self.all_rows().filter(typed)


@declare(AccessAttempt)
class FailedLogins(LoginAttempts):
    program_text = ["get_data", "post_data"]
