"""The pages on which admins issue and revoke the tokens of other systems."""

from datetime import date

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.clock import DAY, midnight
from dashboard.access import PageRequest, admins
from dashboard.forms import DateInput, RowsField
from dashboard.lists import page_of
from fleet.models import AuditEntry, Site
from fleet.models.logins import SCOPES_OF_ALL_SITES, Scope, ServiceToken

USUAL_LIFE = 365 * DAY
LONGEST_YEARS = 5


class TokenForm(forms.Form):
    name = forms.CharField(
        label=_("Name"), max_length=100, help_text=_("The program that will use it. The log shows it.")
    )
    scopes = forms.MultipleChoiceField(label=_("It may"), choices=Scope.choices, widget=forms.CheckboxSelectMultiple)
    sites = RowsField(Site.objects.all(), label=_("At these sites"), widget=forms.CheckboxSelectMultiple)
    expires = forms.DateField(label=_("It stops working on"), widget=DateInput())

    def clean_expires(self) -> date:
        day: date = self.cleaned_data["expires"]
        today = timezone.localdate()
        if not today < day <= today + LONGEST_YEARS * 366 * DAY:
            raise forms.ValidationError(_("Choose a day in the next %(years)d years."), params={"years": LONGEST_YEARS})
        return day

    def clean(self) -> None:
        asked = self.cleaned_data
        lacks_a_site = "sites" in asked and Site.objects.exclude(pk__in=asked["sites"]).exists()
        if lacks_a_site and SCOPES_OF_ALL_SITES.intersection(asked.get("scopes", ())):
            self.add_error(
                "sites", _("To read models, logins, the log, messages or the system, a token needs every site.")
            )


@admins
def token_list(request: PageRequest) -> HttpResponse:
    tokens = ServiceToken.objects.prefetch_related("user__managed_sites", "user__inspected_sites")
    page = page_of(request, tokens.order_by(F("revoked").desc(nulls_first=True), "-expires", "pk"))
    return render(request, "accounts/service_tokens.html", {"title": _("Service tokens"), "page": page})


@admins
def issue(request: PageRequest) -> HttpResponse:
    initial = {"sites": Site.objects.all(), "expires": timezone.localdate() + USUAL_LIFE}
    form = TokenForm(request.POST or None, initial=initial)
    if not form.is_valid():
        return render(request, "form.html", {"title": _("New service token"), "form": form, "submit": _("Issue")})
    asked = form.cleaned_data
    with transaction.atomic():
        expires = midnight(asked["expires"], timezone.get_current_timezone())
        key = ServiceToken.issue(asked["name"], asked["scopes"], asked["sites"], expires)
        sites = ", ".join(map(str, asked["sites"]))
        detail = f"Issued the service token {asked['name']}: {' '.join(asked['scopes'])}, at {sites}"
        AuditEntry.record(request.user, AuditEntry.Action.KEY, detail)
    return TemplateResponse(request, "accounts/service_token.html", {"title": asked["name"], "key": key})


@admins
@require_POST
@transaction.atomic
def revoke(request: PageRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(ServiceToken, pk=pk)
    if ServiceToken.objects.filter(pk=pk, revoked=None).update(revoked=timezone.now()):
        AuditEntry.record(request.user, AuditEntry.Action.KEY, f"Revoked the service token {token.name}")
    messages.success(request, _("The token no longer works."))
    return redirect("service-tokens")
