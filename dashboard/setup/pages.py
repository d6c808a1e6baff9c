"""What the set-up pages share."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.forms import BooleanField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

PAGE_SIZE = 50


def searched(request: HttpRequest, rows: QuerySet[Any], *fields: str) -> Page[Any]:
    if fields and (words := request.GET.get("q", "").strip()[:200]):
        rows = rows.filter(Q(*((f"{field}__icontains", words) for field in fields), _connector=Q.OR))
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def form_page(request: HttpRequest, title: Any, form: Any, **more: Any) -> HttpResponse:
    for field in form.fields.values():
        if isinstance(field, BooleanField):
            field.label_suffix = ""  # its label follows the box
    return render(request, "setup/form.html", {"title": title, "form": form, **more})
