"""Adding a channel. Only admins enter an address that the server will call; a browser's is held to known services."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from core.errors import Refusal
from core.models import Channel
from core.outbox.transports.messengers import service_name
from core.outbox.transports.push import check_subscription
from core.outbox.transports.webhook import new_signing_secret
from dashboard.access import PageRequest, admins, supervisors
from dashboard.channels.this_browser import remember_channel
from fleet.access import staff_logins
from fleet.models import AuditEntry

Transport = Channel.Transport


class SecretInput(forms.PasswordInput):
    def __init__(self) -> None:
        super().__init__({"autocomplete": "off"})


class PushForm(forms.Form):
    """A browser's subscription, as its script hands it over."""

    endpoint = forms.CharField(max_length=2100)
    p256dh = forms.CharField(max_length=200)
    auth = forms.CharField(max_length=100)
    name = forms.CharField(max_length=100, required=False)


class MessengerForm(forms.ModelForm[Channel]):
    user = forms.ModelChoiceField(
        User.objects.none(), label=_("For"), help_text=_("It carries what this person is told. A group chat works too.")
    )
    url = forms.CharField(
        label=_("Apprise address"),
        max_length=2000,
        widget=SecretInput,
        help_text=_("Such as tgram://BOT_TOKEN/CHAT_ID or wecombot://KEY. It is never shown again."),
    )

    class Meta:
        model = Channel
        fields = ["user", "url", "name", "least_severity"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields["user"]
        field.queryset = staff_logins().filter(is_active=True)

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            self.service = service_name(url)
        except Refusal as refusal:
            raise ValidationError(str(refusal)) from None
        return url


class WebhookForm(forms.ModelForm[Channel]):
    name = forms.CharField(label=_("Name"), max_length=100)
    url = forms.CharField(
        label=_("Address"),
        max_length=2000,
        widget=SecretInput,
        validators=[URLValidator(schemes=["https", "http"])],
        help_text=_("It is never shown again."),
    )
    events = forms.MultipleChoiceField(
        label=_("Also tell it of"), choices=Channel.Announcement, required=False, widget=forms.CheckboxSelectMultiple
    )

    class Meta:
        model = Channel
        fields = ["name", "url", "least_severity", "events"]


@supervisors
@require_POST
@sensitive_post_parameters()
def add_push(request: PageRequest) -> HttpResponse:
    form = PushForm(request.POST)
    if not form.is_valid():
        raise Refusal(_("This browser did not hand over a subscription."))
    given = form.cleaned_data
    subscription = {"endpoint": given["endpoint"], "keys": {"p256dh": given["p256dh"], "auth": given["auth"]}}
    check_subscription(subscription)
    _forget_browser(given["endpoint"])
    channel = Channel(user=request.user, transport=Transport.PUSH, name=given["name"])
    channel.secrets = subscription
    channel.save()
    remember_channel(request, channel)
    messages.success(request, _("Notifications are on in this browser, until you log out here."))
    return redirect("channels")


@admins
@sensitive_post_parameters("url")
def add_messenger(request: PageRequest) -> HttpResponse:
    form = MessengerForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        form.instance.name = form.instance.name or form.service[:100]
        _save(request, form.instance, Transport.APPRISE, url=form.cleaned_data["url"])
        messages.success(request, _("The channel is added. Send it a test."))
        return redirect("channels-all")
    return render(request, "form.html", {"form": form, "title": _("Add SMS or a messenger")})


@admins
@sensitive_post_parameters("url")
def add_webhook(request: PageRequest) -> HttpResponse:
    form = WebhookForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        secret = new_signing_secret()
        _save(request, form.instance, Transport.WEBHOOK, url=form.cleaned_data["url"], signing_secret=secret)
        return TemplateResponse(request, "channels/secret.html", {"secret": secret})
    return render(request, "form.html", {"form": form, "title": _("Add a webhook")})


def _save(request: PageRequest, channel: Channel, transport: str, **secrets: str) -> None:
    channel.transport = transport
    channel.secrets = secrets
    channel.save()
    AuditEntry.record(request.user, AuditEntry.Action.EDIT, f"Added {transport} channel {channel.pk}")


def _forget_browser(endpoint: str) -> None:
    """One browser has one channel, that of whoever turned its notifications on last."""
    for channel in Channel.objects.filter(transport=Transport.PUSH):
        try:
            is_obsolete = channel.secrets["endpoint"] == endpoint
        except Refusal:  # sealed with a former secret
            is_obsolete = True
        if is_obsolete:
            channel.delete()
