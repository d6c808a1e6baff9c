"""Sites and their time zones."""

from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, admins
from dashboard.forms import LongSelect
from dashboard.lists import page_of, searched
from dashboard.setup.pages import change_page
from fleet import changes
from fleet.models import Site
from fleet.models.crews import time_zones


class SiteForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=lambda: [("", "–"), *time_zones()],
        widget=LongSelect,
        help_text=_("Rosters and reports follow this clock. Changing it also changes earlier shifts."),
    )


@admins
def site_list(request: PageRequest) -> HttpResponse:
    sites = Site.objects.annotate(crew_count=Count("crews")).order_by("sort_key", "name")
    page = page_of(request, searched(request, sites, "name"))
    return render(request, "setup/sites.html", {"title": _("Sites"), "page": page})


@admins
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    """Add a site, or edit one."""
    site = None if pk is None else get_object_or_404(Site, pk=pk)
    initial = {"name": site.name, "time_zone": site.time_zone} if site else {}
    form = SiteForm(request.POST or None, initial=initial)
    return change_page(
        request,
        _("Edit the site") if site else _("New site"),
        form,
        lambda change: changes.save_site(change, site, **form.cleaned_data),
        reverse("setup-sites" if site else "setup"),
        delete=reverse("setup-site-delete", args=[pk]) if site and not site.crews.exists() else "",
    )


@admins
@require_POST
def delete(request: PageRequest, pk: int) -> HttpResponse:
    site = get_object_or_404(Site, pk=pk)
    with changes.making(request.user) as change:
        if site.crews.exists() or site.workers.exists():
            raise Refusal(_("A site that has crews or workers cannot be deleted."))
        change.remove(site)
    return redirect("setup-sites")
