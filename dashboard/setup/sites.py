from django import forms
from django.db import transaction
from django.db.models import Count, ProtectedError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, admins
from dashboard.forms import LongSelect
from dashboard.lists import page_of, searched
from dashboard.setup.pages import form_page
from fleet.models import Site


class SiteForm(forms.ModelForm[Site]):
    class Meta:
        model = Site
        fields = ["name", "time_zone"]
        widgets = {"time_zone": LongSelect}
        help_texts = {"time_zone": _("Rosters and reports follow this clock. Changing it also changes earlier shifts.")}


@admins
def site_list(request: PageRequest) -> HttpResponse:
    page = page_of(
        request, searched(request, Site.objects.annotate(crew_count=Count("crews")).order_by("name"), "name")
    )
    return render(request, "setup/sites.html", {"title": _("Sites"), "page": page})


@admins
def edit(request: PageRequest, pk: int | None = None) -> HttpResponse:
    site = None if pk is None else get_object_or_404(Site, pk=pk)
    form = SiteForm(request.POST or None, instance=site)
    if form.is_valid():
        with transaction.atomic():
            form.save()
        return redirect("setup-sites" if site else "setup")
    delete = "delete/" if site and not site.crews.exists() else ""
    return form_page(request, _("Edit the site") if site else _("New site"), form, delete=delete)


@admins
@require_POST
def delete(request: PageRequest, pk: int) -> HttpResponse:
    try:
        get_object_or_404(Site, pk=pk).delete()
    except ProtectedError:
        raise Refusal(_("A site that has crews or workers cannot be deleted.")) from None
    return redirect("setup-sites")
