"""There is no default password. Whoever can read the server's output may create the first admin."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _

from fleet.access import admin_logins, set_admin


def welcome_link() -> str | None:
    token = _token()
    return settings.SITE_URL + reverse("welcome", args=[token]) if token else None


@login_not_required
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(token, _token()):
        raise Http404
    admin = User()
    set_admin(admin, True)
    form = UserCreationForm[User](request.POST or None, instance=admin)
    if form.is_valid():
        login(request, form.save(), "django.contrib.auth.backends.ModelBackend")
        return redirect("setup")
    return render(request, "form.html", {"form": form, "title": _("Create the first admin"), "submit": _("Create")})


def _token() -> str:
    if admin_logins().exists():
        return ""
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]
