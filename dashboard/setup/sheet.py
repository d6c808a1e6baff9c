"""The sheet of new login codes, pairing cards and watch keys. Only hashes are stored, so it cannot be made again."""

import csv
import io
from collections.abc import Sequence
from functools import partial

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.spreadsheet import as_text
from dashboard.access import PageRequest
from dashboard.accounts.recovery import issue_code
from dashboard.rollout.cards import Card, new_cards
from fleet.models import Device
from fleet.models.logins import CODE_LIFE

Lines = Sequence[tuple[str, str, str]]  # each a username or serial number, the worker's name, and the secret

# A template's loop would be too slow for the 10,000 rows of an import.
SLIP = "<li><b>{}</b><span>{}</span><span>{} <code>{}</code></span><span>{} <code>{}</code></span></li>"
KEY_ROW = '<tr><th scope="row">{}</th><td>{}</td><td><code>{}</code></td></tr>'


def show_sheet(request: HttpRequest, back: str, codes: Lines, keys: Lines = ()) -> HttpResponse:
    """Its words are made as it is rendered, so that the language switch can give it in the workers' language."""
    context = {
        "title": gettext_lazy("Codes and keys") if keys else gettext_lazy("Login codes"),
        "slips": partial(_slips, codes) if codes else "",
        "keys": format_html_join("", KEY_ROW, keys),
        "cards": _cards(keys),
        "csv": partial(_as_csv, codes, keys),
        "days": CODE_LIFE.days,
        "back": back,
    }
    return TemplateResponse(request, "setup/sheet.html", context)


def show_new_code(request: PageRequest, login: User, back: str) -> HttpResponse:
    name = login.worker.name if hasattr(login, "worker") else ""
    return show_sheet(request, back, [(login.username, name, issue_code(request.user, login))])


def _cards(keys: Lines) -> list[Card]:
    devices = Device.objects.in_bulk([serial for serial, _name, _key in keys], field_name="serial")
    return new_cards([devices[serial] for serial, _name, _key in keys]) if keys else []


def _slips(codes: Lines) -> str:
    address = settings.SITE_URL + reverse("login-code")
    username_label = _("Username")
    code_label = _("Login code")
    cells = ((name or username, address, username_label, username, code_label, code) for username, name, code in codes)
    return format_html_join("", SLIP, cells)


def _as_csv(codes: Lines, keys: Lines) -> str:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow([_("Kind"), _("Username or serial number"), _("Worker"), _("Code or key")])
    for kind, lines in (_("Login code"), codes), (_("Watch key"), keys):
        writer.writerows([kind, *map(as_text, line)] for line in lines)
    return file.getvalue()
