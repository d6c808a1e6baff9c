"""Times each command and the busiest endpoints on a usual input and on one ten times the size.

    python -m benchmarks.interfaces DATASET

DATASET has train/ and test/ as Parquet at 25 Hz. Inputs are cut from test/, so nothing was tuned on them.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, repeat
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import pyarrow as pa
import requests
from numpy.typing import NDArray
from pyarrow import compute, csv, parquet

from benchmarks.load_traffic import RATE, street_grid, walk
from core.clock import to_second
from tests.sites import BROOMLINE, RunningSite, eventually, running

START = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=10)
SET_UP = """
from fleet.models import ApiToken
from registry import versions
from tests.factories import make_login, make_worker
versions.activate(versions.register("Benchmark", open({model!r}, "rb").read()))
from uploads import positions
positions.set_collected(True)
make_worker("files")
print(make_worker().watch.issue_key(), ApiToken.issue(make_login("admin", admin=True)))
"""
Figures = tuple[str, str, str]  # what, its sizes, its times


def main(dataset: Path, folder: Path) -> None:
    people = [parquet.read_table(path) for path in sorted((dataset / "test").iterdir())]
    movement = np.column_stack([pa.concat_tables(people)[axis].to_numpy() for axis in "xyz"])
    print("| | Sizes | Usual | Large |\n|---|---|--:|--:|")
    for rows in (training(people, folder), files(movement, folder), matching(folder), site(movement, folder)):
        for row in rows:
            print("|", " | ".join(row), "|", flush=True)


def training(people: list[pa.Table], folder: Path) -> Iterator[Figures]:
    datasets = [folder / "usual", folder / "large"]
    sizes = "3 people of 5 min, of 50 min"
    for dataset, minutes in zip(datasets, (5, 50), strict=True):
        dataset.mkdir()
        for number, person in enumerate(people[:3]):
            # Five activities, so that each has enough seconds in the short cut too.
            common = person.filter(compute.is_in(person["label"], pa.array(usual_labels(people))))
            parquet.write_table(retimed(common, minutes * 60 * RATE), dataset / f"{number}.parquet")
    model = folder / "model"
    for recipe in ("paper", "default"):
        command("train", datasets[0], "--output", model, "--recipe", recipe)  # compiles its kernels
        yield f"`train --recipe {recipe}`", sizes, each(datasets, "train", "--output", model, "--recipe", recipe)
    unlabelled = ("--unlabelled", datasets[1], "--output", folder / "adapted")
    yield "`train --unlabelled`, with 2.5 h", sizes, each(datasets, "train", *unlabelled)
    yield "`evaluate`", sizes, each(datasets, "evaluate", "--model", model)
    yield "`compare`", sizes, each(datasets, "compare")


def usual_labels(people: list[pa.Table]) -> list[str]:
    return sorted(set.intersection(*(set(person["label"].to_pylist()) for person in people[:3])))[:5]


def retimed(table: pa.Table, samples: int) -> pa.Table:
    times = np.datetime64(START.replace(tzinfo=None), "ms") + np.arange(samples) * (1000 // RATE)
    rows = table.take(np.arange(samples) % len(table)).select([name for name in table.column_names if name != "time"])
    return rows.add_column(0, "time", pa.array(times, pa.timestamp("ms", "UTC")))


def files(movement: NDArray[np.float32], folder: Path) -> Iterator[Figures]:
    table = pa.table(dict(zip("xyz", movement.T, strict=True)))
    for name, seconds in {"1 min": 60, "10 min": 600, "8 h": 8 * 3600, "80 h": 80 * 3600}.items():
        csv.write_csv(retimed(table, seconds * RATE), folder / f"{name}.csv")
    yield "`--help`", "", f"{command('--help')} | "
    for sizes in (("1 min", "10 min"), ("8 h", "80 h")):
        paths = [folder / f"{size}.csv" for size in sizes]
        yield "`classify`", "CSV of " + ", ".join(sizes), each(paths, "classify", "--model", folder / "model")
    yield "`classify --totals`", "CSV of 8 h, 80 h", each(paths, "classify", "--totals", "--model", folder / "model")
    yield "`inspect`", "CSV of 8 h, 80 h", each(paths, "inspect")


def site(movement: NDArray[np.float32], folder: Path) -> Iterator[Figures]:
    with running(folder / "site") as served:
        key, token = served.python(SET_UP.format(model=str(folder / "model"))).split()
        yield from device_api(served, key, np.rint(movement * 1000).astype("<i2"))
        figures: dict[str, list[str]] = {"`import`": [], "`backup`": [], "`restore`": [], "Timeline API": []}
        for hours in (8, 80):
            figures["`import`"] += [
                command("import", folder / f"{hours} h.csv", "--device=watch-files", **served.environment)
            ]
            settle(served)
            figures["`backup`"] += [command("backup", backup := folder / f"backup {hours}", **served.environment)]
            figures["`restore`"] += [command("restore", backup, BROOMLINE_DATA=f"{backup} restored")]
            span = {"from": START.isoformat(), "to": (START + timedelta(hours=hours)).isoformat()}
            figures["Timeline API"] += [get(f"{served.url}/api/v1/workers/files/timeline/", token, span)]
        yield from ((name, "8 h, 80 h of samples", " | ".join(pair)) for name, pair in figures.items())
        yield from lists_sent(served, key, token)


def lists_sent(served: RunningSite, key: str, token: str) -> Iterator[Figures]:
    """Each list is sent twice. The second time changes nothing."""

    def twice(path: str, secret: str, name: str, lists: list[list[dict]]) -> Iterator[str]:
        times = [[post(f"{served.url}/api/v1/{path}/", secret, {name: rows}) for _ in range(2)] for rows in lists]
        return (" | ".join(pair) for pair in zip(*times, strict=True))

    tracks = [walk(to_second(START) + day * 86_400, hours * 3600) for day, hours in ((0, 8), (1, 80))]
    staff = [
        [{"staff_number": f"{size}-{number}", "name": f"Worker {number}", "crew": "Market"} for number in range(size)]
        for size in (600, 6000)
    ]
    names = ("`POST positions/`", "The same again")
    yield from zip(names, repeat("2,880 fixes, 28,800"), twice("positions", key, "positions", tracks))
    names = ("`POST workers/`", "The same again")
    yield from zip(names, repeat("600 workers, 6,000"), twice("workers", token, "workers", staff))
    call = {"kind": "sos", "time": datetime.now(UTC).isoformat()}
    yield "`POST events/`", "", f"{post(f'{served.url}/api/v1/events/', key, call)} | "


def matching(folder: Path) -> Iterator[Figures]:
    (folder / "streets.geojson").write_bytes(street_grid())
    times = []
    for hours in (8, 80):
        fixes = pa.Table.from_pylist(walk(to_second(START), hours * 3600))
        csv.write_csv(fixes, folder / "positions.csv")
        (folder / "bouts.csv").write_text(f"start,end,activity\n{START},{START + timedelta(hours=hours)},sweep\n")
        inputs = (folder / "streets.geojson", folder / "positions.csv", "--bouts", folder / "bouts.csv")
        times.append(command("match", *inputs))
    yield "`match`, 20,000 segments", "8 h, 80 h", " | ".join(times)


def device_api(served: RunningSite, key: str, mg: NDArray[np.int16]) -> Iterator[Figures]:
    starts = (START + timedelta(hours=hour) for hour in count())
    forms: dict[str, Callable[[NDArray[np.int16], dict[str, object]], bytes]] = {
        "application/json": lambda rows, details: json.dumps(details | {"samples": rows.tolist()}).encode(),
        "text/csv": lambda rows, _: ("x,y,z\n" + "".join(f"{x},{y},{z}\n" for x, y, z in rows.tolist())).encode(),
        "application/octet-stream": lambda rows, _: rows.tobytes(),
    }
    for content_type, encode in forms.items():
        figures = []
        for minutes in (5, 50):
            times = []
            for _ in range(5):
                details = {"session": "s", "start": next(starts).isoformat(), "rate_hz": RATE, "unit": "mg"}
                body = gzip.compress(encode(mg[: minutes * 60 * RATE], details))
                headers = {"Authorization": f"Bearer {key}", "Content-Type": content_type, "Content-Encoding": "gzip"}
                answer = requests.post(f"{served.url}/api/v1/uploads/", body, params=details, headers=headers)
                answer.raise_for_status()
                times.append(answer.elapsed.total_seconds())
                state = f"{served.url}/api/v1/uploads/{answer.json()['id']}/"
                eventually(lambda state=state: requests.get(state, headers=headers).json()["state"] == "done")  # noqa: B023
            figures.append(f"{median(times) * 1000:.0f} ms")
        yield f"Upload, gzipped `{content_type}`", "5 min, 50 min", " | ".join(figures)
    yield "Upload state", "50 min", f" | {get(state, key, {})}"


def settle(served: RunningSite) -> None:
    pending = "from timelines.models import *\nprint(Block.objects.pending().count() + Day.objects.pending().count())"
    eventually(lambda: served.python(pending) == "0")


def get(url: str, key: str, query: dict[str, str]) -> str:
    answers = [requests.get(url, query, headers={"Authorization": f"Bearer {key}"}) for _ in range(5)]
    answers[-1].raise_for_status()
    return f"{median(answer.elapsed.total_seconds() for answer in answers) * 1000:.0f} ms"


def post(url: str, key: str, message: object) -> str:
    answer = requests.post(url, json=message, headers={"Authorization": f"Bearer {key}"})
    assert answer.ok, answer.text
    return f"{answer.elapsed.total_seconds() * 1000:,.0f} ms"


def each(inputs: list[Path], name: str, *options: object) -> str:
    return " | ".join(command(name, path, *options) for path in inputs)


def command(*arguments: object, **environment: str) -> str:
    began = perf_counter()
    subprocess.run(
        [*BROOMLINE, *map(str, arguments)], stdout=subprocess.DEVNULL, env=os.environ | environment, check=True
    )
    return f"{perf_counter() - began:.2f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
