"""The pages on which people choose how they are reached, test it, and see what became of their messages."""

from collections.abc import Iterable

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from core import outbox
from core.errors import Refusal
from core.models import Channel, Jobs, Message
from core.outbox.transports.push import public_key
from dashboard.access import PageRequest, admins, go_back, supervisors
from dashboard.channels.this_browser import browser_channel
from dashboard.lists import page_of, searched
from fleet.access import Permission, may
from fleet.models import AuditEntry

Transport = Channel.Transport
HISTORY_SHOWN = 10
CHANNELS_PER_PAGE = 10


class ChoiceForm(forms.Form):
    least_severity = forms.TypedChoiceField(choices=Channel.Wanted, coerce=int)


@supervisors
@require_safe
def own_channels(request: PageRequest) -> HttpResponse:
    channels = request.user.channels.all()
    if settings.EMAIL_ENABLED:
        request.user.channels.get_or_create(transport=Transport.EMAIL)
    else:
        channels = channels.exclude(transport=Transport.EMAIL)
    here = browser_channel(request).exclude(least_severity=Channel.Wanted.NONE)
    context = {
        "channels": _with_history(channels),
        "choices": Channel.Wanted.choices,
        "push_key": public_key(),
        "this_browser": here.first(),
    }
    return render(request, "channels/own.html", context)


@admins
@require_safe
def all_channels(request: PageRequest) -> HttpResponse:
    entered = Channel.objects.filter(transport__in=Channel.ENTERED_BY_ADMINS).select_related("user")
    page = page_of(request, searched(request, entered, "name", "user__username"), CHANNELS_PER_PAGE)
    context = {"page": page, "channels": _with_history(page), "choices": Channel.Wanted.choices}
    return render(request, "channels/all.html", context)


@supervisors
@require_POST
def choose(request: PageRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(_changeable_by(request.user), pk=pk)
    form = ChoiceForm(request.POST)
    if not form.is_valid():
        raise Refusal(_("Choose which alerts this channel carries."))
    Channel.objects.filter(pk=channel.pk).update(**form.cleaned_data)
    messages.success(request, _("Saved."))
    return go_back(request)


@supervisors
@require_POST
def test(request: PageRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(_changeable_by(request.user), pk=pk)
    if channel.transport == Transport.EMAIL and channel.user:
        recipients = outbox.by_email(channel.user.email, get_language(), channel.user_id)
    else:
        recipients = [outbox.by_channel(channel, get_language())]
    if not recipients:
        raise Refusal(_("Add an email address to your account first."))
    _history(channel).pending().filter(kind="test", claim=None).delete()  # so that tries do not pile up
    outbox.send("test", recipients, urgent=True)
    messages.success(request, _("A test is queued. Its outcome shows below."))
    return go_back(request)


@supervisors
@require_POST
def remove(request: PageRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(_changeable_by(request.user), pk=pk)
    AuditEntry.record(request.user, AuditEntry.Action.EDIT, f"Removed {channel.transport} channel {channel.pk}")
    channel.delete()
    messages.success(request, _("The channel is removed."))
    return go_back(request)


def _changeable_by(user: User) -> QuerySet[Channel]:
    return Channel.objects.all() if may(user, Permission.ADMINISTER) else user.channels.all()


def _history(channel: Channel) -> Jobs[Message]:
    if channel.transport == Transport.EMAIL:
        return Message.objects.filter(user=channel.user_id, transport=Transport.EMAIL)
    return Message.objects.filter(channel=channel)


def _with_history(channels: Iterable[Channel]) -> list[tuple[Channel, list[Message]]]:
    return [(channel, list(_history(channel).order_by("-pk")[:HISTORY_SHOWN])) for channel in channels]
