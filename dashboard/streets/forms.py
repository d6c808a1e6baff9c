"""The forms of beats, imports and recorded sweeps."""

from typing import Any

import numpy as np
from django import forms
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext_lazy as _

from core.search import same_text
from dashboard.forms import DateInput, LongCheckboxes
from fleet.models import Crew, Site
from matching import street_files
from matching.geometry import Indices
from streets import beats
from streets.models import EVERY_WEEKDAY, Beat
from streets.town import Town


class SegmentsField(forms.CharField):
    """The numbers of the segments that were picked on a map, with commas between."""

    widget = forms.HiddenInput

    def prepare_value(self, value: Any) -> Any:
        return ",".join(map(str, value.tolist())) if isinstance(value, np.ndarray) else value

    def clean(self, value: Any) -> Indices:
        try:
            return np.unique(np.array(str(value).split(","), np.int64))
        except (ValueError, OverflowError):
            raise ValidationError(_("Choose at least one street on the map.")) from None


class HowOftenForm(forms.Form):
    """`cleaned_data["weekdays"]` is as BeatTerms stores it."""

    how_often = forms.ChoiceField(
        label=_("Due"),
        choices=[("days", _("On each of these days")), ("weekly", _("Once a week, on any day"))],
        initial="days",
    )
    weekdays = forms.MultipleChoiceField(
        label=_("Days"),
        choices=list(WEEKDAYS_ABBR.items()),
        widget=LongCheckboxes,
        initial=list(EVERY_WEEKDAY),
        required=False,
    )
    first_day = forms.DateField(
        label=_("From"), widget=DateInput(), help_text=_("Days before this stay as they are, in every report.")
    )

    def __init__(self, site: Site, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.site = site
        self.fields["first_day"].initial = site.today()

    def clean(self) -> None:
        weekly = self.cleaned_data.get("how_often") == "weekly"
        weekdays = "" if weekly else "".join(sorted(set(self.cleaned_data.get("weekdays", []))))
        self.cleaned_data["weekdays"] = weekdays
        if not weekly and not weekdays:
            self.add_error("weekdays", _("Tick at least one day."))


class BeatForm(HowOftenForm):
    name = forms.CharField(label=_("Name"), max_length=100)
    crew = forms.ModelChoiceField(Crew.objects.none(), label=_("Crew"))
    segments = SegmentsField()

    field_order = ["name", "crew"]

    def __init__(self, site: Site, beat: Beat | None, *args: Any, **kwargs: Any) -> None:
        super().__init__(site, *args, **kwargs)
        self.beat = beat
        self.fields["crew"].queryset = site.crews.all()  # type: ignore[attr-defined]

    def clean_name(self) -> str:
        """A new beat may take up the name of one that has ended, and with it that beat's history."""
        name = " ".join(self.cleaned_data["name"].split())
        namesake = self.site.beats.filter(same_text("name", name)).exclude(pk__in=[self.beat and self.beat.pk]).first()
        if namesake and (self.beat or beats.current(self.site).filter(beat=namesake).exists()):
            raise ValidationError(_("Another beat has this name."))
        return namesake.name if namesake else name


class ColumnsForm(HowOftenForm):
    beat_column = forms.ChoiceField(label=_("The column that names each street's beat"))
    crew_column = forms.ChoiceField(
        label=_("The column that names its crew"),
        required=False,
        help_text=_("Without one, a beat goes to the crew of the same name, or keeps the crew that it has."),
    )

    field_order = ["beat_column", "crew_column"]

    def __init__(self, site: Site, town: Town, *args: Any, **kwargs: Any) -> None:
        super().__init__(site, *args, **kwargs)
        choices = [("", "—")]
        for title, (_empty, *values) in town.columns.items():
            choices.append((title, f"{title}: {', '.join(values[:3])[:60]} ({len(values)})"))
        for name in ("beat_column", "crew_column"):
            self.fields[name].choices = choices  # type: ignore[attr-defined]


class StreetImportForm(forms.Form):
    file = forms.FileField(
        label=_("Street file"),
        help_text=_("An OpenStreetMap extract (.osm.pbf or .osm), or GeoJSON with centre lines."),
    )
    gcj02 = forms.BooleanField(
        label=_("It is in GCJ-02"),
        required=False,
        help_text=_("As files from Amap, Tencent and other Chinese maps are. They lie some hundred metres off GPS."),
    )
    crs = forms.CharField(
        label=_("Projection"),
        required=False,
        max_length=40,
        help_text=_("Only if the file is not in degrees and does not name its projection: a code such as EPSG:3067."),
    )

    def clean_file(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["file"]
        if (file.size or 0) > street_files.MAX_BYTES:
            limit = street_files.MAX_BYTES // 10**6
            raise ValidationError(
                _("The file is larger than %(limit)d MB. Cut it to your town."), params={"limit": limit}
            )
        return file

    def clean(self) -> None:
        if self.cleaned_data.get("gcj02"):
            if self.cleaned_data.get("crs"):
                self.add_error("crs", _("Give either GCJ-02 or a projection."))
            self.cleaned_data["crs"] = street_files.GCJ02


class AcceptForm(forms.Form):
    first_day = forms.DateField(label=_("Use these streets from"), widget=DateInput())


class RecordForm(forms.Form):
    segments = SegmentsField()
    reason = forms.CharField(
        label=_("Reason"),
        max_length=300,
        help_text=_("Reports show that a supervisor recorded it. Only supervisors see who, and why."),
    )
