"""There is no default password. Whoever can read the server's output may create the first admin."""

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext_lazy as _

from fleet.access import admin_logins, set_roles


def welcome_link() -> str | None:
    """The address at which to create the first admin, while the site is new."""
    token = _token()
    return settings.SITE_URL + reverse("welcome", args=[token]) if token else None


@login_not_required
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(token, _token()):
        raise Http404
    form = UserCreationForm[User](request.POST or None)
    if not form.is_valid():
        context = {"form": form, "title": _("Create the first admin"), "submit": _("Create")}
        return TemplateResponse(request, "form.html", context)
    user = form.save()
    set_roles(user, admin=True)
    response: HttpResponse = perform_login(request, user, redirect_url=reverse("setup"))
    return response


def _token() -> str:
    # The link stays in old logs. It must not come back to life if single sign-on takes away the last admin's role.
    if admin_logins().exists() or User.objects.exclude(last_login=None).exists():
        return ""
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]
