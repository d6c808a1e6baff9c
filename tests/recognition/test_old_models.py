from pathlib import Path

import numpy as np

from recognition.model import load_model
from recognition.pipeline import recognise
from recognition.signal.recording import Recording, even_times

HERE = Path(__file__).parent


def test_a_model_file_of_the_first_release_gives_the_bouts_that_it_gave_then():
    """The stored bouts are what release 0.1.0 made of these simulated samples, which span two blocks."""
    (file,) = (HERE.parent / "releases/0.1.0/files/models").iterdir()
    stored = np.load(HERE / "bouts_of_0.1.0.npz")
    recording = Recording(even_times(stored["start"], 25, len(stored["mg"])), stored["mg"])
    model = load_model(file.read_bytes())
    for each in (model, load_model(model.to_bytes())):
        assert [list(bout) for bout in recognise(recording, each)] == stored["bouts"].tolist()
