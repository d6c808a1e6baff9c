"""What a page's address asks for."""

from datetime import date
from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from dashboard.access import PageRequest

POSSIBLE_DATES = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 12, 31))]


class DateQuery(forms.Form):
    date = forms.DateField(label=_("Date"), required=False, validators=POSSIBLE_DATES)


def asked(request: PageRequest, form: forms.Form) -> dict[str, Any]:
    """The answers that make sense. The page says what is wrong with the others, and goes on without them."""
    for name, errors in form.errors.items():
        messages.error(request, f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


def asked_date(request: PageRequest) -> date | None:
    return asked(request, DateQuery(request.GET)).get("date")
