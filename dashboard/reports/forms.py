import re
from datetime import date
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, validate_email
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.clock import DAY
from core.search import find_by_text
from dashboard.forms import DateInput
from fleet.access import supervised_crews, supervised_sites, supervised_workers
from fleet.models import Crew, Site, Worker
from timelines.models.reports import Grouping, Period
from timelines.reports import Question

LONGEST_YEARS = 10
MOST_RECIPIENTS = 10


def date_field(label: Any, help_text: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        help_text=help_text,
        required=False,
        widget=DateInput(),
        input_formats=["%Y-%m-%d"],
        error_messages={"invalid": _("Write the date as year-month-day, such as 2026-06-30.")},
        validators=[MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(2199, 12, 31))],
    )


class DatesForm(forms.Form):
    """Pages and the API read their query strings through these forms; the help texts document the API."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["from"] = date_field(_("From"), "The first date. By default, six days before `to`.")
        self.fields["to"] = date_field(_("To"), "The last date, which is included. By default, today.")

    def today(self) -> date:
        return timezone.localdate()

    def clean(self) -> None:
        asked = self.cleaned_data
        today = self.today()
        asked["to"] = asked.get("to") or max(today, asked.get("from") or today)
        asked["from"] = asked.get("from") or asked["to"] - 6 * DAY
        if self.errors:
            return
        if asked["to"] < asked["from"]:
            raise ValidationError(_("The last day is before the first."))
        if asked["to"] - asked["from"] > LONGEST_YEARS * 366 * DAY:
            raise ValidationError(_("Ask for %(years)d years or less."), params={"years": LONGEST_YEARS})

    def problems(self) -> list[str]:
        return [
            f"{self.fields[name].label}: {problem}" if name in self.fields else str(problem)
            for name, problems in self.errors.items()
            for problem in problems
        ]


class ReportForm(DatesForm):
    def __init__(self, data: Any, user: User | None = None) -> None:
        super().__init__(data)
        self.fields["by"] = forms.ChoiceField(
            label=_("Rows"), choices=Grouping, required=False, help_text="What a row is. By default, a worker."
        )
        offered = choices(user) if user else {}  # the API's description needs the fields, but no rows
        for name, label, help_text, key, unknown in (
            ("site", _("Site"), "Only this site, by its id.", "pk", _("You have no such site.")),
            ("crew", _("Crew"), "Only days in this crew, by its id.", "pk", _("You have no such crew.")),
            ("worker", _("Staff number"), "Only this staff number.", "staff_number", _("You have no such worker.")),
        ):
            self.fields[name] = Choice(
                offered.get(name),
                label=label,
                help_text=help_text,
                required=False,
                to_field_name=key,
                error_messages={"invalid_choice": unknown},
            )

    def today(self) -> date:
        asked = self.cleaned_data
        return today_for(asked.get("crew") or asked.get("worker"), asked.get("site"))

    def clean(self) -> None:
        super().clean()
        site = self.cleaned_data.get("site")
        crew = self.cleaned_data.get("crew")
        if site and crew and crew.site_id != site.pk:
            raise ValidationError(_("That crew is at another site."))

    def question(self) -> Question:
        asked = self.cleaned_data
        by = asked["by"] or Grouping.WORKER
        return Question(asked["from"], asked["to"], by, asked["site"], asked["crew"], asked["worker"])


class Choice(forms.ModelChoiceField[Any]):
    """It forgives spaces around a staff number, and its case."""

    def to_python(self, value: Any) -> Any:
        value = value and value.strip()
        if value and self.to_field_name == "staff_number" and self.queryset is not None and "\0" not in value:
            return find_by_text(self.queryset, "staff_number", value) or super().to_python(value)
        return super().to_python(value)


def today_for(within: Crew | Worker | None, site: Site | None = None) -> date:
    """Today at the one site that a report is about. A report of all sites goes by the reader's date."""
    if within:
        return within.site.today()
    return site.today() if site else timezone.localdate()


def choices(user: User) -> dict[str, Any]:
    return {"site": supervised_sites(user), "crew": supervised_crews(user), "worker": supervised_workers(user)}


class ScheduleForm(forms.Form):
    period = forms.ChoiceField(label=_("When"), choices=Period, initial=Period.WEEK)
    recipients = forms.CharField(
        label=_("Email addresses"),
        max_length=2000,
        help_text=_("Separate them with commas. Each receives all that you may see in this report."),
    )

    def clean_recipients(self) -> list[str]:
        addresses = list(dict.fromkeys(re.findall(r"[^\s,;，；、]+", self.cleaned_data["recipients"])))
        if not 1 <= len(addresses) <= MOST_RECIPIENTS:
            raise ValidationError(gettext("Give from 1 to %(most)d addresses.") % {"most": MOST_RECIPIENTS})
        for address in addresses:
            try:
                validate_email(address)
            except ValidationError:
                raise ValidationError(_("“%(text)s” is not an email address."), params={"text": address}) from None
        return addresses
