"""Makes once what a new checkout lacks, which each process of a parallel run would otherwise make for itself."""

import subprocess
import sys

MATCHER = """
from matching.passes import match
from matching.simulation import grid_town, joined, simulate_round
town = joined(grid_town(3, 3, (0, 0)))
walked = simulate_round(town, seed=0, seconds=600)
match(town, walked.fixes, walked.bouts)
"""
RECOGNITION_AND_DATABASE = """
from recognition.pipeline import recognise
from tests import databases
from tests.recognition import toys
recognise(toys.perform().recording, toys.model())
databases.kept_sqlite()
"""


def warm_up(root):
    """A failure is left for the tests to report."""
    running = [subprocess.Popen([sys.executable, "-c", code], cwd=root) for code in (MATCHER, RECOGNITION_AND_DATABASE)]
    for process in running:
        process.wait()
