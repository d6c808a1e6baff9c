"""Available in every template without `load`."""

import re
from datetime import datetime
from functools import cache
from typing import Any

from django import template
from django.template import defaulttags
from django.template.base import Parser, Token
from django.templatetags.static import static
from django.urls import resolve
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.translation import gettext as _

from dashboard.access import permissions
from dashboard.routing import path_of
from fleet.access import Permission, is_admin
from registry.activities import State
from timelines.alerts.wording import duration, explanation

ICONS = "broomline/icons.svg"

register = template.Library()
register.filter(duration)
register.filter(explanation)
register.filter(is_admin)


class FixedUrlNode(template.Node):
    def __init__(self, url_name: str) -> None:
        self.url_name = url_name

    def render(self, context: template.Context) -> str:
        return escape(path_of(self.url_name))


@register.tag
def url(parser: Parser, token: Token) -> template.Node:
    """Django's tag, but a name alone is looked up only once. Every page has a dozen of those."""
    name_alone = re.fullmatch(r"url '([\w-]+)'", token.contents)
    return FixedUrlNode(name_alone[1]) if name_alone else defaulttags.url(parser, token)


@register.simple_tag(takes_context=True)
def tab(
    context: template.RequestContext, url_name: str, title: str, query: str = "", current: bool | None = None
) -> str:
    """A link for a `<nav class="tabs">`, or nothing if the user may not open it.

    It is marked as current on its own page, unless `current` says otherwise.
    """
    path = path_of(url_name)
    needed = _permission_to_open(path)
    if needed and needed not in permissions(context.request):
        return ""
    if current is None:
        current = context.request.path == path
    if current:
        return format_html('<a href="{}{}" aria-current="page">{}</a>', path, query, title)
    return format_html('<a href="{}{}">{}</a>', path, query, title)


@cache
def _permission_to_open(path: str) -> Permission | None:
    return getattr(resolve(path).func, "permission", None)


@register.simple_tag
@cache
def icon(name: str) -> str:
    """A symbol of icons.svg. It is decoration, so put words beside it."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static(ICONS), name)


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return _("never")
    seconds = (timezone.now() - moment).total_seconds()
    if seconds < 60:
        return _("just now")
    if seconds >= 2 * 86400:
        return _("%(days)d days ago") % {"days": seconds // 86400}
    if seconds >= 3 * 3600:
        return _("%(hours)d h ago") % {"hours": seconds // 3600}
    return _("%(duration)s ago") % {"duration": duration(seconds)}


@register.filter
def percent(share: float | None) -> str:
    """Something never rounds to nothing, nor nearly all to all."""
    if share is None:
        return "–"
    if 0 < share <= 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.0%}"


@register.filter
def swatch_class(state: State) -> str:
    """The class that gives a `.swatch` the state's pattern or, for an activity, the strength of its kind."""
    return f"swatch-{state.name}" if state.pattern else f"kind-{state.kind}"


@register.filter
def chip(state: State) -> str:
    """A state's title beside its colour or pattern."""
    markup = '<span class="chip"><i class="swatch {}" style="--colour:{}"></i>{}</span>'
    return format_html(markup, swatch_class(state), state.colour, state.title)


@register.inclusion_tag("parts/chart.html")
def chart(name: str, figure: dict[str, Any], label: str) -> dict[str, Any]:
    """A Plotly figure as a plain dict, drawn by charts.js. The page also includes parts/plotly.html."""
    return {"name": name, "data_id": f"{name}-data", "figure": figure, "label": label}
