from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from dashboard.asking import POSSIBLE_DATES
from dashboard.forms import DateInput
from fleet.models import Site
from fleet.plans import today_at_all
from timelines.models.alerts import Limits

LOWER_IS_STRICTER = ["work_min", "silent_min", "not_worn_min"]
HIGHER_IS_STRICTER = ["break_min", "rest_h", "battery_percent"]


class LimitsForm(forms.ModelForm[Limits]):
    class Meta:
        model = Limits
        fields = ["work_min", "break_min", "rest_h", "silent_min", "not_worn_min", "battery_percent", "email"]


def are_valid(usual: LimitsForm, hot: LimitsForm) -> bool:
    """Whether both sets are valid, and no limit of a hot day is looser than the usual one."""
    if not all([usual.is_valid(), hot.is_valid()]):
        return False
    for name in LOWER_IS_STRICTER + HIGHER_IS_STRICTER:
        rise = hot.cleaned_data[name] - usual.cleaned_data[name]
        is_looser = rise > 0 if name in LOWER_IS_STRICTER else rise < 0
        if is_looser:
            hot.add_error(name, _("A hot day's limit must be at least as strict as the usual one."))
    return hot.is_valid()


class HotDayForm(forms.Form):
    site = forms.ModelChoiceField(Site.objects.none(), label=_("Site"), empty_label=None)
    date = forms.DateField(label=_("Date"), widget=DateInput, validators=POSSIBLE_DATES)

    def __init__(self, data: Any, sites: QuerySet[Site]) -> None:
        super().__init__(data, initial={"date": today_at_all(sites)})
        field: Any = self.fields["site"]
        field.queryset = sites
