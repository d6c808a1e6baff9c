"""Changes that reached into the past, and undoing them."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from rest_framework.request import Request

from core.errors import Refusal
from dashboard.access import PageRequest, supervisors
from dashboard.audit import log_crews_of
from dashboard.lists import page_of, search_text, searched
from dashboard.setup.pages import button_form, change_page, form_page, preview
from fleet import changes
from fleet.access import Permission, managed_sites, may, may_plan, supervised_crews, supervised_workers, supervises
from fleet.changes.undoing import UNDOABLE_FOR
from fleet.models import AuditEntry, Crew, Rewrite, RewrittenRow, Worker

Action = AuditEntry.Action
SUPERVISORS_ACTIONS = {Action.ROSTER, Action.ABSENCE, Action.PRESENT, Action.COVER}
PAGE_SIZE = 20
NAMED = 3  # workers or crews in a row of the list


@supervisors
def change_list(request: PageRequest) -> HttpResponse:
    rewrites = visible_rewrites(request.user).select_related("user")
    if search_text(request):
        workers = searched(request, supervised_workers(request.user), "name", "staff_number")
        crews = searched(request, supervised_crews(request.user), "name")
        found = RewrittenRow.objects.filter(Q(worker__in=workers) | Q(crew__in=crews))
        rewrites = rewrites.filter(pk__in=found.values("rewrite"))
    page = page_of(request, rewrites, PAGE_SIZE)
    rows = [_describe(request.user, rewrite) for rewrite in page]
    log_rewrites(request, request.user, list(page))
    context = {"title": _("Changes to the past"), "page": page, "rows": rows, "days": UNDOABLE_FOR.days}
    return render(request, "setup/changes.html", context)


@supervisors
def undo(request: PageRequest, pk: int) -> HttpResponse:
    rewrite = get_object_or_404(visible_rewrites(request.user), pk=pk)
    title = _("Undo a change")

    def plan(change: changes.Change) -> None:
        changes.undo(change, rewrite)
        _refuse_unless_theirs(request.user, change)

    if request.method == "POST":
        return change_page(request, title, button_form(request), plan, reverse("setup-changes"), said=_("Undone."))
    change = changes.Change(request.user)
    try:
        plan(change)
    except Refusal as refusal:
        return form_page(request, title, button_form(request), refused=str(refusal))
    intro = _("Workers, crews and watches that the change added stay, and so do names and phone numbers.")
    return form_page(request, title, button_form(request), intro=intro, preview=preview(request, change))


def log_rewrites(request: PageRequest | Request, user: User, rewrites: Sequence[Rewrite]) -> None:
    """Log a look at the workers whose past these changed."""
    shown = RewrittenRow.objects.filter(rewrite__in=rewrites).values("worker")
    log_crews_of(request, set(supervised_workers(user).filter(pk__in=shown).values_list("pk", flat=True)))


def visible_rewrites(user: User) -> QuerySet[Rewrite]:
    """Those that the user made, and those within the sites that they manage."""
    if may(user, Permission.ADMINISTER):
        return changes.recent_rewrites()
    sites = managed_sites(user)
    rows = RewrittenRow.objects.filter(rewrite=OuterRef("pk"))
    within = Q(worker__site__in=sites) | Q(crew__site__in=sites)
    return changes.recent_rewrites().filter(
        Q(user=user) | (Exists(rows.filter(within)) & ~Exists(rows.exclude(within)))
    )


def _describe(user: User, rewrite: Rewrite) -> dict[str, object]:
    crews = Crew.objects.filter(pk__in=rewrite.rows.values("crew"))
    workers = supervised_workers(user).filter(pk__in=rewrite.rows.values("worker"))
    counts = rewrite.rows.aggregate(workers=Count("worker", distinct=True), crews=Count("crew", distinct=True))
    names = [crew.name for crew in crews[:NAMED]] if counts["crews"] else []
    names += [f"{worker.name} ({worker.staff_number})" for worker in workers[:NAMED]] if counts["workers"] else []
    return {
        "rewrite": rewrite,
        "actions": [Action(action).label for action in rewrite.actions],
        "names": names,
        "more": counts["workers"] + counts["crews"] - len(names),
    }


def _refuse_unless_theirs(user: User, change: changes.Change) -> None:
    """Undoing needs the same rights as making that change today would."""
    if may(user, Permission.ADMINISTER):
        return
    site_ids = set(managed_sites(user).values_list("pk", flat=True))
    for effect in change.effects:
        subject = effect.subject
        if isinstance(subject, Crew):
            allowed = supervises(user, subject.pk)
        elif not isinstance(subject, Worker):
            allowed = False
        elif subject.site_id in site_ids:
            allowed = True
        else:
            is_routine = effect.wording.action in SUPERVISORS_ACTIONS
            allowed = is_routine and bool(
                effect.first_day and may_plan(user, subject, effect.first_day, effect.last_day)
            )
        if not allowed:
            raise Refusal(_("Undoing this would change days outside your crews. Ask a manager."))
