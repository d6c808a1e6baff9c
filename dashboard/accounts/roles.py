"""The fields in which roles are chosen, and the pages that give roles to a provider's groups."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins
from dashboard.accounts.single_sign_on import provider_name
from dashboard.forms import LongCheckboxes, RowsField
from dashboard.lists import page_of
from dashboard.models import ProviderGroup
from fleet.models import AuditEntry, Crew, Site

PLACES = ["crews", "managed_sites", "inspected_sites"]  # fields, and the relations of the same names
ROLE_FIELDS = [*PLACES, "admin"]


class CrewsField(RowsField[Crew]):
    def label_from_instance(self, obj: Crew) -> str:
        return f"{obj.name} ({obj.site.name})"


class RoleFields(forms.Form):
    crews = CrewsField(
        Crew.objects.select_related("site"), label=_("Supervises"), required=False, widget=LongCheckboxes
    )
    managed_sites = RowsField(
        Site.objects.all(),
        label=_("Manages"),
        help_text=_("Runs the people, rosters, beats and reports of these sites."),
        required=False,
        widget=LongCheckboxes,
    )
    inspected_sites = RowsField(
        Site.objects.all(),
        label=_("Inspects"),
        help_text=_("Sees the streets and service reports of these sites, and no worker."),
        required=False,
        widget=LongCheckboxes,
    )
    admin = forms.BooleanField(label=_("Admin"), help_text=_("Sees and changes everything."), required=False)


class GroupForm(RoleFields, forms.ModelForm[ProviderGroup]):
    class Meta:
        model = ProviderGroup
        fields = ["name", *ROLE_FIELDS]
        labels = {"name": _("Group")}
        help_texts = {"name": _("Exactly as the provider sends it: a name, a path or an id.")}

    def clean(self) -> None:
        super().clean()
        if not any(self.cleaned_data.get(name) for name in ROLE_FIELDS):
            raise forms.ValidationError(_("Give the group a role."))


@admins
def group_list(request: PageRequest) -> HttpResponse:
    page = page_of(request, ProviderGroup.objects.order_by("name").prefetch_related(*PLACES))
    context = {"title": _("Single sign-on"), "page": page, "provider": provider_name()}
    return render(request, "accounts/groups.html", context)


@admins
def edit_group(request: PageRequest, pk: int | None = None) -> HttpResponse:
    form = GroupForm(request.POST or None, instance=get_object_or_404(ProviderGroup, pk=pk) if pk else None)
    if not form.is_valid():
        return render(request, "form.html", {"title": _("Roles of a group"), "form": form})
    with transaction.atomic():
        group = form.save()
        roles = [
            f"{name}: {', '.join(map(str, form.cleaned_data[name]))}" for name in PLACES if form.cleaned_data[name]
        ]
        detail = f"Gave the provider's group {group.name}: {'; '.join(['admin', *roles] if group.admin else roles)}"
        AuditEntry.record(request.user, AuditEntry.Action.LOGIN, detail)
    messages.success(request, _("Saved. It applies to each member from their next login."))
    return redirect("groups")


@admins
@require_POST
@transaction.atomic
def delete_group(request: PageRequest, pk: int) -> HttpResponse:
    group = get_object_or_404(ProviderGroup, pk=pk)
    AuditEntry.record(request.user, AuditEntry.Action.LOGIN, f"Took all roles from the provider's group {group.name}")
    group.delete()
    messages.success(request, _("Saved. It applies to each member from their next login."))
    return redirect("groups")
