"""CPU seconds from samples in memory to bouts, on one thread. Methods take turns, so that load hits them alike."""

import runpy
import tracemalloc
from functools import partial
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.recognition_methods import MiniRocket, cpu_seconds, data_argument, method_option, models_option, trained
from recognition.bouts import BLOCK_S
from recognition.learning.datasets import load_dataset
from recognition.pipeline import recognise, recognise_block
from recognition.signal.recording import MICROS, Recording, even_times

START = 1_780_012_800
SHIFT_H = 8
WEEK_H = 168


def repeated(mg: np.ndarray, hours: int, rate: int = 25) -> Recording:
    count = hours * 3600 * rate
    return Recording(even_times(START * MICROS, rate, count), np.resize(mg.repeat(rate // 25, axis=0), (count, 3)))


@click.command(help=__doc__)
@data_argument
@models_option
@method_option
@click.option("--set", "name", default="linework-short", show_default=True)
@click.option("--baseline", type=click.Path(exists=True), help="A script whose main() prints its own time.")
def main(data: Path, models: Path, methods: tuple[str, ...], name: str, baseline: str | None) -> None:
    dataset = load_dataset(data / name / "train")
    mg = np.concatenate([item.recording.mg for item in dataset])
    shift = repeated(mg, SHIFT_H)
    works = {}
    for method in methods:
        if method == "minirocket":
            works[method] = partial(MiniRocket(dataset).classify, shift)
        else:
            works[method] = partial(recognise, shift, trained(data / name, method, models))
    with threadpool_limits(1):
        for work in works.values():
            work.func(shift.between(START, START + 60), *work.args[1:])  # compile, or load what is compiled
        script = runpy.run_path(baseline) if baseline else None
        for _ in range(3):
            print("8 h:", *(f"{method} {cpu_seconds(work):.3f} " for method, work in works.items()), flush=True)
            if script:
                print("8 h: baseline ", end="")
                script["main"]()

    model = trained(data / name, "default", models)
    for rate in (25, 100):
        shift = repeated(mg, SHIFT_H, rate)
        starts = range(START, START + SHIFT_H * 3600, BLOCK_S)
        costs = [cpu_seconds(partial(recognise_block, shift, start, model)) for start in starts]
        print(f"A block at {rate} Hz: median {1000 * np.median(costs):.1f} ms, slowest {1000 * max(costs):.1f} ms")
    week = repeated(mg, WEEK_H)
    cost = cpu_seconds(partial(recognise, week, model))
    tracemalloc.start()
    recognise(week, model)
    held = week.times.nbytes + week.mg.nbytes
    _, peak = tracemalloc.get_traced_memory()
    print(f"A week: {cost:.1f} CPU s, and {peak / 1e6:.0f} MB beside its {held / 1e6:.0f} MB of samples")


if __name__ == "__main__":
    main()
