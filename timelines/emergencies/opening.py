"""From a device's event, or an impact in its samples, to an open emergency."""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from core.clock import DAY, from_second, to_second
from fleet.models import Assignment, Worker
from fleet.plans import plan_between, working_day
from recognition.signal import impacts
from recognition.signal.recording import Recording
from timelines.emergencies.escalation import crew_on, raise_alarm
from timelines.models.alerts import Alert
from timelines.models.emergencies import Emergency
from uploads.models import Event
from uploads.samples import LARGEST_CLOCK_ERROR, device_samples, hold_device

# A tracker repeats its alarm while it lasts. A call after a longer silence is a new cry, even if the last was taken.
SAME_CALL_WITHIN = timedelta(minutes=10)
JUST_RAISED_FOR = timedelta(minutes=1)  # the calls that waited in a dead spot arrive together, and raise one alarm
IMPACTS_MATTER_FOR = timedelta(hours=12)  # older samples are an import or a backlog, and nobody lies there still


def open_for_event(event: Event) -> None:
    """Runs in the transaction that stores the event, so that nothing can come between the two."""
    worker = _wearer(event.device_id, _time_of_call(event)) or _wearer(event.device_id, event.received)
    _open(Alert.Kind(event.kind), event.device_id, worker, event.time, event)


def open_for_impacts(device_id: int, start: int, end: int, recording: Recording) -> None:
    """Look for an impact whose motionless minutes end between two seconds. `recording` is that time's samples."""
    if from_second(end) < timezone.now() - IMPACTS_MATTER_FOR or not impacts.may_be_motionless(recording, start, end):
        return
    reach = impacts.LONGEST_S
    for second in impacts.impacts_before_stillness(device_samples(device_id, start - reach, end + reach)):
        moment = from_second(second)
        worker = _wearer(device_id, moment)
        if not worker or not _is_on_duty(worker, moment):
            continue
        with transaction.atomic():
            hold_device(device_id)
            known = Emergency.objects.filter(alert__worker=worker, alert__kind=Alert.Kind.CHECK)
            if not known.filter(last_at__gt=moment - timedelta(seconds=reach)).exists():  # blocks are recognised twice
                _open(Alert.Kind.CHECK, device_id, worker, moment, None)


def _time_of_call(event: Event) -> datetime:
    """When the call was made, as far as the device's clock can be trusted; or else when it arrived."""
    clock_error_s = event.device.clock_error_s
    if clock_error_s is None:
        return event.time if event.received - event.time < DAY else event.received
    if event.time != event.stated or abs(clock_error_s) > LARGEST_CLOCK_ERROR.total_seconds():
        return event.received
    return min(event.time - timedelta(seconds=clock_error_s), event.received)


def _wearer(device_id: int, moment: datetime) -> Worker | None:
    assignment = Assignment.objects.filter(device=device_id).at(moment).select_related("worker__site").first()
    return assignment.worker if assignment else None


def _is_on_duty(worker: Worker, moment: datetime) -> bool:
    """Whether the moment is in a shift and outside its planned break. Without a roster, any worn time is."""
    [plan] = plan_between(worker, moment, from_second(to_second(moment) + 1))
    if plan.roster is None:
        return True
    for shift in plan.shifts:
        on_break = shift.break_start and shift.break_end and shift.break_start <= moment < shift.break_end
        if shift.start <= moment < shift.end and not on_break:
            return True
    return False


def _open(kind: Alert.Kind, device_id: int, worker: Worker | None, moment: datetime, event: Event | None) -> None:
    """Open an emergency, or add this call to the open one of its kind."""
    now = timezone.now()
    facts: dict[str, object] = {"device_id": device_id}
    if worker:
        day = working_day(worker, now)
        facts |= {"date": day, "crew_id": crew_on(worker, day)}
    whose: dict[str, Any] = {"worker": worker} if worker else {"worker": None, "device_id": device_id}
    if_new = {**facts, "opened": now, "changed_at": now}
    alert, is_new = Alert.objects.select_for_update().get_or_create(kind=kind, closed=None, defaults=if_new, **whose)
    if is_new:
        raise_alarm(Emergency.objects.create(alert=alert, first_at=moment, last_at=moment, event=event))
        return

    emergency = alert.emergency
    is_new_cry = moment - emergency.last_at > SAME_CALL_WITHIN or (event and _arrived_after_silence(event, alert))
    has_newer_place = event and event.lat is not None and moment >= emergency.last_at
    if event and (is_new_cry or has_newer_place or not alert.called_from):
        emergency.event = event
    emergency.last_at = max(emergency.last_at, moment)
    emergency.calls += 1
    emergency.save(update_fields=["event", "last_at", "calls"])
    just_raised = not alert.acknowledged and now - alert.changed_at < JUST_RAISED_FOR
    if is_new_cry and not just_raised:
        # It may have been left open for days, and the worker have another crew or device by now.
        Alert.objects.filter(pk=alert.pk).update_now(acknowledged=None, acknowledged_by="", **facts)
        emergency.refresh_from_db(fields=["alert"])
        raise_alarm(emergency)


def _arrived_after_silence(event: Event, alert: Alert) -> bool:
    """Whether no call like it has come lately. A slow clock can date a new call before the last one."""
    others = Event.objects.filter(device__in={event.device_id, alert.device_id}, kind=event.kind).exclude(pk=event.pk)
    return not others.filter(received__gt=event.received - SAME_CALL_WITHIN).exists()
