import pytest

from core.clock import DAY
from core.errors import Refusal
from fleet import changes
from fleet.models import Assignment
from tests.factories import MONDAY, at, change, make_crew, make_worker
from timelines.models import Day

pytestmark = pytest.mark.django_db


def holders(moment):
    return set(Assignment.objects.at(moment).values_list("worker__staff_number", "device__serial"))


def test_a_handover_ends_what_both_had_and_cannot_run_over_a_later_one():
    one, other = make_worker("1"), make_worker("2")
    change(changes.hand_over, one.watch, other, at(10))
    with pytest.raises(Refusal, match="Worker 2 has watch watch-1"):
        change(changes.hand_over, one.watch, one, at(8))
    assert holders(at(9)) == {("1", "watch-1"), ("2", "watch-2")}
    assert holders(at(10)) == {("2", "watch-1")}
    change(changes.hand_over, one.watch, None, at(10))
    assert holders(at(10)) == set()


@pytest.mark.parametrize(
    "change",
    [
        lambda w: change(changes.hand_over, w.watch, None, at(10)),
        lambda w: change(changes.move, w, make_crew("B"), MONDAY),
    ],
)
def test_earlier_days_are_not_summarised_again(change):
    worker = make_worker()
    for day in MONDAY - 3 * DAY, MONDAY:
        Day.objects.create(worker=worker, date=day, end=at(24, day=day), due=None)
    change(worker)
    assert list(Day.objects.filter(date__lte=MONDAY).pending().values_list("date", flat=True)) == [MONDAY]
