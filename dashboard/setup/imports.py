import io

from django import forms
from django.contrib import messages
from django.core import signing
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from dashboard.access import PageRequest, admins
from dashboard.reports.files import XLSX
from dashboard.setup.sheet import show_sheet
from fleet.imports.changes import Changes
from fleet.imports.columns import KINDS
from fleet.imports.planning import plan_import
from fleet.imports.sheets import MAX_BYTES
from fleet.imports.table import Table, read_table
from fleet.models import Assignment, Crew, Device, Membership, Roster, Worker

SHOWN_ROWS, SHOWN_ERRORS = 10, 200


class ImportForm(forms.Form):
    kind = forms.ChoiceField(label=_("The file lists"), choices=[(name, kind.title) for name, kind in KINDS.items()])
    file = forms.FileField(label=_("CSV or xlsx file"))
    renew = forms.BooleanField(
        label=_("Replace a lost sheet"),
        label_suffix="",
        help_text=_("Gives new codes and keys to the file's logins and watches that were never used."),
        required=False,
    )


@admins
def upload(request: PageRequest) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            table = read_table(form.cleaned_data["file"].read(MAX_BYTES + 1), form.cleaned_data["kind"])
            return _preview(request, table, form.cleaned_data["renew"])
        except Refusal as refusal:
            form.add_error("file", str(refusal))
    return render(request, "setup/import.html", {"title": _("Import"), "form": form, "kinds": KINDS})


@admins
@require_POST
def confirm(request: PageRequest) -> HttpResponse:
    try:
        table, renew = signing.loads(request.POST.get("table", ""), salt=__name__)
    except signing.BadSignature:
        raise Refusal(_("Choose the file again.")) from None
    changes = plan_import(Table(*table), renew=renew)
    if changes.errors:
        return _preview(request, Table(*table), renew)
    changes.apply()
    messages.success(request, _("The file is imported.") if changes else _("The file changes nothing."))
    if changes.codes or changes.keys:
        return show_sheet(request, reverse("setup"), changes.codes, list(changes.keys.values()))
    return redirect("setup-import")


@admins
def template(request: PageRequest, kind: str) -> HttpResponse:
    import xlsxwriter

    if kind not in KINDS:
        raise Http404
    file, columns = io.BytesIO(), KINDS[kind].columns
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet(kind)
        sheet.set_column(0, len(columns) - 1, 18, book.add_format({"num_format": "@"}))  # text keeps its zeros
        sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
    headers = {"Content-Disposition": f'attachment; filename="{kind}.xlsx"'}
    return HttpResponse(file.getvalue(), XLSX, headers=headers)


def _preview(request: PageRequest, table: Table, renew: bool) -> HttpResponse:
    changes = plan_import(table, renew=renew)
    context = {
        "title": _("Check the import"),
        "table": table,
        "rows": [(number, row.values()) for number, row in table.rows[:SHOWN_ROWS]],
        "changes": changes,
        "errors": changes.errors[:SHOWN_ERRORS],
        "figures": _figures(changes),
        "new_crews": [crew.name for crew in changes.new[Crew]],
        # The browser carries the rows to the next step, so the server keeps nothing of an abandoned import.
        "signed": signing.dumps([table, renew], salt=__name__, compress=True) if changes and not changes.errors else "",
    }
    return render(request, "setup/preview.html", context)


def _figures(changes: Changes) -> list[tuple[object, int]]:
    new, edited = changes.new, changes.edited
    counts = [
        (_("New workers"), len(new[Worker])),
        (_("Workers changed"), len(edited[Worker])),
        (_("New crews"), len(new[Crew])),
        (_("Crew moves"), len(new[Membership]) - len(new[Worker])),
        (_("New watches"), len(new[Device])),
        (_("Watches changed"), len(edited[Device])),
        (_("Watches handed out"), len(new[Assignment])),
        (_("Watches taken back"), len(edited[Assignment])),
        (_("New rosters"), len(new[Roster])),
        (_("Login codes"), len(changes.codes)),
    ]
    return [(title, count) for title, count in counts if count]
