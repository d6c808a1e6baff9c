"""What the set-up pages share."""

from typing import Any

from django.forms import BooleanField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def form_page(request: HttpRequest, title: Any, form: Any, **more: Any) -> HttpResponse:
    for field in form.fields.values():
        if isinstance(field, BooleanField):
            field.label_suffix = ""  # its label follows the box
    return render(request, "setup/form.html", {"title": title, "form": form, **more})
