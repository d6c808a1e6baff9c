"""How far the site's labels are from enough, and whom to record next. The learning curve is `recognition`'s."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, QuerySet, Sum
from django.utils import timezone

from core.clock import DAY
from fleet.access import supervised_crews, supervised_records, supervised_sites, supervised_workers
from fleet.models import Assignment, Worker
from fleet.plans import members_now
from recognition.learning import guide as curve
from registry.activities import State, current_activities
from registry.models import ModelVersion, merges
from timelines.models import Shift
from timelines.models.days import TIME_TO_SEND
from training import split
from training.dataset import FEWEST_S
from training.models import Label, LabelCount, Person

SUGGESTED = 4
BEGUN_WITHIN = timedelta(hours=12)  # a worker who was labelled this recently is worth finishing
MOST_BEGUN = 2
MOST_LOOKED_BACK = 20  # workers who were labelled earlier
NEWEST_SHIFTS = 100  # to look for new workers in


class LabelWorth(NamedTuple):
    """What the labels that training may use are worth. The public dataset is nobody's workers, and does not count."""

    verdict: curve.LabelVerdict
    people: int
    public: set[str]  # the names of the activities that the public dataset has labels of
    wanted: list[State]  # the activities that the verdict is about
    unrecorded: list[State]  # the others: there are next to no labels of them, perhaps because nobody here does them

    @property
    def too_few(self) -> list[State]:
        """The activities that a model trained now would not recognise in a new person."""
        people = self.verdict.people_by_activity
        few = [state for state in self.wanted if people[state.name] < curve.FEWEST_PEOPLE]
        return [state for state in few if state.name not in self.public]


class Suggestion(NamedTuple):
    worker: Worker
    activities: list[State]  # those still to record
    begun: bool = False
    for_checking: bool = False  # they would be held out
    on_shift: bool = False
    shift_id: int | None = None  # their newest with samples


def standing() -> LabelWorth:
    """Judge the labels of everyone who is not held out."""
    counts = LabelCount.objects.filter(person__public=False).exclude(person__held_out=True)
    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    rows = counts.filter(labelled_s__gt=0).values_list("person__key", "activity__name", "labelled_s")
    for key, activity, labelled_s in rows:
        seconds[key][activity] = labelled_s
    activities = current_activities()
    # A few stray seconds of an activity are left out of training, so they must not spoil the verdict either.
    wanted = [state for state in activities if sum(own.get(state.name, 0) for own in seconds.values()) >= FEWEST_S]
    if len(wanted) < split.FEWEST_CHECK_ACTIVITIES:
        wanted = activities
    verdict = curve.verdict(seconds, [state.name for state in wanted])
    public = set(LabelCount.objects.filter(person__public=True).values_list("activity__name", flat=True))
    return LabelWorth(verdict, len(seconds), public, wanted, [state for state in activities if state not in wanted])


def too_few_for(version: ModelVersion) -> list[str]:
    """The version's activities that are known to have had too few labels for it to recognise them in a new person."""
    contents = version.trained_on
    if contents is None:
        too_few_people = 0 < len(version.people) < curve.FEWEST_PEOPLE and not version.simulated
    elif "too_few" in contents:
        return list(contents["too_few"])
    else:
        too_few_people = contents["people"] < curve.FEWEST_PEOPLE and not contents["public"]
    return list(version.labels) if too_few_people else []


def labelled_seconds(worker: Worker) -> Counter[int]:
    """The length of the worker's labels by activity id, whether or not their samples have arrived."""
    merged = merges()
    seconds: Counter[int] = Counter()
    lengths = worker.labels.order_by().values_list("activity").annotate(length=Sum(F("end") - F("start")))
    for activity_id, length in lengths:
        seconds[merged.get(activity_id, activity_id)] += int(length.total_seconds())
    return seconds


def suggestions(user: User, wanted: list[State]) -> list[Suggestion]:
    """Whom this user should record: first those whom they have just begun, then workers without labels.

    A small crew soon has neither, and is then offered those who were left unfinished earlier.
    """
    now = timezone.now()
    labels = Label.objects.filter(worker__in=supervised_workers(user))
    just_labelled = _last_labelled(labels.filter(created__gt=now - BEGUN_WITHIN), MOST_BEGUN)
    begun = _unfinished(user, just_labelled, wanted, now)
    if found := begun + _new(user, wanted, now)[: SUGGESTED - len(begun)]:
        return found
    labelled_earlier = _last_labelled(labels.filter(worker__in=_recordable(user, now)), MOST_LOOKED_BACK)
    return _unfinished(user, labelled_earlier, wanted, now)[:SUGGESTED]


def _last_labelled(labels: QuerySet[Label], most: int) -> list[Worker]:
    """The workers whom these labels are of, the most recently labelled first."""
    newest_first = list(dict.fromkeys(labels.order_by("-pk").values_list("worker", flat=True)))[:most]
    workers = Worker.objects.in_bulk(newest_first)
    return [workers[worker_id] for worker_id in newest_first]


def _unfinished(user: User, workers: list[Worker], wanted: list[State], now: datetime) -> list[Suggestion]:
    """Those of the workers who have too little of some activity."""
    found = []
    for worker in workers:
        seconds = labelled_seconds(worker)
        if lacking := [state for state in wanted if seconds[state.code] < curve.ENOUGH_S]:
            shift = _recorded_shifts(user).filter(day__worker=worker).first()
            found.append(_suggestion(worker, lacking, shift, now)._replace(begun=True))
    return found


def _recordable(user: User, now: datetime) -> QuerySet[Worker]:
    """Today's members of the user's crews who have a working watch."""
    has_watch = Exists(Assignment.objects.of_watches().filter(worker=OuterRef("pk")).at(now))
    members = members_now(supervised_sites(user), now, supervised_crews(user))
    return Worker.objects.filter(has_watch, pk__in=members.values("worker"))


def _new(user: User, wanted: list[State], now: datetime) -> list[Suggestion]:
    """The members of the user's crews who have a working watch and no labels, those on shift first.

    Someone who is new to every model can be held out, so they come first when that is due, and last otherwise.
    """
    has_labels = Exists(Label.objects.filter(worker=OuterRef("pk")))
    candidates = _recordable(user, now).filter(~has_labels)
    newest: dict[int, Shift] = {}
    for shift in _newest_of(_recorded_shifts(user).filter(day__worker__in=candidates), now):
        newest.setdefault(shift.day.worker_id, shift)
    workers = list(Worker.objects.filter(pk__in=newest) if newest else candidates[:SUGGESTED])
    trained = set(Person.objects.filter(worker__in=workers, trained=True).values_list("worker", flat=True))
    check_is_due = split.next_is_held_out(among_workers=True)

    def rank(suggestion: Suggestion) -> tuple[bool, bool]:
        can_be_held_out = suggestion.worker.pk not in trained
        comes_last = can_be_held_out != check_is_due
        return comes_last, not suggestion.on_shift

    found = sorted((_suggestion(worker, wanted, newest.get(worker.pk), now) for worker in workers), key=rank)
    if found and check_is_due and found[0].worker.pk not in trained:
        found[0] = found[0]._replace(for_checking=True)
    return found


def _newest_of(shifts: QuerySet[Shift], now: datetime) -> list[Shift]:
    """A large fleet has enough that are running, or else in its last days. That spares sorting all its past."""
    recent = shifts.filter(day__date__gte=now.date() - DAY)
    for likely in recent.filter(end__gt=now).order_by(), recent:
        if len(found := list(likely[:NEWEST_SHIFTS])) == NEWEST_SHIFTS:
            return found
    return list(shifts[:NEWEST_SHIFTS])


def _recorded_shifts(user: User) -> QuerySet[Shift]:
    shifts = Shift.objects.filter(supervised_records(user, "day__")).exclude(last_data=None)
    return shifts.select_related("day").only("start", "end", "last_data", "day__worker").order_by("-end")


def _suggestion(worker: Worker, activities: list[State], shift: Shift | None, now: datetime) -> Suggestion:
    if not shift:
        return Suggestion(worker, activities)
    # Without a roster, a shift ends at its newest sample.
    on_shift = shift.start <= now < shift.end + TIME_TO_SEND
    return Suggestion(worker, activities, on_shift=on_shift, shift_id=shift.pk)
