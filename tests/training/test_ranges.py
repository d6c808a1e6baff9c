from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from recognition.bouts import blank_seconds
from registry import versions
from registry.models import ModelVersion
from registry.ranges import shift_ranges
from tests.factories import make_login, make_worker
from tests.training.helpers import activity, import_now, labelled_csv, labelled_worker, run_now
from timelines.models import Day
from training import activities, checks, tasks
from training.models import Check, Run

pytestmark = pytest.mark.django_db


def answers(*bouts):
    """Each bout is an activity, its seconds, and the confidence in percent."""
    parts = []
    for name, length, percent in bouts:
        parts.append(blank_seconds(length, activity(name).pk))
        parts[-1]["percent"] = percent
        parts[-1]["unsure"] = percent < 60
    return np.concatenate(parts)


def stored(version):
    version.refresh_from_db()
    return version.range_fit["people"], version.ranges_from_workers


def test_a_shifts_ranges_hold_what_was_sure_or_corrected_and_grow_with_unsure_time(active_model):
    walk, sweep, dump = (activity(name).pk for name in ("walk", "sweep", "dump"))
    sure = shift_ranges({active_model.pk: answers(("walk", 600, 95))}, {dump: 60})
    assert sure.totals[walk].low <= 600 <= sure.totals[walk].high
    assert sure.totals[dump].low == 60
    assert sure.totals[sweep].high > 0
    unsure = shift_ranges({active_model.pk: answers(("walk", 600, 95), ("sweep", 600, 40))}, {})
    assert unsure.totals[sweep].low == 0
    assert unsure.totals[sweep].high > sure.totals[sweep].high + 200
    assert sure.rough  # they are the file's own


def test_ranges_add_over_models_and_merged_activities_and_need_every_model_calibrated(active_model, model_file):
    other = versions.register("Other", model_file)
    walk, run = activity("walk"), activity("run")
    seconds = answers(("walk", 600, 80), ("run", 300, 80))
    one = shift_ranges({active_model.pk: seconds}, {}).totals
    activities.merge(make_login("admin", admin=True), run, walk)
    both = shift_ranges({active_model.pk: seconds, other.pk: seconds}, {}).totals
    assert both[walk.pk].low == 2 * (one[walk.pk].low + one[run.pk].low)
    assert run.pk not in both
    ModelVersion.objects.filter(pk=other.pk).update(range_fit=None)
    assert shift_ranges({active_model.pk: seconds, other.pk: seconds}, {}) is None


def test_the_sites_own_check_takes_over_the_ranges_and_renews_recent_shifts(active_model):
    now = timezone.now()
    worker = make_worker()
    recent, old = (Day.objects.create(worker=worker, date=now - timedelta(age), end=now, due=None) for age in (3, 90))
    for number in range(4):
        import_now(f"{number}.csv", labelled_csv(10 + number))
    run_now(Run.Kind.CHECK, version=active_model)
    assert stored(active_model) == (4, False)
    assert list(Day.objects.pending().filter(pk__in=[recent.pk, old.pk])) == [recent]

    for number in range(3):
        labelled_worker(20 + number)
    Check.objects.update(made=now - checks.CHECKED_AT_MOST_EVERY)
    checks.keep_active_checked()
    tasks.work_off_runs()
    assert stored(active_model) == (3, True)

    # As if it was trained on nine workers. Three more, held out, must not make its ranges rough.
    ModelVersion.objects.update(range_fit=active_model.range_fit | {"people": 9})
    run_now(Run.Kind.CHECK, version=ModelVersion.objects.get())
    assert stored(active_model) == (9, True)
