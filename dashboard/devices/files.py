from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from dashboard.access import PageRequest, admins
from dashboard.devices.forms import FileForm
from fleet.models import Device
from recognition.formats.limits import MAX_BYTES
from uploads.imports.tasks import queue
from uploads.models import FileImport


@admins
def import_file(request: PageRequest, pk: int) -> HttpResponse:
    device = get_object_or_404(Device, pk=pk)
    form = FileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        queue(device, form.cleaned_data["file"], form.options())
        return redirect("device-import", pk)
    imports = device.imports.order_by("-pk")[:20]
    context = {
        "title": _("Import a file from %(watch)s") % {"watch": device},
        "device": device,
        "form": form,
        "largest": MAX_BYTES,
        "imports": imports,
        "busy": any(job.state == FileImport.State.WAITING for job in imports),
    }
    return render(request, "devices/import.html", context)
