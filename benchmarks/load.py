"""A city's watches against a whole site on this machine.

    python -m benchmarks.load DATASET [--watches 5000] [--stack serve|compose] [--model FILE] [--no-positions]
    python -m benchmarks.load DATASET --watches 700 --streaming

DATASET has train/ and test/ at 25 Hz. The sender shares the site's cores, and every phase is bounded in time.
"""

import asyncio
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import inf, log
from pathlib import Path

import click
import numpy as np

from benchmarks.load_streaming import Streaming
from benchmarks.load_traffic import LATE_WATCHES, RATE, UPLOADS_A_SHIFT, Traffic
from recognition.learning.datasets import load_dataset
from recognition.learning.training import train
from recognition.signal.recording import MICROS
from tests.operations import servers, stacks

STACKS = ("serve", "compose")
LONGEST_BACKLOG_S = 60
USUAL_SHARES = 1024
WEIGHT_OF_A_STEP = 1.25  # of niceness


@click.command()
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--watches", default=5000, show_default=True, type=click.IntRange(300, 50_000))
@click.option("--seconds", default=40, show_default=True, type=click.IntRange(5, 1800), help="Of live traffic alone.")
@click.option("--stack", "names", multiple=True, default=STACKS, show_default=True, type=click.Choice(STACKS))
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="By default, one is trained on train/.")
@click.option("--positions/--no-positions", default=True, show_default=True, help="One every ten seconds.")
@click.option("--streaming", is_flag=True, help="Each watch sends a message a second, as Sensor Logger does.")
def main(
    dataset: Path, watches: int, seconds: int, names: list[str], model: Path | None, positions: bool, streaming: bool
) -> None:
    """Measure the time from upload to timeline, memory, and how fast a backlog drains."""
    for name in names:
        with loaded_site(name, dataset, watches, model, positions) as traffic:
            print(f"{name}: {watches:,} watches", flush=True)
            traffic.warm_up()
            if streaming:
                _measure_streaming(traffic, seconds)
            else:
                _measure_uploads(traffic, seconds)
            _say("memory (PSS, MB)", " ".join(f"{megabytes:.0f}" for megabytes in traffic.memory_mb) + ", every 10 s")
            _say("requests that failed", str(traffic.failed))


@contextmanager
def loaded_site(
    name: str, dataset: Path, watches: int, model: Path | None, positions: bool = True
) -> Iterator[Traffic]:
    """A running site whose workers are some hours into a shift. If it logs an error, its log's end is shown."""
    with tempfile.TemporaryDirectory(prefix="broomline-load-") as temporary:
        folder = Path(temporary)
        write_inputs(folder, dataset, model)
        with _running(name, folder / name) as stack:
            seed = f"from benchmarks.load_fleet import seed; print(seed({temporary!r}, {watches}, {positions}))"
            clock = int(stack.python(seed))
            yield Traffic(stack, np.load(folder / "movement.npy"), watches, clock, positions)
            if " ERROR " in (logged := stack.log.read_text()):
                sys.stderr.write(logged[-2000:])


def write_inputs(folder: Path, dataset: Path, model: Path | None) -> None:
    """Write `model`, and `movement.npy`: the samples of all test people, shaped (samples, 3), in mg."""
    recordings = [item.recording for item in load_dataset(dataset / "test")]
    if any(np.median(np.diff(recording.times)) != MICROS // RATE for recording in recordings):
        raise click.ClickException(f"The recordings must be at {RATE} Hz.")
    np.save(folder / "movement.npy", np.concatenate([recording.mg for recording in recordings]))
    (folder / "model").write_bytes(model.read_bytes() if model else train(load_dataset(dataset / "train")).to_bytes())


@contextmanager
def _running(name: str, folder: Path) -> Iterator[stacks.Stack]:
    folder.mkdir()
    with ExitStack() as cleanup:
        if name == "serve":
            yield cleanup.enter_context(stacks.serve(folder))
        else:
            postgres = cleanup.enter_context(servers.postgres())
            stack = cleanup.enter_context(stacks.compose(folder, postgres))
            _share_processor(stack)
            yield stack


def _share_processor(stack: stacks.Stack) -> None:
    """Stand in for Docker's `cpu_shares`. Each process has a session, which Linux weighs as one; see sched(7)."""
    for name, service in stacks.COMPOSE.items():
        if shares := service.get("cpu_shares"):
            niceness = round(log(USUAL_SHARES / shares, WEIGHT_OF_A_STEP))
            for process in stack.processes(name):
                Path(f"/proc/{process.pid}/autogroup").write_text(str(niceness))
                time.sleep(0.2)  # Linux takes ten such changes a second


def _measure_uploads(traffic: Traffic, seconds: int) -> None:
    before = traffic.cpu_seconds()
    waits = traffic.live(seconds)
    cpu_seconds = {part: used - before[part] for part, used in traffic.cpu_seconds().items()}
    _say("upload to timeline", _percentiles(waits))
    _say("CPU for each upload", _shared_among(len(waits), cpu_seconds))

    waits, blocks_a_second = traffic.live_beside_backlog(min(seconds, LONGEST_BACKLOG_S))
    hours = traffic.watches * UPLOADS_A_SHIFT / blocks_a_second / 3600 if blocks_a_second else inf
    pace = f"{blocks_a_second:.0f} blocks a second; the fleet's day takes {hours:.1f} h"
    _say(f"backlog of {LATE_WATCHES} shifts", pace)
    _say("live meanwhile", _percentiles(waits))


def _measure_streaming(traffic: Traffic, seconds: int) -> None:
    streamed = asyncio.run(Streaming(traffic).run(seconds))
    _say("message to answer", _percentiles(streamed.waits))
    _say("message to timeline", f"at most {streamed.longest_to_timeline_s:.0f} s; a minute of them makes an upload")
    _say("CPU for each message", _shared_among(len(streamed.waits), streamed.cpu_seconds))


def _shared_among(requests: int, cpu_seconds: dict[str, float]) -> str:
    return ", ".join(f"{part} {1000 * seconds / requests:.2f} ms" for part, seconds in cpu_seconds.items())


def _percentiles(waits: list[float]) -> str:
    """The waits in words. A request that never arrived waited for ever."""
    median, most = np.percentile(waits, [50, 95], method="higher")
    return f"95% within {most:.1f} s, half within {median:.1f} s, longest {max(waits):.1f} s (of {len(waits):,})"


def _say(name: str, figures: str) -> None:
    print(f"  {name:24}{figures}", flush=True)


if __name__ == "__main__":
    main()
