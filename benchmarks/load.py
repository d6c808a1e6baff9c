"""A city's watches against a whole site on this machine.

    python -m benchmarks.load DATASET [--watches 5000] [--stack serve|compose] [--model FILE]

DATASET has train/ and test/ at 25 Hz. The sender shares the site's cores, and every phase is bounded in time.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import numpy as np

from benchmarks.load_traffic import BLOCKS_A_SHIFT, EVERY_S, LATE_WATCHES, Traffic
from recognition.learning.datasets import load_dataset
from recognition.learning.training import train
from recognition.signal.recording import MICROS, Recording
from tests.operations import servers, stacks

STACKS = ("serve", "compose")


@click.command()
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--watches", default=5000, show_default=True, type=click.IntRange(300, 50_000))
@click.option("--seconds", default=40, show_default=True, type=click.IntRange(5, 1800), help="Of live traffic alone.")
@click.option("--stack", "names", multiple=True, default=STACKS, show_default=True, type=click.Choice(STACKS))
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="By default, one is trained on train/.")
def main(dataset: Path, watches: int, seconds: int, names: list[str], model: Path | None) -> None:
    """Measure the time from upload to timeline, memory, how fast a backlog drains, and streaming watches."""
    recordings = [item.recording for item in load_dataset(dataset / "test")]
    if any(np.median(np.diff(recording.times)) != MICROS // 25 for recording in recordings):
        raise click.ClickException("The recordings must be at 25 Hz.")
    model_bytes = model.read_bytes() if model else train(load_dataset(dataset / "train")).to_bytes()
    movement = Recording.join(recordings).mg
    for name in names:
        with (
            tempfile.TemporaryDirectory(prefix="broomline-load-") as temporary,
            _running(name, Path(temporary)) as stack,
        ):
            folder = Path(temporary)
            (folder / "model").write_bytes(model_bytes)
            np.save(folder / "movement.npy", movement)
            clock = stack.python(f"from benchmarks.load_fleet import seed; print(seed({temporary!r}, {watches}))")
            print(f"{name}: {watches:,} watches, {watches / EVERY_S:.1f} uploads a second", flush=True)
            _measure(Traffic(stack, movement, watches, int(clock)), seconds)
            sys.stderr.write(stack.log.read_text()[-2000:] if " ERROR " in stack.log.read_text() else "")


@contextmanager
def _running(name: str, folder: Path) -> Iterator[stacks.Stack]:
    with ExitStack() as cleanup:
        database = [cleanup.enter_context(servers.postgres())] if name == "compose" else []
        yield cleanup.enter_context(getattr(stacks, name)(folder, *database))


def _measure(traffic: Traffic, seconds: int) -> None:
    traffic.warm_up()
    before = traffic.cpu_seconds()
    waits = traffic.live(seconds)
    _say("upload to timeline", _percentiles(waits))
    spent = {part: 1000 * (after - before[part]) / len(waits) for part, after in traffic.cpu_seconds().items()}
    _say("CPU for each upload", ", ".join(f"{part} {ms:.0f} ms" for part, ms in spent.items()))

    waits, blocks_a_second = traffic.live_beside_backlog(min(seconds, 25))
    day = traffic.watches * BLOCKS_A_SHIFT / blocks_a_second / 3600 if blocks_a_second else np.inf
    _say(
        f"backlog of {LATE_WATCHES} shifts", f"{blocks_a_second:.0f} blocks a second; the fleet's day takes {day:.1f} h"
    )
    _say("live meanwhile", _percentiles(waits))

    taken, held = traffic.sensor_logger(min(seconds, 12))
    _say("Sensor Logger, 100 Hz", f"{taken:.0f} messages a second taken in; {held:.0f} watches with recognition")
    _say("memory (PSS, MB)", " ".join(f"{megabytes:.0f}" for megabytes in traffic.memory) + ", every 10 s")
    _say("requests that failed", str(traffic.failed))


def _percentiles(waits: list[float]) -> str:
    """An upload that never arrived waited for ever."""
    median, most = np.percentile(waits, [50, 95], method="higher")
    return f"95% within {most:.1f} s, half within {median:.1f} s, longest {max(waits):.1f} s ({len(waits)} uploads)"


def _say(name: str, figures: str) -> None:
    print(f"  {name:24}{figures}", flush=True)


if __name__ == "__main__":
    main()
