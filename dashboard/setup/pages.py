"""What the pages that change the fleet share: a form, its preview, and what is said afterwards."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _

from core.errors import Refusal
from dashboard.access import PageRequest
from dashboard.audit import log_preview
from dashboard.setup.sheet import show_sheet
from fleet.changes import Change, Effect, apply_if
from fleet.changes.draft import is_new
from fleet.models import AuditEntry, Worker
from uploads import positions

SHOWN_EFFECTS = 300  # of those that rewrite the past, and again of the others
Result = TypeVar("Result")


def form_page(request: HttpRequest, title: Any, form: forms.BaseForm, **context: Any) -> HttpResponse:
    """The context may have an `intro`, `hours` (a week's form), a `submit` label and a `delete` address."""
    return render(request, "setup/form.html", {"title": title, "form": form, **context})


def change_page(
    request: PageRequest,
    title: Any,
    form: forms.BaseForm,
    plan: Callable[[Change], Result],
    back: str | Callable[[Result], str],
    *,
    said: str = "",
    ask: bool = True,
    **context: Any,
) -> HttpResponse:
    """Show the form. Once it is valid, `plan` the change, apply it, say `said` and go `back`.

    A refusal shows on the form, with all that was typed. A change that rewrites the past is first shown above the
    form, unless `ask` is false, and is applied only if the next try plans exactly what was shown.
    """
    if isinstance(back, str):
        context["cancel"] = back
    hours = context.get("hours")
    if not form.is_valid() or (hours and hours.needed and not hours.is_valid()):
        return form_page(request, title, form, **context)
    results = []

    def planned() -> Change:
        change = Change(request.user)
        results.append(plan(change))
        return change

    def approved(change: Change) -> bool:
        return not (ask and change.rewrites_past) or request.POST.get("confirmed") == change.fingerprint

    try:
        change = apply_if(planned, approved)
    except Refusal as refusal:
        form.add_error(None, str(refusal))
        return form_page(request, title, form, **context)
    if not change.applied:
        return form_page(request, title, form, **context, preview=preview(request, change))
    for note in change.notes:
        messages.warning(request, note)
    return after_change(request, change, back if isinstance(back, str) else back(results[-1]), said)


def button_form(request: HttpRequest, keep: Iterable[str] = ()) -> forms.Form:
    """The form of a page that has only a button, which is valid once that is pressed. It passes on values to `keep`."""
    form = forms.Form(request.POST if request.method == "POST" else None)
    form.fields = {name: forms.CharField(required=False, widget=forms.HiddenInput) for name in keep}
    return form


def after_change(request: HttpRequest, change: Change, back: str, said: str = "") -> HttpResponse:
    """Say what was done, offer to undo it, and show any new secrets."""
    if change.rewrite:
        address = reverse("setup-change-undo", args=[change.rewrite.pk])
        messages.success(request, format_html('{} <a href="{}">{}</a>', said or _("Saved."), address, _("Undo")))
    elif said:
        messages.success(request, said)
    if change.codes or change.keys:
        return show_sheet(request, back, change.codes, change.keys)
    return redirect(back)


def preview(request: PageRequest, change: Change) -> dict[str, Any]:
    """What `setup/effects.html` shows of a planned change. It names workers, so the look is logged."""
    log_preview(request, change)
    rewrites = [effect for effect in change.effects if effect.past]
    others = sorted((effect for effect in change.effects if not effect.past), key=_is_routine)
    counts = Counter(effect.wording.action for effect in change.effects if isinstance(effect.subject, Worker))
    return {
        "fingerprint": change.fingerprint,
        "counts": [(action.label, count) for action, count in counts.items()],
        "rewrites": rewrites[:SHOWN_EFFECTS],
        "more_rewrites": len(rewrites[SHOWN_EFFECTS:]),
        "workers_rewritten": len({id(days.worker) for effect in rewrites for days in effect.past}),
        "may_delete_positions": any(effect.may_shorten_past_shifts for effect in rewrites) and positions.collected(),
        "others": others[:SHOWN_EFFECTS],
        "more_others": len(others[SHOWN_EFFECTS:]),
    }


def _is_routine(effect: Effect) -> bool:
    """Hundreds of new workers and watches must not push one move out of sight."""
    return is_new(effect.subject) or effect.wording.action == AuditEntry.Action.KEY
