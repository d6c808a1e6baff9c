"""The one-time sheet of login codes and watch keys. It exists only in the answer that shows it."""

import csv
import io
from collections.abc import Sequence

from axes.utils import reset as unlock
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.translation import gettext as _

from core.spreadsheet import as_text
from fleet.models import LoginCode
from fleet.models.logins import CODE_LIFE

Lines = Sequence[tuple[str, str, str]]
SLIP = "<li><b>{}</b><span>{}</span><span>{} <code>{}</code></span><span>{} <code>{}</code></span></li>"


def show_sheet(request: HttpRequest, back: str, codes: Lines, keys: Lines = ()) -> HttpResponse:
    """A line holds a username or serial number, whose it is, and the secret."""
    file = io.StringIO()
    lines = [(_("Login code"), *line) for line in codes] + [(_("Watch key"), *line) for line in keys]
    header = (_("Kind"), _("Username or serial number"), _("Worker"), _("Code or key"))
    csv.writer(file).writerows([as_text(cell) for cell in line] for line in [header, *lines])
    address, words = settings.SITE_URL + reverse("login-code"), (_("Username"), _("Login code"))
    slips = ((name or username, address, words[0], username, words[1], code) for username, name, code in codes)
    context = {
        "title": _("Codes and keys") if keys else _("Login codes"),
        "slips": format_html_join("", SLIP, slips),
        "keys": format_html_join("", "<tr><th scope=row>{}</th><td>{}</td><td><code>{}</code></td></tr>", keys),
        "csv": file.getvalue(),
        "days": CODE_LIFE.days,
        "back": back,
    }
    return render(request, "setup/sheet.html", context)


def show_new_code(request: HttpRequest, user: User, back: str) -> HttpResponse:
    for username in user.username, user.username.casefold():
        unlock(username=username)
    name = user.worker.name if hasattr(user, "worker") else ""
    return show_sheet(request, back, [(user.username, name, LoginCode.issue(user))])
