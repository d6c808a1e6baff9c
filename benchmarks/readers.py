"""Time each file reader on made-up 100 Hz samples, beside pyarrow's CSV reader on the same bytes.

python -m benchmarks.readers [--hours 8] [FORMAT ...]
"""

import argparse
import re
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from pyarrow import csv

from recognition.formats.files import read_file
from tests.recognition.formats.writers import TEXT, WRITERS, stamps, swinging, text

Result = TypeVar("Result")
RATE_HZ = 100
# Each writes its columns from `t`, the times in microseconds, and `g`, of shape (3, samples).
HARDER = {
    "csv labelled": text("time,x,y,z,label\n", lambda t, g: [stamps(t, "UTC"), *g, t // 60_000_000 % 7]),
    "csv shared-times": text("time,x,y,z\n", lambda t, g: [t // 30_000 * 30, *g]),
    "csv bursts": text("time,x,y,z\n", lambda t, g: [t // 250_000 * 250 + t % 250_000 // 10_000, *g]),
    "csv backwards": text("time,x,y,z\n", lambda t, g: [t[::-1] // 1000, *g]),
}


def write(name: str, path: Path, hours: int) -> None:
    with path.open("wb") as file:
        file.writelines((WRITERS | HARDER)[name](swinging(3600, RATE_HZ, hour * 3600) for hour in range(hours)))


def quickest(work: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def time_reader(path: Path, repeats: int) -> tuple[float, float]:
    """The seconds that `read_file` takes, and the process's peak memory in MB."""
    seconds = quickest(lambda: read_file(path), repeats)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def time_pyarrow(path: Path, repeats: int) -> float:
    """The seconds that pyarrow takes with its defaults, threads included, told only the first row and the separator."""
    with path.open() as file:
        skip, row = next((number, line) for number, line in enumerate(file) if re.match(r"-?\d", line))
    read = csv.ReadOptions(skip_rows=skip + 2, autogenerate_column_names=True)
    parse = csv.ParseOptions(delimiter=";" if ";" in row else ",")
    return quickest(lambda: csv.read_csv(path, read, parse), repeats)


def alone(function: Callable[..., Result], *arguments: object) -> Result:
    """Call `function` in a new process, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=[*WRITERS, *HARDER])
    parser.add_argument("--hours", type=int, default=8)
    arguments = parser.parse_args()
    repeats = 3 if arguments.hours <= 24 else 1
    print("| Format | File, MB | Seconds | Times pyarrow's | Peak memory, MB |\n|---|---|---|---|---|")
    for name in arguments.formats:
        with TemporaryDirectory() as folder:
            path = Path(folder, "recording")
            alone(write, name, path, arguments.hours)
            seconds, peak = alone(time_reader, path, repeats)
            ratio = f"{seconds / alone(time_pyarrow, path, repeats):.1f}" if name in TEXT | HARDER else ""
            print(f"| {name} | {path.stat().st_size / 1e6:.0f} | {seconds:.2f} | {ratio} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
