"""The demo's model. It needs no database, so a process of its own trains it while the site is being made."""

import dataclasses
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.errors import Refusal


@contextmanager
def being_trained(path: Path, recordings: Path | None) -> Iterator[Callable[[], bytes]]:
    """Start training, unless an earlier start left the model at `path`. Gives a function that waits for the model."""
    if path.exists():
        yield path.read_bytes
        return
    arguments = [path, recordings] if recordings else [path]
    with subprocess.Popen([sys.executable, "-P", "-m", __name__, *arguments]) as training:

        def wait() -> bytes:
            if training.wait():
                raise Refusal("The demo's model could not be trained; the cause is above.")
            return path.read_bytes()

        try:
            yield wait
        finally:
            training.kill()


def _train(path: Path, recordings: Path | None = None) -> None:
    from recognition.learning.datasets import load_dataset
    from recognition.learning.training import train
    from sanitation_site.commands._progress import progress_bar
    from sanitation_site.demo import simulator

    with progress_bar("Training a model") as progress:
        model = train(load_dataset(recordings / "train") if recordings else simulator.dataset(), progress=progress)
    if not recordings:  # a score on made-up movement means nothing
        model = dataclasses.replace(model, simulated=True, scores=None)
    draft = path.with_suffix(".draft")
    draft.write_bytes(model.to_bytes())
    draft.replace(path)


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            _train(*map(Path, sys.argv[1:]))
    except Refusal as refusal:
        sys.exit(str(refusal))
