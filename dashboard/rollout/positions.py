"""Turning positions on, and the tracking servers that may send them."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from dashboard.access import PageRequest, admins
from fleet.keys import hash_key, new_key
from fleet.models import AuditEntry
from uploads import positions
from uploads.models import Forwarder


class ServerForm(forms.ModelForm[Forwarder]):
    class Meta:
        model = Forwarder
        fields = ["name"]


@admins
def switch(request: PageRequest) -> HttpResponse:
    if request.POST.get("turn") in ("on", "off"):
        on = request.POST["turn"] == "on"
        with transaction.atomic():
            positions.set_collected(on)
            AuditEntry.record(request.user, AuditEntry.Action.EDIT, f"Turned positions {request.POST['turn']}")
        messages.success(request, _("Positions are collected from now on.") if on else _("No more positions are kept."))
        return redirect("positions")
    context = {
        "title": _("Positions"),
        "collected": positions.collected(),
        "servers": Forwarder.objects.order_by("name"),
    }
    return render(request, "rollout/positions.html", context)


@admins
def add_server(request: PageRequest) -> HttpResponse:
    form = ServerForm(request.POST or None)
    if not form.is_valid():
        return render(request, "form.html", {"title": _("Add a Traccar server"), "form": form, "submit": _("Add")})
    key = new_key()
    form.instance.key_hash = hash_key(key)
    with transaction.atomic():
        server = form.save()
        AuditEntry.record(request.user, AuditEntry.Action.KEY, f"Added the tracking server {server}")
    return TemplateResponse(request, "rollout/server.html", {"title": gettext_lazy("Set up the server"), "key": key})


@admins
@require_POST
def delete_server(request: PageRequest, pk: int) -> HttpResponse:
    server = get_object_or_404(Forwarder, pk=pk)
    with transaction.atomic():
        AuditEntry.record(request.user, AuditEntry.Action.KEY, f"Removed the tracking server {server}")
        server.delete()
    messages.success(request, _("Its key no longer works. What it sent is kept."))
    return redirect("positions")
