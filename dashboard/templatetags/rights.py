"""What a shift's page and a worker's own pages show of corrections and disputes."""

from typing import Any

from django import template

from dashboard.rights.stretch import CorrectionForm, DisputeForm
from registry.activities import Legend, State, legend
from timelines.models import Shift
from timelines.models.corrections import Correction

register = template.Library()


@register.simple_tag(takes_context=True)
def contested(context: template.Context, shift: Shift) -> dict[str, Any]:
    """A shift's corrections and disputes. Whoever may see a shift that is not their own supervises it."""
    worker = shift.day.worker
    own = worker.user_id == context["request"].user.pk
    return {
        "own": own,
        "may_withdraw": not own,
        "form": (DisputeForm if own else CorrectionForm)(shift),
        "corrections": Correction.with_withdrawn.filter(worker=worker).during(shift.start, shift.end).reverse(),
        "disputes": shift.day.disputes.during(shift.start, shift.end),
        "legend": legend(),
    }


@register.filter
def state(states: dict[int, State], code: int) -> State:
    return states[code]


@register.filter
def spent(states: Legend, seconds_by_code: dict[Any, int]) -> list[tuple[State, int]]:
    """Each state with its seconds, the longest first."""
    return [(state, seconds) for state, seconds in states.add_up(seconds_by_code).most_common() if seconds]
