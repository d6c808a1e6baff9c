import os
import sys

import pytest

from core.background import NICENESS, at_low_priority


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux gives a thread its own priority.")
def test_a_task_at_low_priority_leaves_the_next_one_its_own():
    before = os.nice(0)
    during = []
    at_low_priority(lambda: during.append(os.nice(0)))()
    assert during == [max(NICENESS, before)]
    assert os.nice(0) == before
