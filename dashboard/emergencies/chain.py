"""The pages on which a site sets whom an emergency is passed to."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from dashboard.access import PageRequest, managers, supervisors
from dashboard.lists import page_of
from fleet.access import admin_logins, managed_sites, managers_of, supervised_sites
from fleet.models import AuditEntry, Site
from timelines.emergencies.chain import chain_of, unreachable_crews
from timelines.models.emergencies import EscalationStep

Who = EscalationStep.Who
MOST_STEPS = 6
SITES_PER_PAGE = 6


class StepForm(forms.Form):
    """`told` is a group's name, or a login's id."""

    told = forms.ChoiceField(label=_("Who is told"), required=False)
    wait_min = forms.IntegerField(label=_("Minutes until the next step"), required=False, min_value=0, max_value=60)

    def __init__(self, *args: Any, people: list[User], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        groups = [(who.value, who.label) for who in Who if who != Who.LOGIN]
        field: Any = self.fields["told"]
        field.choices = [("", "–"), *groups, *((str(user.pk), user.username) for user in people)]

    def step(self, site: Site) -> EscalationStep | None:
        if not (told := self.cleaned_data.get("told")):
            return None
        step = EscalationStep(site=site, who=told)
        if told.isdecimal():
            step.who = Who.LOGIN
            step.user_id = int(told)
        if self.cleaned_data["wait_min"] is not None:
            step.wait_min = self.cleaned_data["wait_min"]
        return step


StepFormSet = forms.formset_factory(StepForm, extra=MOST_STEPS, max_num=MOST_STEPS, validate_max=True)


@supervisors
@require_safe
def chains(request: PageRequest) -> HttpResponse:
    page = page_of(request, supervised_sites(request.user), SITES_PER_PAGE)
    managed = set(managed_sites(request.user))
    unreachable = unreachable_crews(Site.objects.filter(pk__in=[site.pk for site in page]))
    sites = [
        {"site": site, "steps": chain_of(site), "unreachable": unreachable.get(site, []), "managed": site in managed}
        for site in page
    ]
    return render(request, "emergencies/chains.html", {"page": page, "sites": sites})


@managers
def edit(request: PageRequest, pk: int) -> HttpResponse:
    site = get_object_or_404(managed_sites(request.user), pk=pk)
    answerers = User.objects.filter(crews__site=site) | managers_of(site.pk) | admin_logins()
    people = list(answerers.filter(is_active=True).distinct().order_by("username"))
    formset = StepFormSet(
        request.POST if request.method == "POST" else None,
        initial=[{"told": step.user_id or step.who, "wait_min": step.wait_min} for step in chain_of(site)],
        form_kwargs={"people": people},
    )
    if formset.is_valid():
        steps = [step for form in formset if (step := form.step(site))]
        with transaction.atomic():
            site.escalation_steps.all().delete()
            EscalationStep.objects.bulk_create(steps)
            AuditEntry.record(request.user, AuditEntry.Action.EDIT, f"Escalation chain of {site}")
        messages.success(request, _("The chain is saved."))
        return redirect("escalation")
    return render(request, "emergencies/edit_chain.html", {"site": site, "formset": formset})
