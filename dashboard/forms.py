"""What all forms share."""

from collections.abc import Iterable
from html import escape
from typing import Any, TypeVar

from django import forms
from django.db.models import Model
from django.forms.renderers import DjangoTemplates
from django.forms.utils import flatatt
from django.utils.html import format_html
from django.utils.safestring import SafeString

ModelT = TypeVar("ModelT", bound=Model)


class FieldWithoutColon(forms.BoundField):
    def label_tag(self, contents: Any = None, attrs: Any = None, label_suffix: Any = None, tag: Any = None) -> Any:
        return super().label_tag(contents, attrs, "", tag)


class Renderer(DjangoTemplates):
    """Labels stand above their fields or after their boxes, so none ends in a colon."""

    bound_field_class = FieldWithoutColon


class RowsField(forms.ModelMultipleChoiceField[ModelT]):
    """Some rows of a queryset. Django's own field crashes on an id that is too large for SQLite."""

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:
            raise forms.ValidationError(self.error_messages["invalid_list"], code="invalid_list") from None


class DateInput(forms.DateInput):
    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


class TimeInput(forms.TimeInput):
    input_type = "time"

    def __init__(self) -> None:
        super().__init__(format="%H:%M")


class DateTimeInput(forms.DateTimeInput):
    input_type = "datetime-local"

    def __init__(self) -> None:
        super().__init__({"step": 1}, format="%Y-%m-%dT%H:%M:%S")


class LongSelect(forms.Select):
    """Django renders a template for each option, which is too slow for hundreds."""

    def render(self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None) -> SafeString:
        attributes = flatatt({"name": name, **self.attrs, **(attrs or {})})
        return format_html("<select{}>{}</select>", attributes, options(self.choices, value))


def options(choices: Iterable[tuple[Any, Any]], chosen: object) -> SafeString:
    """The `<option>` of each value and label."""
    tags = []
    for value, label in choices:
        selected = " selected" if str(value) == str(chosen) else ""
        tags.append(f'<option value="{escape(str(value))}"{selected}>{escape(str(label))}</option>')
    return SafeString("".join(tags))


class LongCheckboxes(forms.CheckboxSelectMultiple):
    def render(self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None) -> SafeString:
        ticked = set(self.format_value(value) or [])
        boxes = []
        for key, label in self.choices:
            checked = " checked" if str(key) in ticked else ""
            box = f'<input type="checkbox" name="{escape(name)}" value="{escape(str(key))}"{checked}>'
            boxes.append(f"<label>{box} {escape(str(label))}</label>")
        return format_html('<div class="boxes">{}</div>', SafeString("".join(boxes)))
