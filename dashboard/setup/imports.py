"""Importing a spreadsheet: choose the file, check what it would change, and confirm."""

import io

from django import forms
from django.core import signing
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from core.errors import Refusal
from core.spreadsheet import XLSX
from dashboard.access import PageRequest, managers
from dashboard.setup.pages import after_change, preview
from fleet.changes import apply_if
from fleet.imports.columns import KINDS
from fleet.imports.planning import Import, plan_import
from fleet.imports.sheets import MAX_BYTES
from fleet.imports.table import SheetTable, read_table
from fleet.models import Crew, Device
from fleet.models.names import natural_key

SHOWN_ROWS = 10
SHOWN_ERRORS = 200
SHOWN_NOTES = 200
COLUMN_WIDTH = 18  # of a template, in characters


class ImportForm(forms.Form):
    kind = forms.ChoiceField(label=_("The file lists"), choices=[(name, kind.title) for name, kind in KINDS.items()])
    file = forms.FileField(label=_("CSV or xlsx file"))
    renew = forms.BooleanField(
        label=_("Replace a lost sheet"),
        label_suffix="",
        help_text=_("Only gives new codes and keys to the file's logins and watches that were never used."),
        required=False,
    )


@managers
def upload(request: PageRequest) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        renew = form.cleaned_data["renew"]
        try:
            table = read_table(form.cleaned_data["file"].read(MAX_BYTES + 1), form.cleaned_data["kind"])
        except Refusal as refusal:
            form.add_error("file", str(refusal))
        else:
            return _preview_page(request, plan_import(table, request.user, renew=renew), renew)
    return render(request, "setup/import.html", {"title": _("Import"), "form": form, "kinds": KINDS})


@managers
@require_POST
def confirm(request: PageRequest) -> HttpResponse:
    try:
        table, renew, fingerprint = signing.loads(request.POST.get("table", ""), salt=__name__)
    except (signing.BadSignature, ValueError):
        raise Refusal(_("Choose the file again.")) from None
    change = apply_if(
        lambda: plan_import(SheetTable(*table), request.user, renew=renew),
        lambda change: not change.errors and change.fingerprint == fingerprint,
    )
    if not change.applied:
        problem = _("The fleet has changed since the preview. Nothing was imported; please check this one.")
        return _preview_page(request, change, renew, str(problem))
    has_secrets = change.codes or change.keys
    return after_change(
        request, change, reverse("setup" if has_secrets else "setup-import"), str(_("The file is imported."))
    )


@managers
def template(request: PageRequest, kind: str) -> HttpResponse:
    """An empty workbook with the kind's columns."""
    import xlsxwriter

    if kind not in KINDS:
        raise Http404
    columns = KINDS[kind].columns
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet(kind)
        sheet.set_column(0, len(columns) - 1, COLUMN_WIDTH, book.add_format({"num_format": "@"}))  # text keeps zeros
        sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
    headers = {"Content-Disposition": f'attachment; filename="{kind}.xlsx"'}
    return HttpResponse(file.getvalue(), XLSX, headers=headers)


def _preview_page(request: PageRequest, change: Import, renew: bool, problem: str = "") -> HttpResponse:
    table = change.table
    rows = dict(table.rows)
    context = {
        "title": _("Check the import"),
        "problem": problem,
        "table": table,
        "rows": [(number, cells.values()) for number, cells in table.rows[:SHOWN_ROWS]],
        "error_count": len(change.errors),
        "errors": [(number, error, rows[number].values()) for number, error in change.errors[:SHOWN_ERRORS]],
        "notes": change.notes[:SHOWN_NOTES],
        "more_notes": len(change.notes[SHOWN_NOTES:]),
    }
    if change and not change.errors:
        new_crews = [edit.row.name for edit in change.edits(Crew) if edit.before is None]
        context |= {
            "preview": preview(request, change),
            "new_crews": sorted(new_crews, key=natural_key),
            "new_devices": sum(edit.before is None for edit in change.edits(Device)),
            # The browser carries the rows to the next step, so the server keeps nothing of an abandoned import.
            "signed": signing.dumps([table, renew, change.fingerprint], salt=__name__, compress=True),
        }
    return render(request, "setup/preview.html", context)
